package python

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"goproxy/value"
)

// Percent returns format % operand.
func Percent(format string, operand any) (string, error) {
	p := percent{cursor: cursor{format}, operand: operand}
	var isTuple bool
	if p.unused, isTuple = operand.(value.Tuple); !isTuple {
		p.unused = value.Tuple{operand}
	}
	var out Builder
	for out.Err() == nil {
		literal, rest, found := strings.Cut(p.rest, "%")
		out.Write(literal)
		if !found {
			return p.finish(&out)
		}
		p.rest = rest
		text, err := p.directive()
		if err != nil {
			return "", err
		}
		out.Write(text)
	}
	return out.Text()
}

type percent struct {
	cursor
	converter
	operand any
	unused  value.Tuple
}

func (p *percent) finish(out *Builder) (string, error) {
	switch p.operand.(type) {
	case *value.Dict, *value.List, value.Bytes, Undefined:
		// Python takes whatever has subscripts for a mapping, which need not be used.
	default:
		if len(p.unused) > 0 {
			return "", errors.New("not all arguments were converted during string formatting")
		}
	}
	return out.Text()
}

func (p *percent) next() (any, error) {
	if len(p.unused) == 0 {
		return nil, errors.New("not enough arguments for the format string")
	}
	v := p.unused[0]
	p.unused = p.unused[1:]
	return v, nil
}

// directive formats what follows a percent sign.
func (p *percent) directive() (string, error) {
	if p.take("%") != "" {
		return "%", nil
	}
	if p.take("(") != "" {
		if err := p.selectKey(); err != nil {
			return "", err
		}
	}
	s, err := p.spec()
	if err != nil {
		return "", err
	}
	v, err := p.next()
	if err != nil {
		return "", err
	}
	return p.format(s, v)
}

// selectKey reads a key, in which brackets may nest, and makes its value the next argument.
func (p *percent) selectKey() error {
	d, ok := p.operand.(*value.Dict)
	if !ok {
		return WrongType("a mapping for %(name)s", p.operand)
	}
	end := closing(p.rest, '(', ')')
	if end < 0 {
		return errors.New("a format key has no closing )")
	}
	v, ok := d.Lookup(p.rest[:end])
	if !ok {
		return missingKey(p.rest[:end])
	}
	p.rest, p.unused = p.rest[end+1:], value.Tuple{v}
	return nil
}

// closing finds the bracket that closes one which stood just before text, or returns -1.
func closing(text string, opener, closer byte) int {
	depth := 1
	for i := range len(text) {
		switch text[i] {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (p *percent) spec() (s spec, err error) {
	s = p.flags()
	if s.width, err = p.size(); err != nil {
		return s, err
	}
	if s.width < 0 {
		s.width, s.align, s.fill = -s.width, '<', ""
	}
	if p.take(".") != "" {
		if s.precision, err = p.size(); err != nil {
			return s, err
		}
		s.precision = max(s.precision, 0)
	}
	p.take("hlL")
	verb := p.take("sracdiuoxXeEfFgG")
	if verb == "" {
		return s, fmt.Errorf("a %% is followed by %q, which is no format", Prefix(p.rest, 1))
	}
	s.verb = verb[0]
	return s, nil
}

func (p *percent) flags() spec {
	rest := strings.TrimLeft(p.rest, "-+ #0")
	flags := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	s := spec{precision: -1, align: '>', alternate: strings.Contains(flags, "#")}
	if strings.Contains(flags, "-") {
		s.align = '<'
	} else if strings.Contains(flags, "0") {
		s.align, s.fill = '=', "0"
	}
	if strings.Contains(flags, "+") {
		s.sign = "+"
	} else if strings.Contains(flags, " ") {
		s.sign = " "
	}
	return s
}

// size reads a width or a precision: digits, or a star that takes an argument.
func (p *percent) size() (int, error) {
	if p.take("*") == "" {
		n, _ := p.number()
		return n, nil
	}
	v, err := p.next()
	if err != nil {
		return 0, err
	}
	n, ok := index(v)
	if !ok {
		return 0, WrongType("an integer for *", v)
	}
	return n, nil
}

func (p *percent) format(s spec, v any) (text string, err error) {
	switch {
	case s.verbIn("sra"):
		text, err = p.convert(v, string(s.verb))
	case s.verb == 'c':
		s.precision = -1
		if text, _ = v.(string); utf8.RuneCountInString(text) != 1 {
			text, err = character(v)
		}
	default:
		return percentNumber(s, v)
	}
	if err != nil {
		return "", err
	}
	s.fill = ""
	return s.text(text)
}

func percentNumber(s spec, v any) (text string, err error) {
	if !value.IsNumber(v) {
		return "", WrongType("a number for %"+string(s.verb), v)
	}
	if s.verbIn("eEfFgG") {
		return s.float(v)
	}
	if s.verbIn("diu") {
		if v, err = Int(v); err != nil {
			return "", err
		}
	}
	n, ok := BigInt(v)
	if !ok {
		return "", WrongType("an integer for %"+string(s.verb), v)
	}
	return s.integer(n)
}
