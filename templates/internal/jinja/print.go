package jinja

import (
	"html"
	"strconv"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

type printStatement struct {
	value expression
	line  int
	// endsLine and keyword are those of [engine.Print].
	endsLine, keyword bool
}

func (s *printStatement) execute(f *frame) error {
	if f.muted {
		return nil
	}
	if c, ok := s.value.(*call); ok {
		in, err := c.prepare(f)
		if err != nil {
			return err
		}
		return f.printCall(&in, s.endsLine)
	}
	v, c, err := evaluateClassed(f, s.value)
	if err != nil {
		return err
	}
	if python.Usable(v) == nil {
		f.line = s.line
	}
	return f.print(engine.Print{Value: shown(v, c), EndsLine: s.endsLine, Keyword: s.keyword}, f.escaping && !isMarkup(c))
}

func (f *frame) printCall(in *invocation, endsLine bool) error {
	if w, ok := in.callable.(writer); ok {
		return w.writeTo(f.out, in.args)
	}
	v, err := in.run(f)
	if err != nil {
		return err
	}
	return f.print(engine.Print{Value: shown(v, in.class()), EndsLine: endsLine}, f.escaping)
}

func (f *frame) print(p engine.Print, escape bool) error {
	v := p.Value
	text, err := f.text(v)
	if err != nil {
		return err
	}
	switch v.(type) {
	case *value.Dict, *value.List, value.Tuple:
		// The text above has shown that v is finite, and whether anything in it prints otherwise.
		if strings.Contains(text, `\`) || strings.Contains(text, python.Undefined{}.String()) {
			if v, err = forYAML(v); err != nil {
				return err
			}
			text = value.Str(v)
		}
	}
	f.request.Printed(v, text, f.out)
	if escape {
		text = html.EscapeString(text)
	}
	p.Text, p.At = text, f.position()
	f.tracer.Print(f.out, p)
	return f.write(text, false)
}

// text is Python's str.
func (f *frame) text(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case int:
		return strconv.Itoa(v), nil
	}
	text, err := python.Str(v)
	if err != nil {
		return "", err
	}
	if err := f.meter.Step(callCost + len(text)); err != nil {
		return "", err
	}
	return text, f.allocate(len(text))
}

// forYAML returns a copy of v that prints as in Salt, where a dict's texts that hold
// line ends or tabs take YAML's double quotes, so that they can be read back.
func forYAML(v any) (_ any, err error) {
	if d, ok := v.(*value.Dict); ok {
		printable := &value.Dict{}
		for key, item := range d.All() {
			if text, ok := item.(string); ok && strings.ContainsAny(text, "\n\r\t") {
				item, err = doubleQuoted(text)
			} else if err = python.Usable(item); err == nil {
				item, err = forYAML(item)
			}
			if err != nil {
				return nil, err
			}
			printable.Set(key, item)
		}
		return printable, nil
	}
	items, ok := value.Items(v)
	if list, isList := v.(*value.List); !ok || isList && list.View != "" {
		return v, nil
	}
	printable := make([]any, len(items))
	for i, item := range items {
		if printable[i], err = forYAML(item); err != nil {
			return nil, err
		}
	}
	if _, ok := v.(value.Tuple); ok {
		return value.Tuple(printable), nil
	}
	return value.NewList(printable...), nil
}

func doubleQuoted(text string) (verbatim, error) {
	// Only double quotes can hold a NUL, so one in front makes the writer choose them.
	quoted, err := value.FormatYAML("\x00"+text, value.YAMLStyle{Width: -1})
	return verbatim(`"` + strings.TrimPrefix(strings.TrimSuffix(quoted, "\n"), `"\0`)), err
}

// verbatim is a text that prints without further quotes.
type verbatim string

func (verbatim) TypeName() string { return "str" }
func (v verbatim) String() string { return string(v) }
