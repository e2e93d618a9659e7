package ansible

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/value"
)

var (
	errNoLiteral = errors.New("no Python literal")
	// errRareLiteral is for those that JSON has no form for, such as a set, and those that are too large.
	errRareLiteral = errors.New("a rare Python literal")
)

const digits = `\d(?:_?\d)*`

var (
	numberStart = lazy.Regexp(`(?i)^(?:0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|(?:` +
		digits + `(?:\.(?:` + digits + `)?)?|\.` + digits + `)(?:e[-+]?` + digits + `)?j?)`)
	textStart = lazy.Regexp(`(?i)^(|[ubr]|br|rb)('''|"""|'|")`)
)

// maxDigits is the length of the longest integer that Python prints.
const maxDigits = 4300

// literalReader reads one line as Python's ast.literal_eval does. It stops at the first fault.
type literalReader struct {
	rest      string
	depth     int
	bad, rare bool
}

func parseLiteral(text string) (any, error) {
	r := &literalReader{rest: text}
	v := r.tuple("")
	switch r.skipSpace(); {
	case r.depth > MaxDepth:
		return nil, errRareLiteral
	case r.bad || r.rest != "":
		return nil, errNoLiteral
	case r.rare:
		return nil, errRareLiteral
	}
	return v, nil
}

func (r *literalReader) skipSpace() {
	if r.rest = strings.TrimLeft(r.rest, " \t"); strings.HasPrefix(r.rest, "#") {
		r.rest = ""
	}
}

func (r *literalReader) take(token string) (found bool) {
	r.skipSpace()
	r.rest, found = strings.CutPrefix(r.rest, token)
	return found
}

// ends takes the closing bracket, or finds the end of the text if there is none to wait for.
func (r *literalReader) ends(closing string) bool {
	return r.bad || r.take(closing) && (closing != "" || r.rest == "")
}

// items calls read for each item up to the closing bracket, and reports whether it has met a comma.
func (r *literalReader) items(closing string, read func()) (hasComma bool) {
	if r.depth++; r.depth > MaxDepth {
		r.bad = true
	}
	for !r.ends(closing) {
		if read(); !r.take(",") {
			r.bad = !r.ends(closing) || r.bad
			break
		}
		hasComma = true
	}
	if !r.bad {
		r.depth--
	}
	return hasComma
}

func (r *literalReader) tuple(closing string) any {
	list := value.NewList()
	if hasComma := r.items(closing, func() { list.Append(r.value()) }); !hasComma && len(list.Items) == 1 {
		return list.Items[0]
	}
	r.bad = r.bad || closing == "" && len(list.Items) == 0
	return list
}

func (r *literalReader) value() any {
	switch {
	case r.take("("):
		return r.tuple(")")
	case r.take("["):
		list := value.NewList()
		r.items("]", func() { list.Append(r.value()) })
		return list
	case r.take("{"):
		return r.mapping()
	case r.take("True"):
		return true
	case r.take("False"):
		return false
	case r.take("None"):
		return nil
	case r.take("..."), r.take("set()"):
		r.rare = true
		return nil
	case textStart().MatchString(r.rest):
		return r.text()
	}
	return r.number()
}

func (r *literalReader) mapping() any {
	d := &value.Dict{}
	r.items("}", func() {
		if key := r.value(); !r.take(":") {
			r.rare = true
		} else if v := r.value(); value.Hashable(key) {
			d.Set(key, v)
		} else {
			r.rare = true
		}
	})
	return d
}

func (r *literalReader) number() any {
	sign := ""
	if !r.take("+") && r.take("-") {
		sign = "-"
	}
	if r.take("(") { // a number in brackets may have a sign too
		r.rare, r.bad = true, !value.IsNumber(r.tuple(")")) || r.bad
		return nil
	}
	written := numberStart().FindString(r.rest)
	r.rest, written = r.rest[len(written):], strings.ToLower(strings.ReplaceAll(written, "_", ""))
	hasBase := len(written) > 1 && strings.ContainsAny(written[1:2], "xob")
	switch {
	case written == "":
		r.bad = true
	case strings.HasSuffix(written, "j"), len(written) > maxDigits:
		r.rare = true
	case r.take("+") || r.take("-"): // only a complex number is a sum
		r.skipSpace()
		imaginary := numberStart().FindString(r.rest)
		r.rest, r.rare, r.bad = r.rest[len(imaginary):], true, !strings.HasSuffix(strings.ToLower(imaginary), "j") || r.bad
	case !hasBase && strings.ContainsAny(written, ".e"):
		f, err := strconv.ParseFloat(sign+written, 64)
		r.rare = r.rare || err != nil
		return f
	case !hasBase && written[0] == '0' && strings.Trim(written, "0") != "":
		r.bad = true
	default:
		n, _ := new(big.Int).SetString(sign+written, 0)
		return value.Int(n)
	}
	return nil
}

// text reads quoted texts, of which several in a row are one.
func (r *literalReader) text() any {
	var text strings.Builder
	for found := textStart().FindStringSubmatch(r.rest); found != nil && !r.bad; found = textStart().FindStringSubmatch(r.rest) {
		prefix, quote := strings.ToLower(found[1]), found[2]
		r.rest, r.rare = r.rest[len(found[0]):], r.rare || strings.Contains(prefix, "b")
		for !strings.HasPrefix(r.rest, quote) && !r.bad {
			text.WriteString(r.character(strings.Contains(prefix, "r")))
		}
		r.rest = strings.TrimPrefix(r.rest, quote)
		r.skipSpace()
	}
	return text.String()
}

var numberedEscape = lazy.Regexp(`^\\(?:([0-7]{1,3})|x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|U([[:xdigit:]]{8}))`)

func (r *literalReader) character(isRaw bool) string {
	taken := func(n int, meaning string) string { r.rest = r.rest[n:]; return meaning }
	switch {
	case len(r.rest) < 2: // there is no room for the closing quote
		r.bad = true
		return ""
	case r.rest[0] != '\\':
		return taken(1, r.rest[:1])
	case isRaw:
		return taken(2, r.rest[:2])
	}
	if i := strings.IndexByte(`abfnrtv\'"`, r.rest[1]); i >= 0 {
		return taken(2, "\a\b\f\n\r\t\v\\'\""[i:i+1])
	}
	if found := numberedEscape().FindStringSubmatch(r.rest); found != nil {
		base := 16
		if found[1] != "" {
			base = 8
		}
		code, err := strconv.ParseInt(strings.Join(found[1:], ""), base, 32)
		r.rare = r.rare || err != nil || code >= 0xd800 && code <= 0xdfff || code > 0x10ffff
		return taken(len(found[0]), string(rune(code)))
	}
	r.bad, r.rare = r.bad || strings.ContainsAny(r.rest[1:2], "xuU"), r.rare || r.rest[1] == 'N'
	return taken(2, r.rest[:2])
}
