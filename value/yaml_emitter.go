package value

import (
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// emitter writes YAML text. It tracks its column, and picks the quoting of each scalar.
type emitter struct {
	text      strings.Builder
	style     YAMLStyle
	column    int
	separated bool // whether a word can follow without a space
	atMargin  bool // whether the line holds only indentation and bullets
}

// put writes text with no line breaks, directly after what is there.
func (e *emitter) put(text string) {
	checkText(e.text.Len() + len(text))
	e.text.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.separated, e.atMargin = false, false
}

// word writes text, with a space before it if one is needed.
func (e *emitter) word(text string) {
	if !e.separated {
		e.put(" ")
	}
	e.put(text)
}

func (e *emitter) open(bracket string) {
	e.word(bracket)
	e.separated = true
}

// bullet starts a line with '-', '?' or ':'. A nested block may begin on the same line.
func (e *emitter) bullet(mark string, indent int) {
	e.startLine(indent)
	e.put(mark)
	e.atMargin = true
}

func (e *emitter) lineBreak(r rune) {
	e.text.WriteRune(r)
	e.column, e.separated, e.atMargin = 0, true, true
}

// startLine moves to the given column, on a new line unless this one is still free.
func (e *emitter) startLine(indent int) {
	if !e.atMargin || e.column > indent || e.column == indent && !e.separated {
		e.lineBreak('\n')
	}
	e.put(strings.Repeat(" ", indent-e.column))
	e.separated, e.atMargin = true, true
}

func (e *emitter) full() bool { return e.column > e.style.Width }

func (e *emitter) foldIfFull(indent int) {
	if e.full() {
		e.startLine(indent)
	}
}

func (e *emitter) scalar(v any, at position) {
	switch v := v.(type) {
	case string:
		e.writeText(strings.ToValidUTF8(v, "\ufffd"), at)
	case Bytes:
		e.writeBinary(v, at)
	case float64:
		e.word(yamlFloatText(v))
	case nil, bool, int, *big.Int:
		literal, _ := jsonLiteral(v)
		e.word(literal)
	default:
		e.word("NULL")
	}
}

func yamlFloatText(f float64) string {
	text := floatText(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1) // YAML 1.1 takes 1e+17 for text
	}
	return text
}

func (e *emitter) writeBinary(data Bytes, at position) {
	const bytesPerLine = 57
	var lines strings.Builder
	for chunk := range slices.Chunk([]byte(data), bytesPerLine) {
		lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
	}
	e.word("!!binary")
	if at.inFlow || data == "" {
		e.writeEscaped(lines.String(), at)
		return
	}
	e.word("|")
	for line := range strings.FieldsSeq(lines.String()) {
		e.startLine(at.indent)
		e.put(line)
	}
	e.lineBreak('\n')
}

// writeText uses the lightest quoting that reads back as the same text.
func (e *emitter) writeText(text string, at position) {
	switch {
	case e.needsEscapes(text):
		e.writeEscaped(text, at)
	case needsQuotes(text, at.inFlow):
		e.word("'")
		e.writeFolded(strings.ReplaceAll(text, "'", "''"), at)
		e.put("'")
	default:
		e.word("")
		e.writeFolded(text, at)
	}
}

// needsEscapes looks for what cannot be shown, and for spaces that a line break would swallow.
func (e *emitter) needsEscapes(text string) bool {
	var previous rune
	for _, r := range text {
		if !e.canShow(r) || r == ' ' && isYAMLBreak(previous) || previous == ' ' && isYAMLBreak(r) {
			return true
		}
		previous = r
	}
	return false
}

func (e *emitter) canShow(r rune) bool {
	if r < 0xa0 || e.style.ASCII {
		return ' ' <= r && r <= '~' || r == '\n'
	}
	return r <= 0xfffd && r != '\ufeff'
}

func needsQuotes(text string, inFlow bool) bool {
	switch {
	case classify(text) != textScalar, looksLikeDate(text), strings.ContainsFunc(text, isYAMLBreak):
		return true
	case strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`"), strings.ContainsAny(text[:1], "-?") && isBlankAt(text, 1):
		return true
	case strings.HasPrefix(text, "---"), strings.HasPrefix(text, "..."), strings.HasSuffix(text, " "), strings.HasSuffix(text, ":"):
		return true
	}
	return strings.Contains(text, ": ") || strings.Contains(text, " #") || inFlow && strings.ContainsAny(text, ",?:[]{}")
}

// yamlDate matches what other readers than Salt take for a date or a time.
var yamlDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]| +)\d\d?:\d\d:\d\d(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?)$`)
})

func looksLikeDate(text string) bool {
	return len(text) > 4 && text[4] == '-' && isDigit(text[0]) && yamlDate().MatchString(text)
}

// foldsAt reports whether the line should end at offset i: at the first of the
// spaces between two words, once the line is full.
func (e *emitter) foldsAt(text string, i int, at position) bool {
	return text[i] == ' ' && e.full() && !at.inlineKey && 0 < i && i < len(text)-1 && text[i-1] != ' '
}

// writeFolded writes the body of a plain or single-quoted text. A reader joins
// its lines with a space, so a real line break takes an empty line.
func (e *emitter) writeFolded(text string, at position) {
	afterBreak := false
	for i, r := range text {
		switch {
		case isYAMLBreak(r):
			if r == '\n' && !afterBreak {
				e.lineBreak(r)
			}
			e.lineBreak(r)
		case e.foldsAt(text, i, at) && text[i+1] != ' ':
			e.startLine(at.indent)
		default:
			if afterBreak {
				e.startLine(at.indent)
			}
			e.put(text[i : i+utf8.RuneLen(r)])
		}
		afterBreak = isYAMLBreak(r)
	}
	if afterBreak {
		e.startLine(at.indent)
	}
}

// QuoteYAML returns a text in YAML's double quotes, on one line. With ascii, it escapes all other characters.
func QuoteYAML(text string, ascii bool) (_ string, err error) {
	defer Recover(&err)
	e := emitter{style: YAMLStyle{ASCII: ascii}, separated: true}
	e.writeEscaped(strings.ToValidUTF8(text, "\ufffd"), position{inlineKey: true})
	return e.text.String(), nil
}

// writeEscaped writes a text in double quotes.
func (e *emitter) writeEscaped(text string, at position) {
	e.word(`"`)
	for i, r := range text {
		switch {
		case e.foldsAt(text, i, at):
			e.startLine(at.indent)
			if text[i+1] == ' ' {
				e.put(`\`)
			}
		case e.canShow(r) && !isYAMLBreak(r) && r != '"' && r != '\\':
			e.put(text[i : i+utf8.RuneLen(r)])
		default:
			e.put(escapeYAML(r))
		}
	}
	e.put(`"`)
}

// escapeYAML returns the escape that stands for r between YAML's double quotes.
func escapeYAML(r rune) string {
	const letters = `0abtnvfre"\N_LP`
	if i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"), r); i >= 0 {
		return `\` + letters[i:i+1]
	}
	escape := EscapeRune(r)
	return escape[:2] + strings.ToUpper(escape[2:])
}
