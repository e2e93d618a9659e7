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

func (s *printStatement) execute(f *frame) {
	if f.muted {
		return
	}
	if c, ok := s.value.(*call); ok {
		in := c.prepare(f)
		f.printCall(&in, s.endsLine)
		return
	}
	v, c := s.value.evaluate(f)
	if python.Usable(v) == nil {
		f.line = s.line
	}
	f.print(engine.Print{Value: shown(v, c), EndsLine: s.endsLine, Keyword: s.keyword}, f.escaping && !isMarkup(c))
}

func (f *frame) printCall(in *invocation, endsLine bool) {
	if w, ok := in.callable.(writer); ok {
		w.writeTo(f.out, in.args)
	} else {
		f.print(engine.Print{Value: shown(in.run(f), in.class()), EndsLine: endsLine}, f.escaping)
	}
}

func (f *frame) print(p engine.Print, escape bool) {
	v, text := p.Value, f.text(p.Value)
	switch v.(type) {
	case *value.Dict, *value.List, value.Tuple:
		// The text above has shown that v is finite, and whether anything in it prints otherwise.
		if strings.Contains(text, `\`) || strings.Contains(text, python.Undefined{}.String()) {
			v = forYAML(v)
			text = value.Str(v)
		}
	}
	f.request.Printed(v, text, f.out)
	if escape {
		text = html.EscapeString(text)
	}
	p.Text, p.At = text, f.position()
	f.tracer.Print(f.out, p)
	f.write(text, false)
}

// text is Python's str.
func (f *frame) text(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	}
	text := must(python.Str(v))
	f.spend(callCost + len(text))
	f.allocate(len(text))
	return text
}

// forYAML returns a copy of v that prints as in Salt, where a dict's texts that hold
// line ends or tabs take YAML's double quotes, so that they can be read back.
func forYAML(v any) any {
	if d, ok := v.(*value.Dict); ok {
		printable := &value.Dict{}
		for key, item := range d.All() {
			check(python.Usable(item))
			if text, ok := item.(string); ok && strings.ContainsAny(text, "\n\r\t") {
				item = verbatim(must(value.QuoteYAML(text, false)))
			}
			printable.Set(key, forYAML(item))
		}
		return printable
	}
	if list, isList := v.(*value.List); isList && list.View == "" || python.Is[value.Tuple](v) {
		return python.MapShallow(v, forYAML)
	}
	return v
}

// verbatim is a text that prints without further quotes.
type verbatim string

func (verbatim) TypeName() string { return "str" }
func (v verbatim) String() string { return string(v) }
