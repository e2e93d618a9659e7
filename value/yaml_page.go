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

// page is YAML text being written. It knows where on its line it is, and how to write scalars.
type page struct {
	text      strings.Builder
	style     YAMLStyle
	column    int
	separated bool // whether a word can follow without a space
	atMargin  bool // whether the line holds only indentation and bullets
}

// put writes text with no line breaks, directly after what is there.
func (p *page) put(text string) {
	checkText(p.text.Len() + len(text))
	p.text.WriteString(text)
	p.column += utf8.RuneCountInString(text)
	p.separated, p.atMargin = false, false
}

// word writes text, with a space before it if one is needed.
func (p *page) word(text string) {
	if !p.separated {
		p.put(" ")
	}
	p.put(text)
}

func (p *page) open(bracket string) {
	p.word(bracket)
	p.separated = true
}

// bullet starts a line with '-', '?' or ':'. A nested block may begin on the same line.
func (p *page) bullet(mark string, indent int) {
	p.startLine(indent)
	p.put(mark)
	p.atMargin = true
}

func (p *page) lineBreak(r rune) {
	p.text.WriteRune(r)
	p.column, p.separated, p.atMargin = 0, true, true
}

// startLine moves to the given column, on a new line unless this one is still free.
func (p *page) startLine(indent int) {
	if !p.atMargin || p.column > indent || p.column == indent && !p.separated {
		p.lineBreak('\n')
	}
	p.put(strings.Repeat(" ", indent-p.column))
	p.separated, p.atMargin = true, true
}

func (p *page) full() bool { return p.column > p.style.Width }

func (p *page) foldIfFull(indent int) {
	if p.full() {
		p.startLine(indent)
	}
}

func (p *page) scalar(v any, at position) {
	switch v := v.(type) {
	case string:
		p.writeText(strings.ToValidUTF8(v, "\ufffd"), at)
	case Bytes:
		p.writeBinary(v, at)
	case float64:
		p.word(yamlFloatText(v))
	case nil, bool, int, *big.Int:
		literal, _ := jsonLiteral(v)
		p.word(literal)
	default:
		p.word("NULL")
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

func (p *page) writeBinary(data Bytes, at position) {
	const bytesPerLine = 57
	var lines strings.Builder
	for chunk := range slices.Chunk([]byte(data), bytesPerLine) {
		lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
	}
	p.word("!!binary")
	if at.inFlow || data == "" {
		p.writeEscaped(lines.String(), at)
		return
	}
	p.word("|")
	for line := range strings.FieldsSeq(lines.String()) {
		p.startLine(at.indent)
		p.put(line)
	}
	p.lineBreak('\n')
}

// writeText uses the lightest quoting that reads back as the same text.
func (p *page) writeText(text string, at position) {
	switch {
	case p.needsEscapes(text):
		p.writeEscaped(text, at)
	case needsQuotes(text, at.inFlow):
		p.word("'")
		p.writeFolded(strings.ReplaceAll(text, "'", "''"), at)
		p.put("'")
	default:
		p.word("")
		p.writeFolded(text, at)
	}
}

// needsEscapes looks for what cannot be shown, and for spaces that a line break would swallow.
func (p *page) needsEscapes(text string) bool {
	var previous rune
	for _, r := range text {
		if !p.canShow(r) || r == ' ' && isYAMLBreak(previous) || previous == ' ' && isYAMLBreak(r) {
			return true
		}
		previous = r
	}
	return false
}

func (p *page) canShow(r rune) bool {
	if r < 0xa0 || p.style.ASCII {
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
func (p *page) foldsAt(text string, i int, at position) bool {
	return text[i] == ' ' && p.full() && !at.inlineKey && 0 < i && i < len(text)-1 && text[i-1] != ' '
}

// writeFolded writes the body of a plain or single-quoted text. A reader joins
// its lines with a space, so a real line break takes an empty line.
func (p *page) writeFolded(text string, at position) {
	afterBreak := false
	for i, r := range text {
		switch {
		case isYAMLBreak(r):
			if r == '\n' && !afterBreak {
				p.lineBreak(r)
			}
			p.lineBreak(r)
		case p.foldsAt(text, i, at) && text[i+1] != ' ':
			p.startLine(at.indent)
		default:
			if afterBreak {
				p.startLine(at.indent)
			}
			p.put(text[i : i+utf8.RuneLen(r)])
		}
		afterBreak = isYAMLBreak(r)
	}
	if afterBreak {
		p.startLine(at.indent)
	}
}

// writeEscaped writes a text in double quotes.
func (p *page) writeEscaped(text string, at position) {
	p.word(`"`)
	for i, r := range text {
		switch {
		case p.foldsAt(text, i, at):
			p.startLine(at.indent)
			if text[i+1] == ' ' {
				p.put(`\`)
			}
		case p.canShow(r) && !isYAMLBreak(r) && r != '"' && r != '\\':
			p.put(text[i : i+utf8.RuneLen(r)])
		default:
			p.put(yamlEscape(r))
		}
	}
	p.put(`"`)
}

func yamlEscape(r rune) string {
	const letters = `0abtnvfre"\N_LP`
	if i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"), r); i >= 0 {
		return `\` + letters[i:i+1]
	}
	var escape strings.Builder
	switch {
	case r <= 0xff:
		writeHexEscape(&escape, `\x`, r, 2, upperHex)
	case r <= 0xffff:
		writeHexEscape(&escape, `\u`, r, 4, upperHex)
	default:
		writeHexEscape(&escape, `\U`, r, 8, upperHex)
	}
	return escape.String()
}
