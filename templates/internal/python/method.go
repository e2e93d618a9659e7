package python

import (
	"context"
	"fmt"
	"math/big"

	"goproxy/value"
)

// Callable is an object that a template can call.
type Callable interface {
	value.Object
	Call(ctx context.Context, args value.Args) (any, error)
}

// Method returns a method of a built-in type, bound to v.
func Method(v any, name string) (Callable, bool) {
	switch receiver := v.(type) {
	case string:
		return bind(receiver, name, strMethod(name))
	case *value.Dict:
		return bind(receiver, name, dictMethod(name))
	case *value.List:
		if name == "sort" {
			return &sortMethod{boundMethod[*value.List]{receiver: receiver, name: name}}, true
		}
		return bind(receiver, name, listMethods()[name])
	case value.Tuple:
		return bind(receiver, name, tupleMethod(name))
	case *value.Set:
		return bind(receiver, name, setMethods()[name])
	case value.Bytes:
		return bind(receiver, name, bytesMethod(name))
	case bool, int, *big.Int:
		return bind(v, name, intMethods()[name])
	case float64:
		return bind(receiver, name, floatMethods()[name])
	}
	return nil, false
}

// method is a method of the type T. Each type finds its own in a table or a switch,
// which yields nil for an unknown name.
type method[T any] func(receiver T, args value.Args) (any, error)

// plain makes a method that takes no arguments.
func plain[T, R any](f func(T) R) method[T] {
	return func(receiver T, args value.Args) (any, error) {
		if err := NoArguments(args); err != nil {
			return nil, err
		}
		return f(receiver), nil
	}
}

// unary makes a method that takes one argument.
func unary[T any](f func(T, any) (any, error)) method[T] {
	return func(receiver T, args value.Args) (any, error) {
		argument, err := OneArgument(args, "value")
		if err != nil {
			return nil, err
		}
		return f(receiver, argument)
	}
}

type boundMethod[T any] struct {
	receiver T
	name     string
	method   method[T]
}

func bind[T any](receiver T, name string, m method[T]) (Callable, bool) {
	if m == nil {
		return nil, false
	}
	return &boundMethod[T]{receiver: receiver, name: name, method: m}, true
}

func (*boundMethod[T]) TypeName() string { return "builtin_function_or_method" }

func (m *boundMethod[T]) String() string {
	return fmt.Sprintf("<built-in method %s of %s object>", m.name, value.TypeName(m.receiver))
}

func (m *boundMethod[T]) Call(_ context.Context, args value.Args) (any, error) {
	result, err := m.method(m.receiver, args)
	if err != nil {
		return nil, fmt.Errorf("%s.%s(): %w", value.TypeName(m.receiver), m.name, err)
	}
	return result, nil
}
