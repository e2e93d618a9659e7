package metrics

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// label returns a name as a label's value. One with a control character, or with bytes
// that are not UTF-8, on which Prometheus's library would panic, is written with escapes.
func label(name string) string {
	if utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return name
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
