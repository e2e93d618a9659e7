package getters

import "goproxy/value"

// listed returns a list with an item for each element.
func listed[T any](elements []T, item func(T) any) *value.List {
	return value.NewList(value.Map(elements, item)...)
}

// keyed returns a dict with an entry for each element.
func keyed[T any](elements []T, entry func(T) (key, v any)) *value.Dict {
	dict := &value.Dict{}
	for _, element := range elements {
		dict.Set(entry(element))
	}
	return dict
}

// grouped returns a dict of lists, with an item for each element.
func grouped[T any](elements []T, entry func(T) (key, item any)) *value.Dict {
	dict := &value.Dict{}
	for _, element := range elements {
		key, item := entry(element)
		child[value.List](dict, key).Append(item)
	}
	return dict
}

// child returns the list or dict under a key, which it adds if need be.
func child[T value.List | value.Dict](parent *value.Dict, key any) *T {
	c, ok := parent.Get(key).(*T)
	if !ok {
		c = new(T)
		parent.Set(key, c)
	}
	return c
}

// named returns a dict that has only keys, as NAPALM writes a set of names.
func named(names []string) *value.Dict {
	return keyed(names, func(name string) (_, _ any) { return name, &value.Dict{} })
}

// orNil returns what p points to, or nil.
func orNil[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}
