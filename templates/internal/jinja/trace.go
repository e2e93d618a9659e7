package jinja

import (
	"slices"
	"strconv"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// This file tells the render's [engine.Tracer] how each text was made.

// linesLiteral is a string in a template that has a line break.
type linesLiteral struct {
	text  string
	value any // the text again
}

func textLiteral(text string) expression {
	if value.HasLineBreak(text) {
		return &linesLiteral{text, text}
	}
	return constant{text}
}

func (l *linesLiteral) evaluate(f *frame) (any, class) {
	f.tracer.Literal(l.text)
	return l.value, nil
}

// atTrimmedLineEnd reports whether the source line ends after the last token, but for
// the ends of blocks, and whitespace control has taken its line break away.
func (p *parser) atTrimmedLineEnd() bool {
	line := p.tokens[p.pos-1].line
	rest := p.tokens[p.pos:]
	for len(rest) > 3 && rest[0].line == line && rest[0].kind == tagStart && (rest[1].is("endif") || rest[1].is("endfor")) {
		rest = rest[3:]
	}
	return rest[0].line > line
}

// isOptionalKeyword recognises 'vrf ' ~ name if name, and its like.
func isOptionalKeyword(e expression) bool {
	c, ok := e.(*conditional)
	if !ok {
		return false
	}
	first := c.then
	if parts, ok := first.(concatenation); ok {
		first = parts[0]
	}
	literal, ok := first.(constant)
	return ok && value.Truth(literal.value)
}

// derivedBy traces the result of something that has a subject and arguments.
func (f *frame) derivedBy(result, subject any, args value.Args, apply func(subject any, args value.Args) (any, error)) any {
	return f.tracer.Derived(result, engine.Operation{
		Operands: []any{subject, value.Tuple(args.Positional), args.Keywords}, At: f.position(),
		Apply: func(twins []any) (any, error) {
			positional, _ := value.Items(twins[1])
			keywords, _ := twins[2].(*value.Dict)
			return apply(twins[0], value.Args{Positional: slices.Clone(positional), Keywords: keywords.Copy()})
		},
	})
}

func (c *filterCall) traced(f *frame, result, v any, args value.Args) any {
	_, fromText := v.(string)
	_, toText := result.(string)
	switch {
	case c.apply == nil || c.format != noFormat || c.cheap:
		return result
	case c.name == "int" || c.name == "float": // 010|int is meant as a number, and 65000:10|int is not
		if !f.tracer.Misreads() {
			return result
		}
		result = value.Distinct(result)
	case !toText && !fromText && (c.name != "map" || len(args.Positional) == 0): // it only picks from a collection
		return result
	case !f.tracer.Follows(result):
		return result
	}
	env := f.env
	env.FirstOnly = c.firstOnly
	return f.derivedBy(result, v, args, func(v any, args value.Args) (any, error) { return c.apply(f.ctx, env, v, args) })
}

// traced is for the method of a text.
func (in *invocation) traced(f *frame, result any) any {
	name, args := in.name, in.args
	if name == "format" || name == "format_map" {
		args.Positional, _ = value.Items(namedIn(in.receiver, result, value.Tuple(args.Positional)))
		args.Keywords, _ = namedIn(in.receiver, result, args.Keywords).(*value.Dict)
	}
	return f.derivedBy(result, in.receiver, args, func(text any, args value.Args) (any, error) {
		member, _ := python.Member(text, name)
		method, ok := member.(python.Callable)
		if !ok {
			return nil, python.WrongType("a method", member)
		}
		return method.Call(f.ctx, args)
	})
}

func (a *arithmetic) traced(f *frame, result string, left, right any) any {
	if a.operator == python.Add {
		return f.joined(result, []any{left, right}, []string{value.Str(left), value.Str(right)})
	}
	return f.tracer.Derived(result, engine.Operation{
		Operands: []any{left, namedIn(left, result, right)}, At: f.position(),
		Apply: func(twins []any) (any, error) { return python.Binary(a.operator, twins[0], twins[1]) },
	})
}

// namedIn returns a format's arguments without the keys that it does not name, so that
// tracing costs no more for a format that is given the whole pillar.
func namedIn(format, result, args any) any {
	if strings.Contains(value.Str(result), "{") { // it may have printed a dict
		return args
	}
	var names []any
	for _, separators := range []string{"()", "[]", "{}[].:!"} {
		for name := range strings.FieldsFuncSeq(value.Str(format), func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if n, err := strconv.Atoi(name); err == nil {
				names = append(names, n)
			}
			names = append(names, name)
		}
	}
	return withKeys(args, names, 0)
}

func withKeys(v any, keys []any, depth int) any {
	const deepest = 4 // a dict may contain itself
	items, isTuple := v.(value.Tuple)
	d, isDict := v.(*value.Dict)
	switch {
	case depth > deepest:
	case isTuple:
		return value.Tuple(value.Map(items, func(item any) any { return withKeys(item, keys, depth+1) }))
	case isDict:
		kept := &value.Dict{}
		for _, key := range keys {
			if item, found := d.Lookup(key); found && !kept.Has(key) {
				kept.Set(key, withKeys(item, keys, depth+1))
			}
		}
		return kept
	}
	return v
}

func (f *frame) joined(result string, values []any, texts []string) any {
	var few [8]engine.Print
	parts := few[:0]
	for i, v := range values {
		parts = append(parts, engine.Print{Value: v, Text: texts[i], At: f.position()})
	}
	return f.tracer.Joined(result, parts)
}

func (f *frame) sliced(result, text any, limits []any) any {
	return f.tracer.Derived(result, engine.Operation{
		Operands: []any{text}, At: f.position(),
		Apply: func(twins []any) (any, error) { return python.Slice(twins[0], limits[0], limits[1], limits[2]) },
	})
}
