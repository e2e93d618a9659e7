package python

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/value"
)

// codec is UTF-8, or an encoding of one byte for each character up to highest.
type codec struct {
	name    string
	highest rune
	errors  string // Python's name for what to do about faults
}

func readCodec(args value.Args) (codec, error) {
	a := Read(args)
	c := codec{name: a.TextOr("encoding", "utf-8"), errors: a.TextOr("errors", "strict")}
	switch strings.ReplaceAll(strings.ToLower(c.name), "_", "-") {
	case "utf-8", "utf8":
		c.highest = unicode.MaxRune
	case "ascii", "us-ascii":
		c.highest = unicode.MaxASCII
	case "latin-1", "latin1", "iso-8859-1", "iso8859-1":
		c.highest = unicode.MaxLatin1
	default:
		a.fail(fmt.Errorf("the encoding '%s' is not supported; utf-8, ascii and latin-1 are", c.name))
	}
	return c, a.Done()
}

// substitute returns what stands for a character or byte that the codec cannot take.
func (c codec) substitute(r rune, replacement string) (string, error) {
	switch c.errors {
	case "ignore":
		return "", nil
	case "replace":
		return replacement, nil
	case "backslashreplace":
		return value.EscapeRune(r), nil
	case "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r), nil
	}
	return "", fmt.Errorf("%#x does not fit the encoding '%s'", r, c.name)
}

func strEncode(text string, args value.Args) (any, error) {
	c, err := readCodec(args)
	if err != nil || c.highest == unicode.MaxRune {
		return value.Bytes(text), err
	}
	data, err := c.encode(text)
	return value.Bytes(data), err
}

func (c codec) encode(text string) (string, error) {
	var data []byte
	for _, r := range text {
		if r <= c.highest {
			data = append(data, byte(r&0xff))
			continue
		}
		substitute, err := c.substitute(r, "?")
		if err != nil {
			return "", err
		}
		data = append(data, substitute...)
		if err := value.CheckText(len(data)); err != nil {
			return "", err
		}
	}
	return string(data), nil
}

func bytesDecode(data value.Bytes, args value.Args) (any, error) {
	c, err := readCodec(args)
	if err != nil {
		return nil, err
	}
	var out Builder
	for data != "" && out.Err() == nil {
		r, size := rune(data[0]), 1
		valid := r <= c.highest
		if c.highest == unicode.MaxRune {
			r, size = utf8.DecodeRuneInString(string(data))
			valid = r != utf8.RuneError || size > 1
		}
		if valid {
			out.Write(string(r))
		} else {
			out.Add(c.substitute(rune(data[0]), string(utf8.RuneError)))
		}
		data = data[size:]
	}
	return out.Text()
}
