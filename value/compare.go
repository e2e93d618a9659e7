package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// Equal reports whether a == b in Python.
func Equal(a, b any) bool {
	return new(Walk).equal(a, b, 0)
}

func (w *Walk) equal(a, b any, depth int) bool {
	w.Visit(depth)
	switch a := a.(type) {
	case bool, int, float64, *big.Int:
		order, ok := compareNumbers(a, b)
		return ok && order == 0 && !IsNaN(a) && !IsNaN(b)
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || w.equalItems(a.Items, b.Items, depth))
	case Tuple:
		b, ok := b.(Tuple)
		return ok && w.equalItems(a, b, depth)
	case *Dict:
		b, ok := b.(*Dict)
		return ok && (a == b || w.equalDicts(a, b, depth))
	case *Set:
		b, ok := b.(*Set)
		return ok && w.equalDicts(&a.members, &b.members, depth)
	}
	return a == b
}

func (w *Walk) equalItems(a, b []any, depth int) bool {
	return slices.EqualFunc(a, b, func(x, y any) bool { return w.equal(x, y, depth+1) })
}

func (w *Walk) equalDicts(a, b *Dict, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, mine := range a.All() {
		if theirs, ok := b.Lookup(key); !ok || !w.equal(mine, theirs, depth+1) {
			return false
		}
	}
	return true
}

// Compare orders a and b as Python's sort does, and fails where Python would:
// only numbers, texts, and sequences of one type have an order. NaN sorts first.
func Compare(a, b any) (int, error) {
	return new(Walk).compare(a, b, 0)
}

func (w *Walk) compare(a, b any, depth int) (int, error) {
	w.Visit(depth)
	if order, ok := compareNumbers(a, b); ok {
		return order, nil
	}
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return cmp.Compare(a, b), nil
		}
	case Bytes:
		if b, ok := b.(Bytes); ok {
			return cmp.Compare(a, b), nil
		}
	case *List:
		if b, ok := b.(*List); ok {
			return w.compareItems(a.Items, b.Items, depth)
		}
	case Tuple:
		if b, ok := b.(Tuple); ok {
			return w.compareItems(a, b, depth)
		}
	}
	return 0, fmt.Errorf("cannot order a value of type '%s' and one of type '%s'", TypeName(a), TypeName(b))
}

func (w *Walk) compareItems(a, b []any, depth int) (int, error) {
	for i := range min(len(a), len(b)) {
		if !w.equal(a[i], b[i], depth+1) {
			return w.compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

// compareNumbers orders two numbers exactly, and reports whether both are numbers.
func compareNumbers(a, b any) (int, bool) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	}
	if !IsNumber(a) || !IsNumber(b) {
		return 0, false
	}
	if IsNaN(a) || IsNaN(b) {
		return boolInt(IsNaN(b)) - boolInt(IsNaN(a)), true
	}
	return exact(a).Cmp(exact(b)), true
}

// IsNumber reports whether v is a bool, an integer or a float.
func IsNumber(v any) bool {
	switch v.(type) {
	case bool, int, float64, *big.Int:
		return true
	}
	return false
}

// IsNaN reports whether v is a float that is not a number.
func IsNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

// exact widens a number without rounding it.
func exact(number any) *big.Float {
	wide := new(big.Float)
	switch n := number.(type) {
	case bool:
		wide.SetInt64(int64(boolInt(n)))
	case int:
		wide.SetInt64(int64(n))
	case float64:
		wide.SetFloat64(n)
	case *big.Int:
		wide.SetInt(n)
	}
	return wide
}
