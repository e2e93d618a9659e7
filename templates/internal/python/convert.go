package python

import (
	"cmp"
	"errors"
	"unicode"

	"goproxy/value"
)

// converter limits the text that one format makes of its values, which a precision may then cut.
type converter struct{ made int }

func (c *converter) convert(v any, conversion string) (string, error) {
	text, err := convert(v, conversion)
	c.made += len(text)
	return text, cmp.Or(err, value.CheckText(c.made))
}

// convert applies the conversion s, r or a, which is str, repr or ascii.
func convert(v any, conversion string) (string, error) {
	switch conversion {
	case "s":
		return Str(v)
	case "r":
		return value.Repr(v), nil
	case "a":
		return codec{highest: unicode.MaxASCII, errors: "backslashreplace"}.encode(value.Repr(v))
	}
	return "", errors.New("a conversion must be s, r or a")
}
