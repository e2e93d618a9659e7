package jinja

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// global returns what a name means when no variable has it.
func (f *frame) global(name string) (any, bool) {
	var run func(value.Args) (any, error)
	switch name {
	case "salt":
		return saltFunctions{f.render}, true
	case "__salt__":
		return saltFunctions{f.render}, f.syntax.InStack
	case "ifelse":
		return saltFunction{render: f.render, name: "match.ifelse"}, true
	case "self":
		return self{f.render, f.family}, true
	case "super":
		if f.block == nil {
			return nil, false
		}
		return f.block.Attribute(name)
	case "range":
		return rangeFunction{f.render}, true
	case "dict":
		run = newDict
	case "odict":
		run = newOrderedDict
	case "proxy":
		return &value.Dict{}, true // Salt's table of proxy functions, of which there are none
	case "namespace":
		run = newNamespace
	case "cycler":
		run = newCycler
	case "joiner":
		run = newJoiner
	case "lipsum":
		run = lipsum
	case "raise":
		run = raise
	case "show_full_context":
		run = func(args value.Args) (any, error) { return f.fullContext(), python.NoArguments(args) }
	default:
		return nil, false
	}
	return &function{name, run}, true
}

// function is a callable that is written in Go.
type function struct {
	name string
	run  func(value.Args) (any, error)
}

func (*function) TypeName() string  { return "function" }
func (fn *function) String() string { return "<function " + fn.name + ">" }

// Call implements [python.Callable].
func (fn *function) Call(_ context.Context, args value.Args) (any, error) {
	result, err := fn.run(args)
	if _, own := errors.AsType[raised](err); err == nil || own || errors.Is(err, python.ErrUndefined) {
		return result, err
	}
	return nil, fmt.Errorf("%s(): %w", fn.name, err)
}

// raised is a template's own error.
type raised string

func (r raised) Error() string { return string(r) }

func raise(args value.Args) (any, error) {
	v, err := python.OneArgument(args, "msg")
	message, strErr := python.Str(v)
	return nil, cmp.Or(err, strErr, error(raised(message)))
}

// someValues fails unless a call has arguments, and only positional ones.
func someValues(args value.Args) error {
	if len(args.Positional) == 0 || args.Keywords.Len() > 0 {
		return errors.New("expected one or more values, without names")
	}
	return nil
}

func newDict(args value.Args) (any, error) {
	d := &value.Dict{}
	return d, python.Update(d, args)
}

func newOrderedDict(args value.Args) (any, error) {
	d := &value.Dict{}
	value.MarkOrdered(d) // while it is empty, so that the dicts in it stay as they are
	return d, python.Update(d, args)
}

// namespace carries assignments out of a scope.
type namespace struct {
	attributes value.Dict
}

func newNamespace(args value.Args) (any, error) {
	n := &namespace{}
	return n, python.Update(&n.attributes, args)
}

func (*namespace) TypeName() string     { return "Namespace" }
func (n *namespace) contents(c *census) { c.add(&n.attributes) }

// String abbreviates collections and objects, through which namespaces can nest without end.
func (n *namespace) String() string {
	shown := &value.Dict{}
	for name, v := range n.attributes.All() {
		switch v.(type) {
		case *value.List, value.Tuple, *value.Dict, *value.Set, value.Object:
			v = verbatim("...")
		}
		if _, ok := name.(string); ok {
			shown.Set(name, v)
		}
	}
	return "<Namespace " + value.Repr(shown) + ">"
}

// Attribute implements [python.Attributes].
func (n *namespace) Attribute(name string) (any, bool) { return n.attributes.Lookup(name) }

type cycler struct {
	items value.Tuple
	pos   int
}

func newCycler(args value.Args) (any, error) {
	return &cycler{items: args.Positional}, someValues(args)
}

func (*cycler) TypeName() string      { return "Cycler" }
func (*cycler) String() string        { return "<Cycler>" }
func (cy *cycler) contents(c *census) { c.add(cy.items) }

// Attribute implements [python.Attributes].
func (cy *cycler) Attribute(name string) (any, bool) {
	switch name {
	case "items":
		return cy.items, true
	case "pos":
		return cy.pos, true
	case "current":
		return cy.items[cy.pos], true
	case "next":
		return &function{name, cy.next}, true
	case "reset":
		return &function{name, cy.reset}, true
	}
	return nil, false
}

func (cy *cycler) next(args value.Args) (any, error) {
	current := cy.items[cy.pos]
	cy.pos = (cy.pos + 1) % len(cy.items)
	return current, python.NoArguments(args)
}

func (cy *cycler) reset(args value.Args) (any, error) {
	cy.pos = 0
	return nil, python.NoArguments(args)
}

// joiner gives nothing when it is first called, and then its separator.
type joiner struct {
	next, separator any
}

func newJoiner(args value.Args) (any, error) {
	read := python.Read(args)
	j := &joiner{next: "", separator: read.ValueOr("sep", ", ")}
	return j, read.Done()
}

func (*joiner) TypeName() string     { return "Joiner" }
func (*joiner) String() string       { return "<Joiner>" }
func (j *joiner) contents(c *census) { c.add(j.separator) }

// Call implements [python.Callable].
func (j *joiner) Call(_ context.Context, args value.Args) (any, error) {
	current := j.next
	j.next = j.separator
	return current, python.NoArguments(args)
}

const loremWords = `lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et
	dolore magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris nisi aliquip ex ea commodo consequat`

// lipsum makes filler text. Unlike Jinja's it is the same each time, so that a config does not drift.
func lipsum(args value.Args) (any, error) {
	read := python.Read(args)
	count, markup := read.IntOr("n", 5), read.BoolOr("html", true)
	shortest, longest := read.IntOr("min", 20), read.IntOr("max", 100)
	if err := read.Done(); err != nil {
		return nil, err
	}
	if shortest < 1 || shortest >= longest {
		return nil, errors.New("min must be positive, and less than max")
	}
	if err := value.CheckItems(min(count, value.MaxNodes+1) * min(longest, value.MaxNodes+1)); count > 0 && err != nil {
		return nil, err
	}
	random, vocabulary := rand.New(rand.NewPCG(0, 0)), strings.Fields(loremWords)
	paragraphs := make([]string, max(count, 0))
	for i := range paragraphs {
		words := make([]string, shortest+random.IntN(longest-shortest))
		for j := range words {
			words[j] = vocabulary[random.IntN(len(vocabulary))]
		}
		paragraphs[i] = python.Capitalize(strings.Join(words, " ")) + "."
	}
	if markup && count > 0 {
		return "<p>" + strings.Join(paragraphs, "</p>\n<p>") + "</p>", nil
	}
	return strings.Join(paragraphs, "\n\n"), nil
}
