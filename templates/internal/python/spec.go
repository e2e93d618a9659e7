package python

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/value"
)

// spec says how to lay out one value. Both % and str.format parse into it.
type spec struct {
	fill      string // "" is a space
	align     byte   // one of < > ^ =, or 0 for the type's own
	sign      string // "+", " " or "-", if one was given
	alternate bool
	width     int
	grouping  string // "," or "_"
	precision int    // -1 if none was given
	verb      byte   // 0 if none was given
}

// cursor reads a format.
type cursor struct {
	rest string
}

// take reads the next byte if it is in set.
func (c *cursor) take(set string) string {
	if c.rest == "" || strings.IndexByte(set, c.rest[0]) < 0 {
		return ""
	}
	taken := c.rest[:1]
	c.rest = c.rest[1:]
	return taken
}

// number reads digits. Too many give a number past every limit.
func (c *cursor) number() (n int, found bool) {
	for digit := c.take("0123456789"); digit != ""; digit = c.take("0123456789") {
		n, found = product(n, 10)+int(digit[0]-'0'), true
	}
	return n, found
}

// parseSpec reads [[fill]align][sign][#][0][width][grouping][.precision][type].
func parseSpec(text string) (spec, error) {
	const alignments = "<>^="
	s, c := spec{precision: -1}, cursor{text}
	if fill := Prefix(text, 1); len(text) > len(fill) && strings.IndexByte(alignments, text[len(fill)]) >= 0 {
		s.fill, c.rest = fill, text[len(fill):]
	}
	if align := c.take(alignments); align != "" {
		s.align = align[0]
	}
	s.sign, s.alternate = c.take("+- "), c.take("#") != ""
	if s.fill == "" {
		s.fill = c.take("0")
	}
	s.width, _ = c.number()
	s.grouping = c.take(",_")
	valid := true
	if c.take(".") != "" {
		s.precision, valid = c.number()
	}
	if !valid || len(c.rest) > 1 {
		return spec{}, fmt.Errorf("bad format specification %.50q", text)
	}
	if c.rest != "" {
		s.verb = c.rest[0]
	}
	return s, value.CheckText(s.width)
}

// formatValue is Python's format(v, specification).
func formatValue(v any, specification string) (string, error) {
	if specification == "" {
		return Str(v)
	}
	s, err := parseSpec(specification)
	if err != nil {
		return "", err
	}
	if text, ok := v.(string); ok && s.suitsText() {
		return s.text(text)
	}
	if s.align == 0 && s.fill == "0" {
		s.align = '='
	}
	if n, ok := BigInt(v); ok && s.suitsInteger() {
		return s.integer(n)
	}
	if _, isFloat := v.(float64); value.IsNumber(v) && s.suitsFloat() && (isFloat || !s.verbIn("\x00n")) {
		return s.float(v)
	}
	if err := Defined(v); err != nil {
		return "", err
	}
	return "", fmt.Errorf("the format %.50q does not suit a value of type '%s'", specification, value.TypeName(v))
}

func (s spec) verbIn(verbs string) bool { return strings.IndexByte(verbs, s.verb) >= 0 }

func (s spec) suitsText() bool {
	return s.verbIn("\x00s") && s.sign == "" && !s.alternate && s.grouping == "" && s.align != '='
}

func (s spec) suitsInteger() bool {
	switch {
	case s.precision >= 0:
		return false
	case s.verbIn("boxX"):
		return s.grouping != ","
	case s.verb == 'c':
		return s.grouping == "" && s.sign == "" && !s.alternate
	}
	return s.verbIn("\x00d") || s.verb == 'n' && s.grouping == ""
}

func (s spec) suitsFloat() bool {
	return s.verbIn("\x00eEfFgG%") || s.verb == 'n' && s.grouping == ""
}

func (s spec) text(text string) (string, error) {
	if s.precision >= 0 {
		text = Prefix(text, s.precision)
	}
	return pad(text, cmp.Or(s.fill, " "), s.width, cmp.Or(s.align, '<'))
}

