package webhook

import (
	"cmp"
	"fmt"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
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
	return value.NewList(value.Map(f.Items(), pattern)...)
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

// filler puts a payload's values into patterns, and remembers the first fault.
type filler struct {
	*Hook
	payload any
	err     error
}

// fill returns a pattern with the payload's values in the place of its references.
// It does not look into those values, so they cannot refer to anything in turn.
func (f *filler) fill(pattern any) any {
	switch pattern := pattern.(type) {
	case reference:
		v, found := data.Traverse(f.payload, string(pattern), data.Delimiter)
		if !found {
			f.err = cmp.Or(f.err, fmt.Errorf("%w: it has no %s", ErrPayload, pattern))
		} else if value.HasText(v, value.HasLineBreak) { // wherever a template prints it, even in a banner, the sender could write a command
			f.err = cmp.Or(f.err, fmt.Errorf("%w: its %s holds a line break, which could add a line to a config; "+
				"have the sender remove it, or take only the fields that the job needs", ErrPayload, pattern))
		}
		return v
	case *value.List:
		return value.NewList(value.Map(pattern.Items, f.fill)...)
	case *value.Dict:
		filled := &value.Dict{}
		for key, item := range pattern.All() {
			filled.Set(key, f.fill(item))
		}
		return filled
	}
	return pattern
}

// fillEach is fill for a list or a mapping none of whose own members may come out empty.
func (f *filler) fillEach(pattern any) any {
	for _, member := range value.Members(pattern) {
		if path, ok := member.(reference); ok {
			if v, found := data.Traverse(f.payload, string(path), data.Delimiter); found && f.isEmpty(v) {
				f.err = cmp.Or(f.err, fmt.Errorf("%w: its %s is empty", ErrPayload, path))
			}
		}
	}
	return f.fill(pattern)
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
