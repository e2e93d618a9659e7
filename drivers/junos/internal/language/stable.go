package language

import (
	"strings"

	"goproxy/drivers"
)

// Stable implements [drivers.Archiver]. Junos marks no end, so a whole config is one whose last statement is closed.
func (Syntax) Stable(config string) (string, error) {
	for config = strings.TrimSpace(config); strings.HasPrefix(config, "## Last "); {
		_, config, _ = strings.Cut(config, "\n")
	}
	depth, isClosed := 0, false
	for t := range scan(config) {
		switch {
		case t.is("{"):
			depth++
		case t.is("}"):
			depth--
		case t.kind == newline, t.kind == comment, t.kind == annotation:
			continue
		}
		isClosed = t.is("}") || t.is(";")
	}
	if depth != 0 || !isClosed {
		return "", drivers.ErrCutShort
	}
	return config + "\n", nil
}

// What Junos prints in place of what a login's class may not see.
const hiddenSecret, hiddenPart = "/* SECRET-DATA */", "/* ACCESS-DENIED */"

// Withheld implements [drivers.Withholder].
func (Syntax) Withheld(config string) string {
	for t := range scan(config) {
		if t.text == hiddenSecret || t.text == hiddenPart {
			return t.text
		}
	}
	return ""
}
