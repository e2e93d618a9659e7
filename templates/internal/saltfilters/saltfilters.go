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

// firstUndefined returns the first part of v that is strictly undefined, or nil. It
// visits every part, and so makes sure that v is safe to walk.
func firstUndefined(w *value.Walk, v any, depth int) (undefined any) {
	w.Visit(depth)
	if python.Usable(v) != nil {
		return v
	}
	for _, part := range value.Members(v) {
		undefined = cmp.Or(undefined, firstUndefined(w, part, depth+1))
	}
	return undefined
}

func checkWalk(depth, nodes int) error {
	return cmp.Or(value.CheckDepth(depth), value.CheckItems(nodes))
}

// passingUndefined makes a filter hand on an undefined value that is anywhere
// in its input, so that it fails where it is used and the default filter sees it.
func passingUndefined(filter filters.Filter) filters.Filter {
	return func(ctx context.Context, env filters.Env, v any, args value.Args) (_ any, err error) {
		defer value.Recover(&err)
		if undefined := firstUndefined(new(value.Walk), v, 0); undefined != nil {
			return undefined, nil
		}
		return filter(ctx, env, v, args)
	}
}
