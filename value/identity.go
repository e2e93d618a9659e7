package value

import (
	"math/big"
	"reflect"
	"strings"
	"unsafe"
)

// Identity tells a number or a text from an equal one that was made elsewhere, as
// Python's id does. It stays the same while the value is passed on, merged or cloned.
// It keeps nothing alive, so a later value may come to have it too.
type Identity struct {
	address uintptr
	length  int
}

// IdentityOf returns the identity of a number or a text. Only a [Distinct] one is sure to share it with no other.
func IdentityOf(v any) (_ Identity, ok bool) {
	switch v := v.(type) {
	case string:
		if v != "" {
			return Identity{uintptr(unsafe.Pointer(unsafe.StringData(v))), len(v)}, true
		}
	case int, float64, bool, *big.Int:
	default:
		return Identity{}, false
	}
	// An interface is a type and the address of its value, and copying it copies that address.
	return Identity{address: uintptr((*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1])}, true
}

// Distinct returns a value that equals v, with an [Identity] of its own.
func Distinct(v any) any {
	switch original := v.(type) {
	case nil:
		return nil
	case *big.Int:
		return new(big.Int).Set(original)
	case string:
		v = strings.Clone(original)
	}
	// Go gives all small integers one address each, except when it copies from a variable in this way.
	variable := reflect.New(reflect.TypeOf(v)).Elem()
	variable.Set(reflect.ValueOf(v))
	return variable.Interface()
}

// Substitute returns v with each key and each single value that replace has a
// substitute for exchanged, and whether there was any. It changes nothing in v,
// and shares with it the parts that stay the same.
func Substitute(v any, replace func(any) (any, bool)) (any, bool) {
	return new(Walk).substitute(v, replace, 0)
}

// HasText reports whether test holds for any text in v, be it a key or a value.
func HasText(v any, test func(string) bool) bool {
	_, found := Substitute(v, func(v any) (any, bool) {
		text, isText := v.(string)
		return v, isText && test(text)
	})
	return found
}

func (w *Walk) substitute(v any, replace func(any) (any, bool), depth int) (any, bool) {
	w.Visit(depth)
	parts, isCollection := Parts(v)
	if !isCollection {
		if substitute, ok := replace(v); ok {
			return substitute, true
		}
	}
	var changed []any
	for i, part := range parts {
		if substitute, ok := w.substitute(part, replace, depth+1); ok {
			if changed == nil {
				changed = append(changed, parts...)
			}
			changed[i] = substitute
		}
	}
	if changed == nil {
		return v, false
	}
	switch v := v.(type) {
	case *List:
		return &List{Items: changed, View: v.View}, true
	case *Set:
		return NewSet(changed...), true
	case *Dict:
		d := NewDict(changed...)
		d.ordered = v.ordered
		return d, true
	}
	return Tuple(changed), true
}
