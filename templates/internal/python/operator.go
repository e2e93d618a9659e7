package python

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"goproxy/value"
)

// Operator is a binary arithmetic operator.
type Operator int

// The operators + - * / // % and **.
const (
	Add Operator = iota
	Subtract
	Multiply
	Divide
	FloorDivide
	Modulo
	Power
)

// String returns the operator as it is written.
func (op Operator) String() string {
	return [...]string{"+", "-", "*", "/", "//", "%", "**"}[op]
}

// Binary returns a op b.
func Binary(op Operator, a, b any) (any, error) {
	if value.IsNumber(a) && value.IsNumber(b) {
		return arithmetic(op, a, b)
	}
	a, b = Listed(a), Listed(b)
	switch op {
	case Add:
		return concatenate(a, b)
	case Subtract:
		return subtractSets(a, b)
	case Multiply:
		return repeat(a, b)
	case Modulo:
		if format, ok := a.(string); ok {
			return Percent(format, b)
		}
	default:
	}
	return nil, unsupported(op, a, b)
}

func unsupported(op Operator, a, b any) error {
	if err := Defined(a, b); err != nil {
		return err
	}
	return fmt.Errorf("unsupported operand types for %s: '%s' and '%s'", op, value.TypeName(a), value.TypeName(b))
}

// Negative returns -v.
func Negative(v any) (any, error) {
	if f, ok := v.(float64); ok {
		return -f, nil
	}
	if !value.IsNumber(v) {
		return nil, WrongType("a number", v)
	}
	return arithmetic(Subtract, 0, v)
}

// Positive returns +v.
func Positive(v any) (any, error) {
	if n, ok := smallInt(v); ok {
		return n, nil
	}
	if !value.IsNumber(v) {
		return nil, WrongType("a number", v)
	}
	return v, nil
}

// Abs returns the absolute value of v.
func Abs(v any) (any, error) {
	if f, ok := v.(float64); ok {
		return math.Abs(f), nil
	}
	n, ok := BigInt(v)
	if !ok {
		return nil, WrongType("a number", v)
	}
	return value.Int(new(big.Int).Abs(n)), nil
}

func concatenate(a, b any) (any, error) {
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return concatenateTexts(x, y)
		}
	case value.Bytes:
		if y, ok := b.(value.Bytes); ok {
			return concatenateTexts(x, y)
		}
	case *value.List:
		if y, ok := b.(*value.List); ok {
			return concatenateItems(a, x.Items, y.Items)
		}
	case value.Tuple:
		if y, ok := b.(value.Tuple); ok {
			return concatenateItems(a, x, y)
		}
	}
	return nil, unsupported(Add, a, b)
}

func concatenateTexts[T ~string](a, b T) (any, error) {
	if err := value.CheckText(len(a) + len(b)); err != nil {
		return nil, err
	}
	return a + b, nil
}

func concatenateItems(model any, a, b []any) (any, error) {
	if err := value.CheckItems(len(a) + len(b)); err != nil {
		return nil, err
	}
	return sequenceLike(model, slices.Concat(a, b)), nil
}

// sequenceLike makes a tuple if model is one, and otherwise a list.
func sequenceLike(model any, items []any) any {
	if _, ok := model.(value.Tuple); ok {
		return value.Tuple(items)
	}
	return value.NewList(items...)
}

func repeat(a, b any) (any, error) {
	sequence, times := a, b
	if value.IsNumber(a) {
		sequence, times = b, a
	}
	count, ok := index(times)
	if !ok {
		return nil, unsupported(Multiply, a, b)
	}
	switch s := sequence.(type) {
	case string:
		return Repeat(s, count)
	case value.Bytes:
		text, err := Repeat(string(s), count)
		return value.Bytes(text), err
	}
	items, ok := value.Items(sequence)
	if !ok {
		return nil, unsupported(Multiply, a, b)
	}
	if err := value.CheckItems(product(len(items), count)); err != nil {
		return nil, err
	}
	return sequenceLike(sequence, slices.Repeat(items, max(count, 0))), nil
}

// subtractSets takes two sets, or a view of a dict's keys or items and anything iterable.
func subtractSets(a, b any) (any, error) {
	if allowed := Is[*value.Set](a) && Is[*value.Set](b) || isSetView(a) || isSetView(b); !allowed {
		return nil, unsupported(Subtract, a, b)
	}
	x, xErr := SetOf(a)
	y, yErr := SetOf(b)
	return difference(x, y), cmp.Or(xErr, yErr)
}

func isSetView(v any) bool {
	list, ok := v.(*value.List)
	return ok && (list.View == "dict_keys" || list.View == "dict_items")
}
