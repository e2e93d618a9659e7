package filters

import (
	"context"
	"math/big"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func (l *Library) jinjaTests() map[string]Test {
	equal, unequal := relation("other", python.Equal), relation("other", differs)
	less := relation("other", func(a, b any) (bool, error) { return python.Less(a, b, false) })
	atMost := relation("other", func(a, b any) (bool, error) { return python.Less(a, b, true) })
	greater := relation("other", func(a, b any) (bool, error) { return python.Less(b, a, false) })
	atLeast := relation("other", func(a, b any) (bool, error) { return python.Less(b, a, true) })
	return map[string]Test{
		"==": equal, "eq": equal, "equalto": equal,
		"!=": unequal, "ne": unequal,
		"<": less, "lt": less, "lessthan": less,
		"<=": atMost, "le": atMost,
		">": greater, "gt": greater, "greaterthan": greater,
		">=": atLeast, "ge": atLeast,

		"boolean":     kind(python.Is[bool]),
		"callable":    kind(func(v any) bool { return python.Is[python.Callable](v) || isUndefined(v) }),
		"defined":     kind(func(v any) bool { return !isUndefined(v) }),
		"divisibleby": relation("num", func(v, divisor any) (bool, error) { return leaves(v, divisor, 0) }),
		"escaped":     kind(func(any) bool { return false }), // only the engine knows which texts are Markup
		"even":        property(func(v any) (bool, error) { return leaves(v, 2, 0) }),
		"false":       kind(func(v any) bool { return v == false }),
		"filter":      property(func(v any) (bool, error) { return listed(l.filters, v) }),
		"float":       kind(python.Is[float64]),
		"in":          relation("seq", func(v, container any) (bool, error) { return python.Contains(container, v) }),
		"integer":     kind(func(v any) bool { return python.Is[int](v) || python.Is[*big.Int](v) }),
		"iterable":    property(isIterable),
		"lower":       spelling(python.IsLower),
		"mapping":     kind(python.Is[*value.Dict]),
		"none":        kind(func(v any) bool { return v == nil }),
		"number":      kind(value.IsNumber),
		"odd":         property(func(v any) (bool, error) { return leaves(v, 2, 1) }),
		"sameas":      relation("other", isSame),
		"sequence":    kind(isSequence),
		"string":      kind(python.Is[string]),
		"test":        property(func(v any) (bool, error) { return listed(l.tests, v) }),
		"true":        kind(func(v any) bool { return v == true }),
		"undefined":   kind(isUndefined),
		"upper":       spelling(python.IsUpper),
	}
}

// kind makes a test that takes no arguments and any value, even an undefined one.
func kind(holds func(any) bool) Test {
	return property(func(v any) (bool, error) { return holds(v), nil })
}

// property makes a test that takes no arguments.
func property(holds func(any) (bool, error)) Test {
	return func(_ context.Context, _ Env, v any, args value.Args) (bool, error) {
		if err := python.NoArguments(args); err != nil {
			return false, err
		}
		return holds(v)
	}
}

// spelling makes a test of how a value prints.
func spelling(holds func(string) bool) Test {
	return property(func(v any) (bool, error) {
		text, err := python.Str(v)
		return holds(text), err
	})
}

// relation makes a test that takes one argument.
func relation(parameter string, holds func(v, other any) (bool, error)) Test {
	return func(_ context.Context, _ Env, v any, args value.Args) (bool, error) {
		other, err := python.OneArgument(args, parameter)
		if err != nil {
			return false, err
		}
		return holds(v, other)
	}
}

func differs(a, b any) (bool, error) {
	equal, err := python.Equal(a, b)
	return !equal, err
}

func leaves(v, divisor any, remainder int) (bool, error) {
	left, err := python.Binary(python.Modulo, v, divisor)
	return err == nil && value.Equal(left, remainder), err
}

func listed[T any](table map[string]T, name any) (bool, error) {
	text, _ := name.(string)
	_, found := table[text]
	return found, python.CheckKey(name)
}

func isIterable(v any) (bool, error) {
	return isSequence(v) || python.Is[*value.Set](v) || python.Is[python.EmptyGenerator](v), python.Usable(v)
}

// isSequence asks for a length and subscripts, so a dict is one.
func isSequence(v any) bool {
	switch v := v.(type) {
	case string, value.Bytes, *value.List, value.Tuple, *value.Dict:
		return true
	case python.Undefined:
		return v.Lenient
	}
	return false
}

// isSame is Python's "is". Equal numbers or texts are the same, which Python leaves to chance.
func isSame(a, b any) (bool, error) {
	x, isTuple := a.(value.Tuple)
	if !isTuple {
		return !isUndefined(a) && a == b, nil
	}
	y, isTuple := b.(value.Tuple)
	return isTuple && len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0]), nil
}
