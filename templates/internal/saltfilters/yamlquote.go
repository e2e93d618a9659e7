package saltfilters

import (
	"encoding/base64"
	"slices"
	"strings"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func yamlEncode(v any) (string, error) {
	const base64Line = 76
	switch v := v.(type) {
	case string:
		return doubleQuoted(v)
	case value.Bytes:
		var lines python.Builder
		for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(v)), base64Line) {
			lines.Write(string(line), "\n")
		}
		return lines.Text()
	}
	if v != nil && !value.IsNumber(v) {
		return "", python.WrongType("a YAML scalar", v)
	}
	text, err := value.FormatYAML(v, value.YAMLStyle{})
	scalar, _, _ := strings.Cut(text, "\n")
	return scalar, err
}

func doubleQuoted(text string) (string, error) { return value.QuoteYAML(text, true) }

// singleQuoted adds a newline to each run of them, since a reader folds the first away.
func singleQuoted(text string) (string, error) {
	isBreak := func(r rune) bool { return strings.ContainsRune("\n\u0085\u2028\u2029", r) }
	text = python.MapRuns(text, isBreak, func(breaks string) string {
		if breaks[0] == '\n' {
			return "\n" + breaks
		}
		return breaks
	})
	return bounded("'" + strings.ReplaceAll(text, "'", "''") + "'")
}
