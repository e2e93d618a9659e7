package custom

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// hooks returns what rewritten code calls. See rewrite.go.
func hooks() starlark.StringDict {
	all := starlark.StringDict{}
	for name, run := range map[string]func(*call, starlark.Tuple) (starlark.Value, error){
		binaryHook: binary, operandHook: operand, calleeHook: callee, keyHook: key, copiedHook: copied,
		jobHook: func(c *call, args starlark.Tuple) (starlark.Value, error) {
			return c.variable(string(args[0].(starlark.String)))
		},
	} {
		all[name] = starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			return run(callOf(thread), args)
		})
	}
	return all
}

func operation(args starlark.Tuple) (op syntax.Token, x, y starlark.Value) {
	number, _ := starlark.AsInt32(args[0])
	return syntax.Token(number), args[1], args[2] //nolint:gosec // it was a token
}

func binary(c *call, args starlark.Tuple) (starlark.Value, error) { return c.evaluate(operation(args)) }

// evaluate pays for x op y, and works it out.
func (b *budget) evaluate(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	if err := b.operate(op, x, y); err != nil {
		return nil, err
	}
	switch op {
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		holds, err := starlark.CompareDepth(op, x, y, MaxDepth)
		return starlark.Bool(holds), err
	}
	return starlark.Binary(op, x, y)
}

func operand(c *call, args starlark.Tuple) (starlark.Value, error) {
	op, x, y := operation(args)
	if _, inPlace := x.(*starlark.List); !inPlace || op != syntax.PLUS {
		return y, c.operate(op, x, y)
	}
	if footprint(x) > MaxValue {
		return nil, tooLarge()
	}
	return y, c.copy(elementSize, starlark.Tuple{y})
}

func callee(c *call, args starlark.Tuple) (starlark.Value, error) {
	builtin, ok := args[0].(*starlark.Builtin)
	if !ok {
		if c.thread.CallStackDepth() > MaxDepth {
			return nil, errRecursion()
		}
		return args[0], nil
	}
	return starlark.NewBuiltin(builtin.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if err := c.invoke(builtin, args, kwargs); err != nil {
			return nil, err
		}
		return builtin.CallInternal(thread, args, kwargs)
	}), nil
}

func key(c *call, args starlark.Tuple) (starlark.Value, error) {
	_, err := c.measure(args[0])
	return args[0], err
}

func copied(c *call, args starlark.Tuple) (starlark.Value, error) {
	return args[0], c.allocate(max(footprint(args[0]), elementSize*length(args[0])))
}
