package python

import "goproxy/value"

// EmptyGenerator is the result of a lazy filter that yields nothing. It acts as an
// empty list, except that it is true: in Salt, {% if ports | select %} always holds.
type EmptyGenerator struct{}

// TypeName implements [value.Object].
func (EmptyGenerator) TypeName() string { return "generator" }

func (EmptyGenerator) String() string { return "[]" }

// Generated returns v, or an [EmptyGenerator] in place of an empty list.
func Generated(v any) any {
	if list, ok := v.(*value.List); ok && len(list.Items) == 0 {
		return EmptyGenerator{}
	}
	return v
}

// Listed undoes [Generated].
func Listed(v any) any {
	if _, ok := v.(EmptyGenerator); ok {
		return value.NewList()
	}
	return v
}
