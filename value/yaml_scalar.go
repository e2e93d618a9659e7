package value

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strings"

	"go.yaml.in/yaml/v3"
)

// scalarKind is what YAML 1.1 takes an unquoted scalar for.
type scalarKind int

const (
	textScalar scalarKind = iota
	nullScalar
	trueScalar
	falseScalar
	intScalar
	floatScalar
	reservedScalar
)

const decimalDigits = "0123456789_"

func classify(text string) scalarKind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullScalar
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return trueScalar
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return falseScalar
	case ".nan", ".NaN", ".NAN":
		return floatScalar
	case "=", "<<":
		return reservedScalar
	}
	sign, number := CutSign(text)
	switch {
	case number == ".inf" || number == ".Inf" || number == ".INF":
		return floatScalar
	case number == "" || !isDigit(number[0]) && (number[0] != '.' || sign != ""):
		return textScalar
	case looksLikeInt(number):
		return intScalar
	case looksLikeFloat(number):
		return floatScalar
	}
	return textScalar
}

// CutSign splits a leading + or - from a number.
func CutSign(text string) (sign, rest string) {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[:1], text[1:]
	}
	return "", text
}

// only reports whether every character of text is in the set.
func only(text, set string) bool { return strings.TrimLeft(text, set) == "" }

func looksLikeInt(number string) bool {
	switch {
	case len(number) > 2 && number[:2] == "0b":
		return only(number[2:], "01_")
	case len(number) > 2 && number[:2] == "0x":
		return only(number[2:], decimalDigits+"abcdefABCDEF")
	case number[0] == '0':
		return only(number, "01234567_")
	}
	return looksLikeWhole(number)
}

// looksLikeWhole accepts decimal digits, followed by any number of base 60 digits.
func looksLikeWhole(number string) bool {
	first, rest, sexagesimal := strings.Cut(number, ":")
	if !only(first, decimalDigits) || !sexagesimal {
		return only(first, decimalDigits)
	}
	for part := range strings.SplitSeq(rest, ":") {
		if part == "" || len(part) > 2 || !only(part, "0123456789") || len(part) == 2 && part[0] > '5' {
			return false
		}
	}
	return true
}

func looksLikeFloat(number string) bool {
	whole, fraction, dotted := strings.Cut(number, ".")
	if !dotted || !looksLikeWhole(whole) || whole == "" && (fraction == "" || !isDigit(fraction[0])) {
		return false
	}
	exponent := strings.TrimLeft(fraction, decimalDigits)
	if exponent == "" {
		return true
	}
	sign, digits := CutSign(exponent[1:])
	return only(exponent[:1], "eE") && sign != "" && digits != "" && only(digits, "0123456789") && !strings.Contains(whole, ":")
}

func (r *yamlReader) scalar(n *yaml.Node, s scope) any {
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0 && strings.Contains(n.Value, "'") && escapesApostrophe(r.textAt(n)):
		panic(syntaxError(n.Line, `\' is not an escape in YAML; between double quotes, write ' alone`))
	case n.Style&yaml.TaggedStyle != 0:
		return taggedScalar(n)
	case n.Style != 0:
		return n.Value
	}
	if !r.followsBareTag(n) {
		return r.plainScalar(n, s)
	}
	r.warn(n, "YAML drops the '!' at the start of this value; quote the value to keep it")
	if n.Value == "" {
		return r.misread(n, "", "!")
	}
	return r.misread(n, r.plainScalar(n, s), "! "+n.Value)
}

func (r *yamlReader) plainScalar(n *yaml.Node, s scope) any {
	if s.inFlow && strings.HasSuffix(n.Value, ":") && !strings.HasPrefix(r.textAt(n), n.Value+":") { // 2001:db8:: may be a key
		panic(syntaxError(n.Line, "inside brackets a ':' needs a space after it; quote a value that ends in one"))
	}
	kind := classify(n.Value)
	switch kind {
	case nullScalar:
		return nil
	case trueScalar, falseScalar:
		if strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false") {
			return kind == trueScalar
		}
		return r.misread(n, kind == trueScalar, n.Value) // with no warning, as most are meant as booleans
	case intScalar, floatScalar:
		if !r.annotate {
			return yamlNumber(n, kind)
		}
		return r.checkNumber(n, yamlNumber(n, kind), s)
	case reservedScalar:
		panic(syntaxError(n.Line, fmt.Sprintf("a bare '%s' has a special meaning in YAML; quote it", n.Value)))
	default:
		r.checkSpaces(n, s)
		return n.Value
	}
}

