package value

import (
	"encoding/json"
	"math"
	"strings"
)

// ParseJSON reads JSON as Python's json.loads does: keys keep their order, the
// last of a repeated key wins, integers are exact, and NaN and Infinity are
// numbers. The error is a [*SyntaxError].
func ParseJSON(text string) (_ any, err error) {
	defer Recover(&err)
	if len(text) > MaxText {
		return nil, limitError(1, tooMuchText())
	}
	if err := checkUTF8(text); err != nil {
		return nil, err
	}
	r := jsonReader{text: strings.TrimPrefix(text, byteOrderMark)}
	v := r.value(0)
	if r.skipSpace(); r.offset < len(r.text) {
		return nil, r.expected("nothing more after the value")
	}
	return v, nil
}

// ReadJSON is [ParseJSON] for a caller that takes JSON and YAML alike.
func ReadJSON(text string) (doc Document, err error) {
	doc.Value, err = ParseJSON(text)
	return doc, err
}

// jsonReader reads the structure itself, because encoding/json's tokenizer
// knows no NaN and allocates for every token. It panics with a [*SyntaxError].
type jsonReader struct {
	text   string
	offset int
	nodes  int
	// last is the object that ended last. The next one is likely to have the same keys, as the rows of a table do.
	last []entry
}

func (r *jsonReader) value(depth int) any {
	r.skipSpace()
	r.nodes++
	switch {
	case depth > MaxDepth:
		panic(limitError(r.line(), tooDeep()))
	case r.nodes > MaxNodes:
		panic(limitError(r.line(), tooManyNodes()))
	case r.accept(`"`):
		return r.quoted()
	case r.accept("{"):
		return r.object(depth)
	case r.accept("["):
		return r.array(depth)
	case r.accept("true"):
		return true
	case r.accept("false"):
		return false
	case r.accept("null"):
		return nil
	case r.accept("NaN"):
		return math.NaN()
	case r.accept("Infinity"):
		return math.Inf(1)
	case r.accept("-Infinity"):
		return math.Inf(-1)
	}
	return r.number()
}

func (r *jsonReader) array(depth int) any {
	list := &List{}
	for !r.acceptToken("]") {
		if len(list.Items) > 0 && !r.acceptToken(",") {
			panic(r.expected("',' or ']'"))
		}
		list.Append(r.value(depth + 1))
	}
	return list
}

func (r *jsonReader) object(depth int) any {
	d := &Dict{}
	for !r.acceptToken("}") {
		if d.Len() > 0 && !r.acceptToken(",") {
			panic(r.expected("',' or '}'"))
		}
		if !r.acceptToken(`"`) {
			panic(r.expected("a key in double quotes"))
		}
		key := r.key(d)
		if !r.acceptToken(":") {
			panic(r.expected("':' after the key"))
		}
		r.nodes++
		d.Set(key, r.value(depth+1))
	}
	r.last = d.entries
	return d
}

// key reads the next key of d. While d is like the last object, it gets that one's size and shares its keys.
func (r *jsonReader) key(d *Dict) any {
	key, i := r.quoted(), d.Len()
	if i >= len(r.last) || r.last[i].key != key {
		return key
	}
	if i == 0 {
		d.entries = make([]entry, 0, min(len(r.last), scanLimit))
	}
	return r.last[i].key
}

// quoted reads a text whose opening quote has been read.
func (r *jsonReader) quoted() string {
	start, escaped := r.offset, false
	for end := start; end < len(r.text); end++ {
		switch c := r.text[end]; {
		case c == '"':
			r.offset = end + 1
			if escaped {
				return r.unescape(r.text[start-1 : end+1])
			}
			return r.text[start:end]
		case c == '\\':
			escaped = true
			end++
		case c < ' ':
			panic(syntaxError(r.line(), "a quoted text is not closed, or holds a control character that must be escaped"))
		}
	}
	panic(syntaxError(r.line(), "a quoted text is not closed"))
}

func (r *jsonReader) unescape(literal string) string {
	var text string
	if json.Unmarshal([]byte(literal), &text) != nil {
		panic(syntaxError(r.line(), `a quoted text has a backslash that starts no escape; write \\ for a backslash`))
	}
	return text
}

func (r *jsonReader) number() any {
	start := r.offset
	r.accept("-")
	if !r.accept("0") && !r.acceptDigits() {
		panic(r.expected("a value"))
	}
	wholeEnd := r.offset
	if r.accept(".") && !r.acceptDigits() {
		panic(r.expected("digits after the decimal point"))
	}
	if r.accept("e") || r.accept("E") {
		if !r.accept("+") {
			r.accept("-")
		}
		if !r.acceptDigits() {
			panic(r.expected("digits in the exponent"))
		}
	}
	literal := r.text[start:r.offset]
	if r.offset > wholeEnd {
		f, _ := parseFloat(literal)
		return f
	}
	if len(literal) > MaxDigits {
		panic(limitError(r.line(), tooManyDigits()))
	}
	n, _ := parseInt(literal, 10)
	return n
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
