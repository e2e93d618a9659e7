package jinja

import (
	"fmt"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

type arguments struct {
	positional  []expression
	keywords    []keyword
	rest, extra expression // after * and **; may be nil
}

type keyword struct {
	name  string
	value expression
}

func (a *arguments) evaluate(f *frame) (args value.Args, err error) {
	if args.Positional, err = evaluateAll(f, a.positional); err != nil {
		return args, err
	}
	if a.rest != nil {
		rest, err := a.rest.evaluate(f)
		if err != nil {
			return args, err
		}
		items, err := python.Iterate(rest)
		if err != nil {
			return args, err
		}
		args.Positional = append(args.Positional, items...)
		if err := f.allocate(elementSize * len(items)); err != nil {
			return args, err
		}
	}
	for _, k := range a.keywords {
		v, err := k.value.evaluate(f)
		if err != nil {
			return args, err
		}
		if err := addKeyword(&args, k.name, v); err != nil {
			return args, err
		}
	}
	if a.extra != nil {
		err = a.addExtra(f, &args)
	}
	return args, err
}

func (a *arguments) addExtra(f *frame, args *value.Args) error {
	extra, err := a.extra.evaluate(f)
	if err != nil {
		return err
	}
	d, ok := extra.(*value.Dict)
	if !ok {
		return python.WrongType("a dict after '**'", extra)
	}
	for key, v := range d.All() {
		name, ok := key.(string)
		if !ok {
			return python.WrongType("a text as the name of an argument", key)
		}
		if err := addKeyword(args, name, v); err != nil {
			return err
		}
	}
	return f.allocate(sizeOf(d))
}

func addKeyword(args *value.Args, name string, v any) error {
	if args.Keywords == nil {
		args.Keywords = &value.Dict{}
	}
	if args.Keywords.Has(name) {
		return fmt.Errorf("the argument '%s' is given twice", name)
	}
	args.Keywords.Set(name, v)
	return nil
}

// argumentsLength is [lengthOf] for all the arguments of a call.
func argumentsLength(args value.Args) int {
	length := 0
	for _, v := range args.Positional {
		length += lengthOf(v)
	}
	return length
}

type call struct {
	callee    expression
	arguments arguments
	line      int
}

// invocation is a call that is ready to be made.
type invocation struct {
	callable python.Callable
	args     value.Args
	receiver any    // what the callable is a member of, if anything
	name     string // and by which name
}

func (c *call) evaluate(f *frame) (any, error) { return unclassed(c.evaluateClassed(f)) }

func (c *call) evaluateClassed(f *frame) (any, class, error) {
	in, err := c.prepare(f)
	if err != nil {
		return nil, nil, err
	}
	result, err := in.run(f)
	return result, in.class(), err
}

func (c *call) prepare(f *frame) (in invocation, err error) {
	var callee, key any
	if m, ok := c.callee.(member); ok {
		in.receiver, key, callee, err = m.pick(f)
		in.name, _ = key.(string)
	} else {
		callee, err = c.callee.evaluate(f)
	}
	if err != nil {
		return in, err
	}
	if in.args, err = c.arguments.evaluate(f); err != nil {
		return in, err
	}
	f.line = c.line
	if m, ok := callee.(*keptMethod); ok {
		in.receiver, in.name = m.receiver, m.name
	}
	if callable, ok := callee.(python.Callable); ok {
		in.callable = callable
	} else if name, ok := saltName(in.receiver, key); ok {
		in.callable = saltFunction{f.render, name} // the table explains why it is missing
	} else if err := python.Defined(callee); err != nil {
		return in, err
	} else {
		return in, fmt.Errorf("a value of type '%s' cannot be called", value.TypeName(callee))
	}
	return in, f.meter.Step(callCost)
}

func (in *invocation) run(f *frame) (any, error) {
	result, err := in.callable.Call(f.ctx, in.args)
	if err != nil {
		return nil, err
	}
	switch callable := in.callable.(type) {
	case rangeFunction:
		return result, nil
	case saltFunction:
		if callable.isLookup() && len(in.args.Positional) <= 2 && !in.args.Keywords.Has("merge") {
			return result, nil // it is not a copy
		}
		return f.made(result, nil)
	case writer:
		return f.made(result, nil)
	}
	if _, isText := in.receiver.(string); isText || !isCheapMethod(in.name) {
		if err := f.meter.Step(argumentsLength(in.args) + orderingCost(in.name, in.receiver)); err != nil {
			return nil, err
		}
		result, err = f.derived(in.receiver, in.args, result)
		if isText && f.tracer.Follows(result) {
			result = in.traced(f, result)
		}
		return result, err
	}
	switch in.name {
	case "extend", "update":
		return result, f.keep(entrySize * (1 + argumentsLength(in.args)))
	case "get", "pop":
		return result, nil
	}
	return result, f.keep(entrySize)
}
