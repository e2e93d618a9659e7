package value

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
)

// Str returns v as Python's str does, which is how a template prints it.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	}
	return Repr(v)
}

// Repr returns v as Python's repr does.
func Repr(v any) string {
	var p printer
	p.print(v, 0)
	return p.String()
}

type printer struct {
	strings.Builder
	Walk
}

func (p *printer) print(v any, depth int) {
	p.Visit(depth)
	switch v := v.(type) {
	case string:
		p.quote(v)
	case Bytes:
		p.quoteBytes(v)
	case *List:
		if v.View != "" {
			p.printItems(v.View+"([", v.Items, "])", depth)
		} else {
			p.printItems("[", v.Items, "]", depth)
		}
	case Tuple:
		if len(v) == 1 {
			p.printItems("(", v, ",)", depth)
		} else {
			p.printItems("(", v, ")", depth)
		}
	case *Set:
		if v.Len() == 0 {
			p.WriteString("set()")
		} else {
			p.printItems("{", v.Members(), "}", depth)
		}
	case *Dict:
		p.printDict(v, depth)
	default:
		p.WriteString(scalarText(v))
	}
	checkText(p.Len())
}

func (p *printer) printItems(opening string, items []any, closing string, depth int) {
	p.WriteString(opening)
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(item, depth+1)
	}
	p.WriteString(closing)
}

func (p *printer) printDict(d *Dict, depth int) {
	p.WriteByte('{')
	separator := ""
	for key, v := range d.All() {
		p.WriteString(separator)
		p.print(key, depth+1)
		p.WriteString(": ")
		p.print(v, depth+1)
		separator = ", "
	}
	p.WriteByte('}')
}

func (p *printer) quote(text string) {
	mark := quoteMark(text)
	p.WriteRune(mark)
	for _, r := range text {
		p.writeEscaped(r, mark, unicode.IsPrint(r))
	}
	p.WriteRune(mark)
}

func (p *printer) quoteBytes(data Bytes) {
	mark := quoteMark(string(data))
	p.WriteByte('b')
	p.WriteRune(mark)
	for _, b := range []byte(data) {
		p.writeEscaped(rune(b), mark, ' ' <= b && b <= '~')
	}
	p.WriteRune(mark)
}

// quoteMark prefers the quote that needs no escaping.
func quoteMark(text string) rune {
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return '"'
	}
	return '\''
}

func (p *printer) writeEscaped(r, mark rune, printable bool) {
	switch {
	case r == mark || r == '\\':
		p.WriteByte('\\')
		p.WriteRune(r)
	case printable:
		p.WriteRune(r)
	case r == '\n':
		p.WriteString(`\n`)
	case r == '\r':
		p.WriteString(`\r`)
	case r == '\t':
		p.WriteString(`\t`)
	default:
		p.WriteString(EscapeRune(r))
	}
}

// EscapeRune returns Python's shortest hexadecimal escape for r.
func EscapeRune(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

func scalarText(v any) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case int:
		return strconv.Itoa(v)
	case *big.Int:
		return v.String()
	case float64:
		return floatText(v)
	}
	return fmt.Sprint(v)
}

// floatText gives the shortest text that reads back as f, in Python's layout.
func floatText(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