// escapesApostrophe reports whether the first double-quoted text in source
// holds \', which the library accepts and Salt's parser does not.
func escapesApostrophe(source string) bool {
	_, text, _ := strings.Cut(source, `"`)
	for i := 0; i+1 < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			if i++; text[i] == '\'' {
				return true
			}
		}
	}
	return false
}

// followsBareTag reports whether a scalar was written after a lone '!', as a
// comment in a device's config is. Nodes keep no trace of that tag.
func (r *yamlReader) followsBareTag(n *yaml.Node) bool {
	return strings.HasPrefix(r.textAt(n), "!")
}

// textAt returns the source from a node on. Nodes must be asked for in order.
func (r *yamlReader) textAt(n *yaml.Node) string {
	r.source.seek(mark{line: n.Line - 1, column: n.Column - 1})
	return r.source.rest
}

func taggedScalar(n *yaml.Node) any {
	switch n.Tag {
	case "!!str", "!!timestamp", "!!python/unicode":
		return n.Value
	case "!!null":
		return nil
	case "!!int":
		return yamlNumber(n, intScalar)
	case "!!float":
		return yamlNumber(n, floatScalar)
	case "!!bool":
		if kind := classify(strings.ToLower(n.Value)); kind == trueScalar || kind == falseScalar {
			return kind == trueScalar
		}
	case "!!binary":
		if data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), "")); err == nil {
			return Bytes(data)
		}
	}
	panic(tagError(n))
}

func yamlNumber(n *yaml.Node, kind scalarKind) (number any) {
	var ok bool
	switch {
	case kind == floatScalar:
		number, ok = yamlFloat(n.Value)
	case len(n.Value) > MaxDigits:
		panic(limitError(n.Line, tooManyDigits()))
	default:
		number, ok = yamlInt(n.Value)
	}
	if !ok {
		panic(syntaxError(n.Line, "the value is taken for a number, but is not a valid one; quote it"))
	}
	return number
}

func yamlInt(text string) (any, bool) {
	// Salt drops leading zeros before YAML can take them for octal, but not after a sign.
	if strings.HasPrefix(text, "0") && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		if text = strings.TrimLeft(text, "0"); text == "" {
			return 0, true
		}
	}
	sign, digits := CutSign(strings.ReplaceAll(text, "_", ""))
	switch {
	case strings.HasPrefix(digits, "0b"):
		return parseInt(sign+digits[2:], 2)
	case strings.HasPrefix(digits, "0x"):
		return parseInt(sign+digits[2:], 16)
	case strings.HasPrefix(digits, "0"):
		return parseInt(sign+strings.TrimPrefix(digits, "0o"), 8)
	case !strings.Contains(digits, ":"):
		return parseInt(sign+digits, 10)
	}
	var sum, digit big.Int
	for part := range strings.SplitSeq(digits, ":") {
		if _, ok := digit.SetString(sign+part, 10); !ok {
			return nil, false
		}
		sum.Add(sum.Mul(&sum, big.NewInt(60)), &digit)
	}
	return Int(&sum), true
}

func yamlFloat(text string) (float64, bool) {
	sign, digits := CutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	// Base 60 digits are added from the right, so that the sum rounds as Salt's does.
	sum := 0.0
	for weight := 1.0; ; weight *= 60 {
		colon := strings.LastIndexByte(digits, ':')
		digit, ok := parseFloat(digits[colon+1:])
		if !ok {
			return 0, false
		}
		sum += float64(digit * weight)
		if colon < 0 {
			break
		}
		digits = digits[:colon]
	}
	if sign == "-" {
		sum = math.Copysign(sum, -1)
	}
	return sum, true
}
