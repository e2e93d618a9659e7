package value

import (
	"fmt"
	"math/big"
	"slices"
	"unicode/utf8"
)

// Bytes is Python's bytes.
type Bytes string

// Tuple is an immutable sequence.
type Tuple []any

// List is a mutable sequence.
type List struct {
	Items []any
	// View is set in a list that stands for a dict's view. It is Python's name
	// for that type, such as dict_keys, and the list prints under it.
	View string
}

// NewList returns a list that holds items, without copying them.
func NewList(items ...any) *List {
	return &List{Items: items}
}

// ListOf returns a list of the elements of a typed slice.
func ListOf[T any](elements []T) *List {
	return &List{Items: Map(elements, func(element T) any { return element })}
}

// Map returns what f makes of each element, in a new slice.
func Map[T, R any](elements []T, f func(T) R) []R {
	mapped := make([]R, len(elements))
	for i, element := range elements {
		mapped[i] = f(element)
	}
	return mapped
}

// Unique returns the first of each element, in a new slice.
func Unique[T comparable](elements []T) []T {
	seen := make(map[T]bool, len(elements))
	return slices.DeleteFunc(slices.Clone(elements), func(element T) bool {
		repeated := seen[element]
		seen[element] = true
		return repeated
	})
}

// Append adds items to the end of the list.
func (l *List) Append(items ...any) {
	l.Items = append(l.Items, items...)
}

// Object is a value of a type that another package defines, such as a macro.
// It is true unless it has a method IsFalse, equal only to itself, and shared by clones. Its Go type must be
// comparable.
type Object interface {
	// TypeName is the name that messages give its type.
	TypeName() string
	// String is how it prints.
	String() string
}

// Int returns n as a value: an int if it fits.
func Int(n *big.Int) any {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

// Items returns the elements of a list or a tuple, without copying them.
func Items(v any) ([]any, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// OneOrMany returns the elements of a list or a tuple, or else v alone.
func OneOrMany(v any) []any {
	if items, isList := Items(v); isList {
		return items
	}
	return []any{v}
}

// ZeroOrMany is like [OneOrMany], but a value that Python takes for false has no elements.
func ZeroOrMany(v any) []any {
	if !Truth(v) {
		return nil
	}
	return OneOrMany(v)
}

// Strs returns each of some values as [Str] does.
func Strs(items []any) []string { return Map(items, Str) }

// Members returns the values of a dict, or the elements of a list or a tuple. It is nil for any other value.
func Members(v any) []any {
	d, isDict := v.(*Dict)
	if !isDict {
		items, _ := Items(v)
		return items
	}
	values := make([]any, 0, d.Len())
	for _, item := range d.All() {
		values = append(values, item)
	}
	return values
}

// Parts returns all that a collection holds, with a dict's keys and values in turn, and whether v is a collection.
func Parts(v any) (parts []any, isCollection bool) {
	switch v := v.(type) {
	case *Set:
		return v.Members(), true
	case *Dict:
		for key, item := range v.All() {
			parts = append(parts, key, item)
		}
		return parts, true
	}
	return Items(v)
}

// IsMutable reports whether v is a list, a dict or a set.
func IsMutable(v any) bool {
	switch v.(type) {
	case *List, *Dict, *Set:
		return true
	}
	return false
}

// Text returns v as it prints, or "" for None.
func Text(v any) string {
	if v == nil {
		return ""
	}
	return Str(v)
}

// TextOrBytes returns raw as a text, or as [Bytes] if it is not UTF-8.
func TextOrBytes(raw string) any {
	if utf8.ValidString(raw) {
		return raw
	}
	return Bytes(raw)
}

// TextOrNone returns a text as a value, in which an empty one is None.
func TextOrNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Truth reports whether Python takes v for true.
func Truth(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case *big.Int:
		return v.Sign() != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case Tuple:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	case *Set:
		return v.Len() > 0
	case interface{ IsFalse() bool }:
		return !v.IsFalse()
	}
	return true
}

// TypeName returns Python's name for the type of v.
func TypeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case Bytes:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict:
		return "dict"
	case *Set:
		return "set"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}
