package python

import (
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"goproxy/value"
)

func bytesMethod(name string) method[value.Bytes] {
	switch name {
	case "decode":
		return bytesDecode
	case "hex":
		return bytesHex
	case "fromhex":
		return bytesFromHex
	case "isascii":
		return plain(func(data value.Bytes) bool { return isASCII(string(data)) })
	case "capitalize", "center", "count", "endswith", "expandtabs", "find", "index", "isalnum", "isalpha",
		"isdigit", "islower", "isspace", "istitle", "isupper", "join", "ljust", "lower", "lstrip",
		"partition", "removeprefix", "removesuffix", "replace", "rfind", "rindex", "rjust", "rpartition", "rsplit",
		"rstrip", "split", "splitlines", "startswith", "strip", "swapcase", "title", "upper", "zfill":
		return throughText(strMethod(name))
	}
	return nil
}

// highBytes is where bytes stand in a text if they mean more to str than to bytes: in
// the private use area, whose characters have no case and are neither letters nor spaces.
const highBytes = 0xf700

// meansTheSame reports whether bytes and str take b for the same kind of character.
func meansTheSame(b byte) bool { return b < 0x1c || 0x1f < b && b < utf8.RuneSelf }

// throughText makes a method of bytes from the method of str that has its name.
func throughText(m method[string]) method[value.Bytes] {
	return func(data value.Bytes, args value.Args) (any, error) {
		mixed := false
		widen := func(v any) any {
			switch v := v.(type) {
			case string:
				mixed = true
			case value.Bytes:
				return bytesAsText(v)
			}
			return v
		}
		converted := value.Args{Keywords: &value.Dict{}}
		converted.Positional = value.Map(args.Positional, func(argument any) any { return MapShallow(argument, widen) })
		for name, argument := range args.Keywords.All() {
			converted.Keywords.Set(name, widen(argument))
		}
		if mixed {
			return nil, errors.New("expected bytes, not str")
		}
		result, err := m(bytesAsText(data), converted)
		return MapShallow(result, textAsBytes), err
	}
}

// MapShallow changes the elements of a list or a tuple, or else v itself.
func MapShallow(v any, change func(any) any) any {
	items, ok := value.Items(v)
	if !ok {
		return change(v)
	}
	return sequenceLike(v, value.Map(items, change))
}

func bytesAsText(data value.Bytes) string {
	var text strings.Builder
	for _, b := range []byte(data) {
		if meansTheSame(b) {
			text.WriteByte(b)
		} else {
			text.WriteRune(highBytes + rune(b))
		}
	}
	return text.String()
}

func textAsBytes(v any) any {
	text, ok := v.(string)
	if !ok {
		return v
	}
	data := make([]byte, 0, len(text))
	for _, r := range text {
		data = append(data, byte(r&0xff))
	}
	return value.Bytes(data)
}

func bytesHex(data value.Bytes, args value.Args) (any, error) {
	a := Read(args)
	separator, size := a.TextOr("sep", ""), a.IntOr("bytes_per_sep", 1)
	if err := a.Done(); err != nil {
		return nil, err
	}
	if len(separator) > 1 {
		return nil, errors.New("the separator must be one ASCII character")
	}
	if err := value.CheckText(2 * len(data)); err != nil {
		return nil, err
	}
	digits := hex.EncodeToString([]byte(data))
	if separator == "" || size == 0 {
		return digits, nil
	}
	// A positive size counts groups from the right, and a negative one from the left.
	width := 2 * max(size, -size)
	next := width
	if size > 0 {
		next = (len(digits)-1)%width + 1
	}
	var out Builder
	for ; next < len(digits) && digits != ""; next = width {
		out.Write(digits[:next], separator)
		digits = digits[next:]
	}
	out.Write(digits)
	return out.Text()
}

func bytesFromHex(_ value.Bytes, args value.Args) (any, error) {
	a := Read(args)
	text := a.Text("string")
	if err := a.Done(); err != nil {
		return nil, err
	}
	var data []byte
	for digits := range strings.FieldsSeq(text) {
		var err error
		if data, err = hex.AppendDecode(data, []byte(digits)); err != nil {
			return nil, errors.New("the text is not pairs of hexadecimal digits")
		}
	}
	return value.Bytes(data), nil
}
