package redact

import (
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"goproxy/value"
)

// escapedForms returns the other ways in which a secret is written in a message, or
// when the mapping that holds it is printed or serialised.
func escapedForms(secret string) (forms []string) {
	add := func(form string) {
		if form != secret && form != "" && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	add(url.QueryEscape(secret))
	if !strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`\'"<>&`, r) }) {
		return forms
	}
	add(escaped(secret))
	add(unquoted(value.Repr(secret)))
	add(strings.ReplaceAll(secret, "'", "''"))
	add(html.EscapeString(secret))
	for _, ascii := range []bool{false, true} {
		if json, err := value.FormatJSON(secret, value.JSONStyle{ASCII: ascii}); err == nil {
			add(unquoted(json))
			add(strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(unquoted(json))) // as tojson has it
		}
	}
	return forms
}

// escaped returns a line as a message quotes it.
func escaped(line string) string { return unquoted(strconv.Quote(line)) }

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }
