package jinja

import (
	"fmt"
	"html"
	"slices"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// class is a Python type that a value does not carry itself: Markup is held as a text, and a
// range as a tuple. It travels beside the value through expressions and variables, and no
// further, so that filters, functions and pillar meet only plain data. Most values have none.
type class interface {
	// repr returns what stands for v when a list that holds it is printed.
	repr(v any) any
}

// shown returns what stands for v when it is printed.
func shown(v any, c class) any {
	if c == nil || isMarkup(c) {
		return v
	}
	return c.repr(v)
}

// markup is the class of a text that is safe in HTML. Other texts are escaped when they join it.
type markup struct{}

func (markup) repr(v any) any { return verbatim("Markup(" + value.Repr(v) + ")") }

func isMarkup(c class) bool { return c == markup{} }

// escaped returns v, of class c, as it joins a text of Markup.
func escaped(v any, c class) any {
	if text, ok := v.(string); ok && !isMarkup(c) {
		return html.EscapeString(text)
	}
	return v
}

// markupOperands prepares the operands of an operator, one of which is Markup.
func markupOperands(op python.Operator, a any, aClass class, b any, bClass class) (any, any, class) {
	if op == python.Modulo && !isMarkup(aClass) {
		return a, b, nil
	}
	if items, ok := b.(value.Tuple); ok {
		return a, escapedItems(items), markup{}
	}
	return escaped(a, aClass), escaped(b, bClass), markup{}
}

func escapedItems(items []any) value.Tuple {
	return value.Map(items, func(item any) any { return escaped(item, nil) })
}

// bounds is the class of a range.
type bounds struct{ start, stop, step int }

func (b bounds) repr(any) any {
	if b.step == 1 {
		return verbatim(fmt.Sprintf("range(%d, %d)", b.start, b.stop))
	}
	return verbatim(fmt.Sprintf("range(%d, %d, %d)", b.start, b.stop, b.step))
}

// itemClasses is the class of a list that was made of items with classes.
type itemClasses []class

func (classes itemClasses) repr(v any) any {
	items, _ := value.Items(v)
	items = slices.Clone(items)
	for i, c := range classes[:min(len(classes), len(items))] {
		if c != nil {
			items[i] = c.repr(items[i])
		}
	}
	return value.NewList(items...)
}

// makesMarkup reports whether a filter's result is Markup, whatever its input.
func (f *frame) makesMarkup(filter any) bool {
	switch filter {
	case "safe", "e", "escape", "forceescape", "json", "yaml", "xml", "python":
		return true
	case "xmlattr", "urlize":
		return f.escaping
	}
	return false
}

// classOf returns the class of the result that the filter has made from an input of class in.
func (c *filterCall) classOf(f *frame, in class, args value.Args, result any) class {
	switch result := result.(type) {
	case string:
		if f.makesMarkup(c.name) || isMarkup(in) && keepsMarkup(c.name) {
			return markup{}
		}
	case *value.List:
		if classes, ok := in.(itemClasses); ok && c.name == "list" {
			return classes
		}
		if c.name == "map" && len(args.Positional) > 0 && f.makesMarkup(args.Positional[0]) {
			return slices.Repeat(itemClasses{markup{}}, len(result.Items))
		}
	}
	return nil
}

func keepsMarkup(filter string) bool {
	switch filter {
	case "capitalize", "center", "d", "default", "format", "indent", "last", "lower", "reverse", "string", "trim", "truncate", "upper":
		return true
	}
	return false
}
