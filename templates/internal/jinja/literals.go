package jinja

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// scanToken returns the kind and length of the token that is next inside a tag.
func (l *lexer) scanToken() (tokenKind, int) {
	rest := l.rest()
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case '0' <= r && r <= '9':
		return scanNumber(rest, l.source[l.pos-1] == '.')
	case r == '_' || unicode.IsLetter(r):
		return nameToken, len(rest) - len(strings.TrimLeftFunc(rest, isNamePart))
	case r == '"' || r == '\'':
		return stringToken, l.scanString()
	}
	switch rest[:min(2, len(rest))] {
	case "//", "**", "==", "!=", "<=", ">=":
		return symbolToken, 2
	}
	if !strings.ContainsRune("+-*/%~[](){}<>=.:|,;", r) {
		failAt(l.line, "unexpected character %s", value.Repr(string(r)))
	}
	return symbolToken, 1
}

func isNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) scanString() int {
	rest := l.rest()
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			return i + 1
		}
	}
	panic(engine.FaultAt(l.line, "the string is never closed with %c", rest[0]))
}

// scanNumber measures a number. After a dot it is an index, so that a.0.1 holds no float.
func scanNumber(text string, afterDot bool) (tokenKind, int) {
	const decimal = "0123456789"
	if len(text) > 2 && text[0] == '0' {
		if base := strings.IndexByte("bBoOxX", text[1]); base >= 0 {
			digits := [...]string{"01", "01234567", decimal + "abcdefABCDEF"}[base/2]
			if end := scanDigits(text, 2, digits); end > 2 {
				return integerToken, end
			}
		}
	}
	whole := scanDigits(text, 0, decimal)
	if afterDot {
		return integerToken, whole
	}
	end := whole
	if end+1 < len(text) && text[end] == '.' && strings.IndexByte(decimal, text[end+1]) >= 0 {
		end = scanDigits(text, end+1, decimal)
	}
	if end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		start := end + 1 + len(signAt(text[end+1:]))
		if exponent := scanDigits(text, start, decimal); exponent > start {
			end = exponent
		}
	}
	if end > whole {
		return floatToken, end
	}
	return integerToken, end
}

// scanDigits returns the end of the digits at start, each of which may follow one underscore.
func scanDigits(text string, start int, digits string) int {
	for end := start; ; {
		next := end
		if next < len(text) && text[next] == '_' {
			next++
		}
		if next >= len(text) || strings.IndexByte(digits, text[next]) < 0 {
			return end
		}
		end = next + 1
	}
}

func (t token) integer() any {
	digits := strings.ReplaceAll(t.text, "_", "")
	if len(digits) > value.MaxDigits {
		panic(&engine.Fault{Line: int(t.line), Err: &value.LimitError{Limit: "number of digits in an integer", Max: value.MaxDigits}})
	}
	if significant := strings.TrimLeft(digits, "0"); significant != digits && significant != "" && significant[0] <= '9' {
		failAt(int(t.line), "the number %s must not start with 0", t.text)
	}
	n, _ := new(big.Int).SetString(digits, 0)
	return value.Int(n)
}

func (t token) float() float64 {
	f, _ := strconv.ParseFloat(strings.ReplaceAll(t.text, "_", ""), 64) // too large is infinite, as in Python
	return f
}

// unquote returns the value of a string literal. As in Python, an unknown escape stays as it is.
func (t token) unquote(newline string) string {
	var text strings.Builder
	rest := t.text[1 : len(t.text)-1]
	for {
		plain, escape, found := strings.Cut(rest, `\`)
		text.WriteString(strings.ReplaceAll(plain, "\n", newline))
		if !found {
			return text.String()
		}
		rest = escape[t.unescape(&text, escape):]
	}
}

// unescape writes what the escape after a backslash stands for, and returns its length.
func (t token) unescape(text *strings.Builder, escape string) int {
	letter := escape[0]
	if i := strings.IndexByte(`\'"abfnrtv`, letter); i >= 0 {
		text.WriteByte("\\'\"\a\b\f\n\r\t\v"[i])
		return 1
	}
	if i := strings.IndexByte("xuU", letter); i >= 0 {
		end := 1 + 2<<i
		code, err := strconv.ParseUint(escape[1:min(end, len(escape))], 16, 32)
		if err != nil || end > len(escape) || code > unicode.MaxRune {
			failAt(int(t.line), `the escape \%c needs %d hexadecimal digits`, letter, end-1)
		}
		text.WriteRune(rune(code))
		return end
	}
	octal := escape[:min(3, len(escape))]
	octal = octal[:len(octal)-len(strings.TrimLeft(octal, "01234567"))]
	switch code, err := strconv.ParseUint(octal, 8, 16); {
	case err == nil:
		text.WriteRune(rune(code))
		return len(octal)
	case letter == '\n':
		return 1
	case letter == 'N':
		failAt(int(t.line), `the escape \N{...} is not supported: write the character itself, or \u and its number`)
	}
	text.WriteByte('\\')
	return 0
}
