// Package saltfilters holds the filters and tests that Salt 3006 adds to Jinja,
// and those of Jinja's that it replaces: tojson, unique, min and max.
//
// None of them reads a file or contacts the network, so these are absent:
// dns_check, file_hashsum, get_uid, http_query, is_bin_file, is_empty,
// is_text_file, list_files and which.
//
// As in package filters, lazy results are lists, Markup is plain text, no value
// is built past the limits, and callers defer [value.Recover].
package saltfilters

import (
	"cmp"
	"context"
	"maps"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

type family = map[string]filters.Filter

// Filters returns Salt's filters by name.
func Filters() map[string]filters.Filter {
	all := family{}
	for _, f := range []family{
		addressFilters(), collectionFilters(), dictFilters(), hashFilters(), iteratorFilters(),
		randomFilters(), regexFilters(), serializerFilters(), textFilters(),
	} {
		maps.Copy(all, f)
	}
	return all
}

// Tests returns Salt's tests by name.
func Tests() map[string]filters.Test {
	match := searching(filters.Pure(new(patterns).match))
	return map[string]filters.Test{
		"match": func(ctx context.Context, env filters.Env, v any, args value.Args) (bool, error) {
			groups, err := match(ctx, env, v, args)
			return groups != nil, err
		},
		"list": func(_ context.Context, _ filters.Env, v any, args value.Args) (bool, error) {
			return python.Is[*value.List](v), python.NoArguments(args)
		},
	}
}

// withOne makes a filter that takes one argument.
func withOne[R any](name string, f func(v, argument any) (R, error)) filters.Filter {
	return filters.Pure(func(v any, args value.Args) (any, error) {
		argument, err := python.OneArgument(args, name)
		if err != nil {
			return nil, err
		}
		return f(v, argument)
	})
}

// on makes a filter that takes no arguments, and works on the text that read makes of its input.
func on[R any](read func(any) (string, error), f func(text string) (R, error)) filters.Filter {
	return filters.Plain(func(v any) (any, error) {
		text, err := read(v)
		if err != nil {
			return nil, err
		}
		return f(text)
	})
}

func asDict(v any) (*value.Dict, error) { return python.As[*value.Dict](v, "a dict") }

// asData takes bytes as well as a text.
func asData(v any) (string, error) {
	if data, ok := v.(value.Bytes); ok {
		return string(data), nil
	}
	return python.AsText(v)
}

// mapItems returns the list of what f makes of each element of v.
func mapItems(v any, f func(item any) (any, error)) (*value.List, error) {
	items, err := python.Map(v, f)
	return value.NewList(items...), err
}

// keepItems returns the list of the elements of v that pass a test.
func keepItems(v any, test func(item any) (bool, error)) (*value.List, error) {
	kept := &value.List{}
	return kept, python.Each(v, func(item any) error {
		passed, err := test(item)
		if passed {
			kept.Append(item)
		}
		return err
	})
}

// survey visits every part of a value, to find what is undefined in it and to
// make sure that it is safe to walk.
type survey struct {
	nodes     int
	undefined any // the first strictly undefined part
}

func (s *survey) visit(v any, depth int) error {
	s.nodes++
	if err := checkWalk(depth, s.nodes); err != nil {
		return err
	}
	if s.undefined == nil && python.Usable(v) != nil {
		s.undefined = v
	}
	for _, part := range value.Members(v) {
		if err := s.visit(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func checkWalk(depth, nodes int) error {
	return cmp.Or(value.CheckDepth(depth), value.CheckItems(nodes))
}

// passingUndefined makes a filter hand on an undefined value that is anywhere
// in its input, so that it fails where it is used and the default filter sees it.
func passingUndefined(filter filters.Filter) filters.Filter {
	return func(ctx context.Context, env filters.Env, v any, args value.Args) (any, error) {
		var s survey
		if err := s.visit(v, 0); err != nil || s.undefined != nil {
			return s.undefined, err
		}
		return filter(ctx, env, v, args)
	}
}
