package webhook

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/serve/internal/fields"
	"goproxy/value"
)

// reference is a path into the payload. The configuration writes it {payload: PATH}.
type reference string

func (reference) TypeName() string { return "reference" }
func (r reference) String() string { return string(r) }

// pattern returns a setting's value, with a [reference] for each that it spells out.
func pattern(f fields.Field) any {
	switch v := f.Value.(type) {
	case *value.List:
		return listPattern(f)
	case *value.Dict:
		if !v.Has("payload") {
			return dictPattern(f)
		}
		f.Only("payload")
		path := f.Get("payload")
		if path.Text() == "" {
			path.Failf("must be a path, such as data:name")
		}
		return reference(path.Text())
	}
	return f.Value
}

func listPattern(f fields.Field) *value.List {
	list := &value.List{}
	for _, item := range f.Items() {
		list.Append(pattern(item))
	}
	return list
}

// dictPattern reads a mapping whose keys the payload has no say in.
func dictPattern(f fields.Field) *value.Dict {
	if f.Dict().Has("payload") {
		f.Failf("cannot come from the payload as a whole; name each key")
	}
	dict, keys := &value.Dict{}, f.Dict().Keys()
	for i, member := range f.Members() {
		dict.Set(keys[i], pattern(member))
	}
	return dict
}

// fill returns a pattern with the payload's values in the place of its references.
// It does not look into those values, so they cannot refer to anything in turn.
func fill(pattern, payload any) (any, error) {
	switch pattern := pattern.(type) {
	case reference:
		v, found := data.Traverse(payload, string(pattern), data.Delimiter)
		if !found {
			return nil, fmt.Errorf("%w: it has no %s", ErrPayload, pattern)
		}
		// Wherever a template prints it, even in a banner, a line break lets the sender write a command.
		if value.HasText(v, value.HasLineBreak) {
			return nil, fmt.Errorf("%w: its %s holds a line break, which could add a line to a config; "+
				"have the sender remove it, or take only the fields that the job needs", ErrPayload, pattern)
		}
		return v, nil
	case *value.List:
		filled := &value.List{}
		for _, item := range pattern.Items {
			v, err := fill(item, payload)
			if err != nil {
				return nil, err
			}
			filled.Append(v)
		}
		return filled, nil
	case *value.Dict:
		filled := &value.Dict{}
		for key, item := range pattern.All() {
			v, err := fill(item, payload)
			if err != nil {
				return nil, err
			}
			filled.Set(key, v)
		}
		return filled, nil
	}
	return pattern, nil
}

// fillEach is fill for a list or a mapping none of whose own members may come out empty.
func (h *Hook) fillEach(pattern, payload any) (any, error) {
	items, _ := value.Items(pattern)
	members := slices.Clone(items)
	dict, _ := pattern.(*value.Dict)
	for _, member := range dict.All() {
		members = append(members, member)
	}
	for _, member := range members {
		if path, ok := member.(reference); ok {
			if v, err := fill(path, payload); err == nil && h.isEmpty(v) {
				return nil, fmt.Errorf("%w: its %s is empty", ErrPayload, path)
			}
		}
	}
	return fill(pattern, payload)
}

// isEmpty reports whether an argument would count as left out. A state function
// takes even false or 0 for no SLS, and would apply the highstate.
func (h *Hook) isEmpty(v any) bool {
	switch v.(type) {
	case bool, int, float64:
		return !value.Truth(v) && strings.HasPrefix(h.spec.Function, "state.")
	}
	return !value.Truth(v)
}

func argsOf(positional, keywords any) value.Args {
	return value.Args{Positional: positional.(*value.List).Items, Keywords: keywords.(*value.Dict)}
}