// integer lays out n. A precision, which only % allows, is the least number of digits.
func (s spec) integer(n *big.Int) (string, error) {
	if err := checkBits(n.BitLen()); err != nil {
		return "", err
	}
	base, groupSize, prefix := 10, 3, ""
	switch s.verb {
	case 'c':
		c, err := character(value.Int(n))
		if err != nil {
			return "", err
		}
		return s.number(false, "", "", c, groupSize)
	case 'b':
		base, groupSize = 2, 4
	case 'o':
		base, groupSize = 8, 4
	case 'x', 'X':
		base, groupSize = 16, 4
	}
	if s.alternate && base != 10 {
		prefix = "0" + string(s.verb)
	}
	digits, err := pad(strings.TrimPrefix(n.Text(base), "-"), "0", s.precision, '>')
	if err != nil {
		return "", err
	}
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return s.number(n.Sign() < 0, prefix, digits, "", groupSize)
}

func (s spec) float(number any) (string, error) {
	f, err := Float(number)
	if err = cmp.Or(err, value.CheckText(s.precision)); err != nil {
		return "", err
	}
	suffix := ""
	if s.verb == '%' {
		f, suffix = f*100, "%"
	}
	text := s.floatDigits(math.Abs(f))
	if s.verbIn("EFG") {
		text = strings.ToUpper(text)
	}
	tail := strings.TrimLeftFunc(text, unicode.IsDigit)
	whole := text[:len(text)-len(tail)]
	if s.alternate && isFinite(f) && !strings.HasPrefix(tail, ".") {
		tail = "." + tail
	}
	return s.number(math.Signbit(f) && !math.IsNaN(f), "", whole, tail+suffix, 3)
}

func (s spec) floatDigits(size float64) string {
	if !isFinite(size) || s.verb == 0 && s.precision < 0 {
		return value.Str(size)
	}
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	switch s.verb {
	case 'e', 'E':
		return strconv.FormatFloat(size, 'e', precision, 64)
	case 'f', 'F', '%':
		return strconv.FormatFloat(size, 'f', precision, 64)
	}
	return s.significantDigits(size, max(precision, 1))
}

// significantDigits is the verb g. Without a verb, a whole number also ends in ".0".
func (s spec) significantDigits(size float64, digits int) string {
	const mostDigits = 800 // that a float has before its zeros
	if !s.alternate {
		digits = min(digits, mostDigits)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(size, 'e', digits-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	suffix := "e" + exponent
	if -4 <= power && (power < digits-1 || power < digits && s.verb != 0) {
		mantissa, suffix = strconv.FormatFloat(size, 'f', digits-1-power, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.verb == 0 && suffix == "" && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}

// number assembles a sign, a base's prefix, the digits to group, and what follows them.
func (s spec) number(negative bool, prefix, digits, tail string, groupSize int) (string, error) {
	if negative {
		prefix = "-" + prefix
	} else if s.sign != "-" {
		prefix = s.sign + prefix
	}
	if s.grouping != "" && digits != "" {
		if room := s.width - len(prefix) - utf8.RuneCountInString(tail); s.fill == "0" && s.align == '=' {
			// Leading zeros are grouped too, and a separator never comes first.
			digits = strings.Repeat("0", max(0, room-(room-1)/(groupSize+1)-len(digits))) + digits
		}
		digits = group(digits, s.grouping, groupSize)
	}
	fill := cmp.Or(s.fill, " ")
	if s.align != '=' {
		return pad(prefix+digits+tail, fill, s.width, s.align)
	}
	text, err := pad(digits+tail, fill, s.width-len(prefix), '>')
	return prefix + text, err
}

func group(digits, separator string, size int) string {
	var out strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			out.WriteString(separator)
		}
		out.WriteByte(digits[i])
	}
	return out.String()
}
