package python

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// Truth reports whether Python takes v for true.
func Truth(v any) (bool, error) {
	if u, ok := v.(Undefined); ok {
		return false, u.strictErr()
	}
	return value.Truth(v), nil
}

// Str returns v as it prints.
func Str(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case Undefined:
		return "", v.strictErr()
	case *big.Int:
		if err := checkBits(v.BitLen()); err != nil {
			return "", err
		}
	}
	return value.Str(v), nil
}

// Equal reports whether a == b.
func Equal(a, b any) (bool, error) {
	_, aUndefined := a.(Undefined)
	_, bUndefined := b.(Undefined)
	if aUndefined || bUndefined {
		return aUndefined && bUndefined, Usable(a, b)
	}
	return value.Equal(a, b), nil
}

// Less reports whether a < b, or a <= b. Among sets, less means a subset.
func Less(a, b any, orEqual bool) (bool, error) {
	if x, ok := a.(*value.Set); ok {
		if y, ok := b.(*value.Set); ok {
			return isSubset(x, y) && (orEqual || x.Len() < y.Len()), nil
		}
	}
	order, err := Compare(a, b)
	if err != nil || value.IsNaN(a) || value.IsNaN(b) {
		return false, err
	}
	return order < 0 || orEqual && order == 0, nil
}

// Compare orders a and b for sorting.
func Compare(a, b any) (int, error) {
	if err := Defined(a, b); err != nil {
		return 0, err
	}
	if x, ok := a.(value.Tuple); ok {
		if y, ok := b.(value.Tuple); ok {
			return compareTuples(x, y)
		}
	}
	return value.Compare(a, b)
}

// compareTuples minds undefined elements, which a sort by several attributes may meet.
func compareTuples(a, b value.Tuple) (int, error) {
	for i := range min(len(a), len(b)) {
		equal, err := Equal(a[i], b[i])
		if err != nil {
			return 0, err
		}
		if !equal {
			return Compare(a[i], b[i])
		}
	}
	return len(a) - len(b), nil
}

// Contains reports whether item is in container.
func Contains(container, item any) (bool, error) {
	switch c := container.(type) {
	case string:
		text, ok := item.(string)
		if !ok {
			return false, fmt.Errorf("looking in a text: %w", WrongType("a text", item))
		}
		return strings.Contains(c, text), nil
	case value.Bytes:
		if data, ok := item.(value.Bytes); ok {
			return strings.Contains(string(c), string(data)), nil
		}
		if _, ok := index(item); !ok {
			return false, WrongType("bytes", item)
		}
	case *value.Dict:
		err := CheckKey(item)
		return err == nil && c.Has(item), err
	case *value.Set:
		err := CheckKey(item)
		return err == nil && c.Has(item), err
	case engine.Foreign:
		return c.Contains(item)
	case Attributes:
		name, isText := item.(string)
		if !isText {
			return false, Usable(item)
		}
		_, found := c.Attribute(name)
		return found, nil
	}
	items, err := Iterate(container)
	if err != nil {
		return false, err
	}
	i, err := find(items, item)
	return i >= 0, err
}

// CheckKey fails unless v may be a dict's key or a set's member.
func CheckKey(v any) error {
	if _, ok := v.(string); ok {
		return nil
	}
	if !value.Hashable(v) {
		return fmt.Errorf("unhashable type: '%s'", value.TypeName(v))
	}
	return Usable(v)
}

// Len returns the number of characters or elements in v.
func Len(v any) (int, error) {
	switch v := Listed(v).(type) {
	case string:
		return utf8.RuneCountInString(v), nil
	case value.Bytes:
		return len(v), nil
	case *value.List:
		return len(v.Items), nil
	case value.Tuple:
		return len(v), nil
	case *value.Dict:
		return v.Len(), nil
	case *value.Set:
		return v.Len(), nil
	case engine.Foreign:
		items, err := v.Items()
		return len(items), err
	case Undefined:
		return 0, v.strictErr()
	}
	return 0, fmt.Errorf("a value of type '%s' has no length", value.TypeName(v))
}

// Iterate returns what a loop over v yields. The slice may be v's own: do not change it.
func Iterate(v any) ([]any, error) {
	switch v := Listed(v).(type) {
	case *value.List:
		return slices.Clip(v.Items), nil
	case value.Tuple:
		return slices.Clip(v), nil
	case *value.Dict:
		return v.Keys(), nil
	case *value.Set:
		return v.Members(), nil
	case string:
		if err := value.CheckItems(utf8.RuneCountInString(v)); err != nil {
			return nil, err
		}
		return value.ListOf(strings.Split(v, "")).Items, nil
	case value.Bytes:
		if err := value.CheckItems(len(v)); err != nil {
			return nil, err
		}
		return value.Map([]byte(v), func(b byte) any { return int(b) }), nil
	case engine.Foreign:
		return v.Items()
	case Undefined:
		return nil, v.strictErr()
	}
	return nil, fmt.Errorf("a value of type '%s' is not iterable", value.TypeName(v))
}

// Each visits what a loop over v yields, up to the first error.
func Each(v any, visit func(item any) error) error {
	items, err := Iterate(v)
	for i := 0; i < len(items) && err == nil; i++ {
		err = visit(items[i])
	}
	return err
}

// Map returns what f makes of each thing that a loop over v yields.
func Map[R any](v any, f func(item any) (R, error)) ([]R, error) {
	items, err := Iterate(v)
	mapped := make([]R, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		mapped[i], err = f(items[i])
	}
	if err != nil {
		return nil, err
	}
	return mapped, nil
}

// Sorted returns items in the stable order of their keys, which may be the items themselves.
func Sorted(items, keys []any, reverse bool) (*value.List, error) {
	positions, err := Order(keys, reverse)
	return value.NewList(value.Map(positions, func(i int) any { return items[i] })...), err
}

// Order returns the positions of keys, in the stable order of the keys.
func Order(keys []any, reverse bool) ([]int, error) {
	positions := make([]int, len(keys))
	for i := range positions {
		positions[i] = i
	}
	var failure error
	slices.SortFunc(positions, func(i, j int) (order int) {
		if failure == nil {
			order, failure = Compare(keys[i], keys[j])
		}
		switch {
		case order == 0:
			return i - j
		case reverse:
			return -order
		}
		return order
	})
	return positions, failure
}

// Is reports whether v is a T.
func Is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}
