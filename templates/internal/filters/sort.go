package filters

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// sortKeys returns what items are ordered by: the end of a path, in lower case unless case counts.
func sortKeys(env Env, items []any, p path, caseSensitive bool) ([]any, error) {
	keys, err := p.followAll(env, value.Tuple(items))
	if err != nil {
		return nil, err
	}
	var made tally
	for i, key := range keys {
		if err := env.spend(key, 0); err != nil {
			return nil, err
		}
		if text, ok := key.(string); ok && !caseSensitive {
			if err := made.add(text); err != nil {
				return nil, err
			}
			keys[i] = python.Lower(text)
		}
	}
	return keys, nil
}

func sortItems(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	descending, caseSensitive := a.BoolOr("reverse", false), a.BoolOr("case_sensitive", false)
	attributes := []any{a.ValueOr("attribute", nil)}
	if text, ok := attributes[0].(string); ok {
		attributes = value.ListOf(strings.SplitN(text, ",", value.MaxNodes)).Items
	}
	items, err := python.Iterate(v)
	if err = cmp.Or(a.Done(), err, value.CheckItems(len(items)*len(attributes))); err != nil {
		return nil, err
	}
	// Even one key goes in a tuple, so that equal keys need no order: two Nones sort.
	rows := make([]any, len(items))
	for _, attribute := range attributes {
		keys, err := sortKeys(env, items, parsePath(attribute, nil), caseSensitive)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			row, _ := rows[i].(value.Tuple)
			rows[i] = append(row, key)
		}
	}
	return python.Sorted(items, rows, descending)
}

func dictSort(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	caseSensitive, by, descending := a.BoolOr("case_sensitive", false), a.TextOr("by", "key"), a.BoolOr("reverse", false)
	if err := a.Done(); err != nil {
		return nil, err
	}
	half := slices.Index([]string{"key", "value"}, by)
	if half < 0 {
		return nil, errors.New("a mapping sorts by 'key' or by 'value'")
	}
	d, ok := v.(*value.Dict)
	if !ok {
		return nil, python.WrongType("a mapping", v)
	}
	pairs := python.Pairs(d).Items
	keys, err := sortKeys(env, pairs, parsePath(half, nil), caseSensitive)
	if err != nil {
		return nil, err
	}
	return python.Sorted(pairs, keys, descending)
}

// groupBy returns pairs of a key, as its first item spells it, and the items that have it.
func groupBy(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	p := parsePath(a.Value("attribute"), a.ValueOr("default", nil))
	caseSensitive := a.BoolOr("case_sensitive", false)
	items, err := python.Iterate(v)
	if err = cmp.Or(a.Done(), err); err != nil {
		return nil, err
	}
	keys, err := sortKeys(env, items, p, caseSensitive)
	if err != nil {
		return nil, err
	}
	order, err := python.Order(keys, false)
	if err != nil {
		return nil, err
	}
	groups := value.NewList()
	var members *value.List
	for n, i := range order {
		if n == 0 || !value.Equal(keys[i], keys[order[n-1]]) {
			grouper, err := p.follow(env, items[i])
			if err != nil {
				return nil, err
			}
			members = value.NewList()
			groups.Append(value.Tuple{grouper, members})
		}
		members.Append(items[i])
	}
	return groups, nil
}
