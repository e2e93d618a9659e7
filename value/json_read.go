package value

import (
	"encoding/json"
	"math"
	"strings"
)

// ParseJSON reads JSON as Python's json.loads does: keys keep their order, the
// last of a repeated key wins, integers are exact, and NaN and Infinity are
// numbers. The error is a [*SyntaxError].
func ParseJSON(text string) (any, error) {
	if len(text) > MaxText {
		return nil, limitError(1, tooMuchText())
	}
	if err := checkUTF8(text); err != nil {
		return nil, err
	}
	r := jsonReader{text: strings.TrimPrefix(text, byteOrderMark)}
	v, err := r.value(0)
	if err != nil {
		return nil, err
	}
	if r.skipSpace(); r.offset < len(r.text) {
		return nil, r.expected("nothing more after the value")
	}
	return v, nil
}

// jsonReader reads the structure itself, because encoding/json's tokenizer
// knows no NaN and allocates for every token.
type jsonReader struct {
	text   string
	offset int
	nodes  int
}

func (r *jsonReader) value(depth int) (any, error) {
	r.skipSpace()
	r.nodes++
	switch {
	case depth > MaxDepth:
		return nil, limitError(r.line(), tooDeep())
	case r.nodes > MaxNodes:
		return nil, limitError(r.line(), tooManyNodes())
	case r.accept(`"`):
		return r.quoted()
	case r.accept("{"):
		return r.object(depth)
	case r.accept("["):
		return r.array(depth)
	case r.accept("true"):
		return true, nil
	case r.accept("false"):
		return false, nil
	case r.accept("null"):
		return nil, nil
	case r.accept("NaN"):
		return math.NaN(), nil
	case r.accept("Infinity"):
		return math.Inf(1), nil
	case r.accept("-Infinity"):
		return math.Inf(-1), nil
	}
	return r.number()
}

func (r *jsonReader) array(depth int) (any, error) {
	list := &List{}
	for !r.acceptToken("]") {
		if len(list.Items) > 0 && !r.acceptToken(",") {
			return nil, r.expected("',' or ']'")
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list.Append(item)
	}
	return list, nil
}

func (r *jsonReader) object(depth int) (any, error) {
	d := &Dict{}
	for !r.acceptToken("}") {
		if d.Len() > 0 && !r.acceptToken(",") {
			return nil, r.expected("',' or '}'")
		}
		if !r.acceptToken(`"`) {
			return nil, r.expected("a key in double quotes")
		}
		key, err := r.quoted()
		if err != nil {
			return nil, err
		}
		if !r.acceptToken(":") {
			return nil, r.expected("':' after the key")
		}
		r.nodes++
		v, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		d.Set(key, v)
	}
	return d, nil
}

// quoted reads a text whose opening quote has been read.
func (r *jsonReader) quoted() (string, error) {
	start, escaped := r.offset, false
	for end := start; end < len(r.text); end++ {
		switch c := r.text[end]; {
		case c == '"':
			r.offset = end + 1
			if escaped {
				return r.unescape(r.text[start-1 : end+1])
			}
			return r.text[start:end], nil
		case c == '\\':
			escaped = true
			end++
		case c < ' ':
			return "", syntaxError(r.line(), "a quoted text is not closed, or holds a control character that must be escaped")
		}
	}
	return "", syntaxError(r.line(), "a quoted text is not closed")
}

func (r *jsonReader) unescape(literal string) (string, error) {
	var text string
	if json.Unmarshal([]byte(literal), &text) != nil {
		return "", syntaxError(r.line(), `a quoted text has a backslash that starts no escape; write \\ for a backslash`)
	}
	return text, nil
}

func (r *jsonReader) number() (any, error) {
	start := r.offset
	r.accept("-")
	if !r.accept("0") && !r.acceptDigits() {
		return nil, r.expected("a value")
	}
	wholeEnd := r.offset
	if r.accept(".") && !r.acceptDigits() {
		return nil, r.expected("digits after the decimal point")
	}
	if r.accept("e") || r.accept("E") {
		if !r.accept("+") {
			r.accept("-")
		}
		if !r.acceptDigits() {
			return nil, r.expected("digits in the exponent")
		}
	}
	literal := r.text[start:r.offset]
	if r.offset > wholeEnd {
		f, _ := parseFloat(literal)
		return f, nil
	}
	if len(literal) > MaxDigits {
		return nil, limitError(r.line(), tooManyDigits())
	}
	n, _ := parseInt(literal, 10)
	return n, nil
}

func (r *jsonReader) accept(word string) bool {
	found := strings.HasPrefix(r.text[r.offset:], word)
	if found {
		r.offset += len(word)
	}
	return found
}

func (r *jsonReader) acceptToken(token string) bool {
	r.skipSpace()
	return r.accept(token)
}

func (r *jsonReader) acceptDigits() bool {
	start := r.offset
	for r.offset < len(r.text) && isDigit(r.text[r.offset]) {
		r.offset++
	}
	return r.offset > start
}

func (r *jsonReader) skipSpace() {
	for ; r.offset < len(r.text); r.offset++ {
		if c := r.text[r.offset]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return
		}
	}
}

func (r *jsonReader) line() int { return lineAt(r.text, r.offset) }

func (r *jsonReader) expected(what string) error {
	if r.offset == len(r.text) {
		return syntaxError(r.line(), "the JSON ends too early: expected "+what)
	}
	return syntaxError(r.line(), "invalid JSON: expected "+what)
}
