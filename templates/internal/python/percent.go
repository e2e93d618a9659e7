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
	for p.out.Err() == nil {
		literal, rest, found := strings.Cut(p.rest, "%")
		p.out.Write(literal)
		if !found {
			p.finish()
			break
		}
		p.rest = rest
		p.directive()
	}
	return p.out.Text()
}

type percent struct {
	cursor
	converter
	operand any
	unused  value.Tuple
	out     Builder // which keeps the first fault
}

func (p *percent) finish() {
	switch p.operand.(type) {
	case *value.Dict, *value.List, value.Bytes, Undefined:
		// Python takes whatever has subscripts for a mapping, which need not be used.
	default:
		if len(p.unused) > 0 {
			p.out.Fail(errors.New("not all arguments were converted during string formatting"))
		}
	}
}

func (p *percent) next() any {
	if len(p.unused) == 0 {
		p.out.Fail(errors.New("not enough arguments for the format string"))
		return nil
	}
	v := p.unused[0]
	p.unused = p.unused[1:]
	return v
}

// directive formats what follows a percent sign.
func (p *percent) directive() {
	if p.take("%") != "" {
		p.out.Write("%")
		return
	}
	if p.take("(") != "" {
		p.out.Fail(p.selectKey())
	}
	if s, v := p.spec(), p.next(); p.out.Err() == nil {
		p.out.Add(p.format(s, v))
	}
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

func (p *percent) spec() spec {
	s := p.flags()
	if s.width = p.size(); s.width < 0 {
		s.width, s.align, s.fill = -s.width, '<', ""
	}
	if p.take(".") != "" {
		s.precision = max(p.size(), 0)
	}
	p.take("hlL")
	if verb := p.take("sracdiuoxXeEfFgG"); verb != "" {
		s.verb = verb[0]
	} else {
		p.out.Fail(fmt.Errorf("a %% is followed by %q, which is no format", Prefix(p.rest, 1)))
	}
	return s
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
func (p *percent) size() int {
	if p.take("*") == "" {
		n, _ := p.number()
		return n
	}
	v := p.next()
	n, ok := index(v)
	if !ok {
		p.out.Fail(WrongType("an integer for *", v))
	}
	return n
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
