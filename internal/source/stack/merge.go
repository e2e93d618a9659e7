package stack

import (
	"slices"

	"goproxy/value"
)

// strategyKey, in a mapping or in a list's first item, says how that is merged.
const strategyKey = "__"

// The strategies.
const (
	mergeLast  = "merge-last"
	mergeFirst = "merge-first"
	overwrite  = "overwrite"
	remove     = "remove"
)

// strategyError is an unknown strategy, at a path of keys.
type strategyError struct {
	path    []any
	written any
}

func (e *strategyError) Error() string {
	return "there is no strategy " + value.Repr(e.written) + ": use merge-last, merge-first, overwrite or remove"
}

// merge lays a file's data over the stack. It takes over both, and may return either.
func merge(stack, layer *value.Dict) (*value.Dict, error) {
	var m merger
	merged := m.mappings(stack, layer, nil)
	if m.fault != nil {
		return nil, m.fault
	}
	return merged, nil
}

type merger struct {
	value.Walk
	fault *strategyError
}

func (m *merger) strategy(written any, given bool, path []any) any {
	if !given {
		return mergeLast
	}
	if !slices.Contains([]any{mergeLast, mergeFirst, overwrite, remove}, any(value.Str(written))) {
		m.fault = &strategyError{slices.Concat(path, []any{strategyKey}), written}
	}
	return value.Str(written)
}

func (m *merger) mappings(under, over *value.Dict, path []any) *value.Dict {
	written, given := over.Delete(strategyKey)
	strategy := m.strategy(written, given, path)
	if strategy == overwrite {
		m.strip(over, len(path))
		return over
	}
	for _, key := range slices.Clone(over.Keys()) {
		m.Visit(len(path))
		switch old, found := under.Lookup(key); {
		case strategy == remove:
			under.Delete(key)
		case !found:
			under.Set(key, m.strip(over.Get(key), len(path)))
		case strategy == mergeFirst:
			under.Set(key, m.values(m.strip(over.Get(key), len(path)), old, append(path, key)))
		default:
			under.Set(key, m.values(old, over.Get(key), append(path, key)))
		}
	}
	return under
}

func (m *merger) values(under, over any, path []any) any {
	switch under := under.(type) {
	case *value.Dict:
		if over, ok := over.(*value.Dict); ok {
			return m.mappings(under, over, path)
		}
	case *value.List:
		if over, ok := over.(*value.List); ok {
			return m.lists(under, over, path)
		}
	}
	return m.strip(over, len(path))
}

func (m *merger) lists(under, over *value.List, path []any) *value.List {
	written, given := takeStrategy(over)
	switch m.strategy(written, given, path) {
	case overwrite:
		return over
	case remove:
		return value.NewList(slices.DeleteFunc(slices.Clone(under.Items), value.NewBag(over.Items...).Has)...)
	case mergeFirst:
		return value.NewList(slices.Concat(over.Items, under.Items)...)
	}
	return value.NewList(slices.Concat(under.Items, over.Items)...)
}

// takeStrategy removes a list's first item if that names a strategy.
func takeStrategy(list *value.List) (written any, given bool) {
	if len(list.Items) > 0 {
		first, _ := list.Items[0].(*value.Dict)
		if written, given = first.Lookup(strategyKey); given {
			list.Items = list.Items[1:]
		}
	}
	return written, given
}

// strip removes the strategies from a value that has nothing to be merged with. As in Salt, it does not look within a list's items.
func (m *merger) strip(v any, depth int) any {
	m.Visit(depth)
	switch v := v.(type) {
	case *value.Dict:
		v.Delete(strategyKey)
		for _, member := range v.All() {
			m.strip(member, depth+1)
		}
	case *value.List:
		takeStrategy(v)
	}
	return v
}
