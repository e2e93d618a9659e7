package python

import (
	"cmp"
	"errors"
	"unicode"

	"goproxy/value"
)

// converter limits the text that one format makes of its values, which a precision may then cut.
type converter struct{ made int }

// convert applies the conversion s, r or a, which is str, repr or ascii.
func (c *converter) convert(v any, conversion string) (text string, err error) {
	switch conversion {
	case "s":
		text, err = Str(v)
	case "r":
		text = value.Repr(v)
	case "a":
		text, err = codec{highest: unicode.MaxASCII, errors: "backslashreplace"}.encode(value.Repr(v))
	default:
		err = errors.New("a conversion must be s, r or a")
	}
	c.made += len(text)
	return text, cmp.Or(err, value.CheckText(c.made))
}
