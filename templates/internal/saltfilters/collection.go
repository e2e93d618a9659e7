package saltfilters

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func collectionFilters() family {
	return family{
		"unique":               filters.Plain(unique),
		"union":                setOperation("union", union),
		"intersect":            setOperation("intersection", func(a, b any) (*value.List, error) { return selectIn(a, b, true) }),
		"difference":           setOperation("difference", func(a, b any) (*value.List, error) { return selectIn(a, b, false) }),
		"symmetric_difference": setOperation("symmetric_difference", symmetricDifference),
		"compare_lists":        withOne("new", compareLists),
		"min":                  filters.Plain(extreme(python.Less)),
		"max":                  filters.Plain(extreme(func(a, b any, orEqual bool) (bool, error) { return python.Less(b, a, orEqual) })),
		"avg":                  filters.Plain(average),
		"flatten":              filters.Pure(flatten),
		"sequence":             filters.Plain(sequence),
		"is_list":              filters.Plain(func(v any) (bool, error) { return python.Is[*value.List](v), nil }),
		"is_iter":              filters.Plain(func(v any) (bool, error) { return isIterable(v), python.Usable(v) }),
		"sorted_ignorecase":    filters.Plain(sortedIgnoringCase),
		"substring_in_list":    withOne("list_to_search", substringInList),
		"exactly_n_true":       filters.Pure(exactlyNTrue),
		"exactly_one_true":     filters.Plain(func(v any) (bool, error) { return exactlyNTrue(v, value.Args{}) }),
		"method_call":          methodCall,
	}
}

func isIterable(v any) bool {
	return value.IsMutable(v) || python.Is[value.Tuple](v) || python.Is[value.Bytes](v) || python.Is[python.Undefined](v)
}

// unique, like the set operations, keeps a list of what is mutable, and makes a set of tuples and texts.
func unique(v any) (any, error) {
	if !value.IsMutable(v) {
		return python.SetOf(v)
	}
	return keepItems(v, inBag(value.NewBag().Add))
}

// inBag makes a bag's method refuse an undefined value, and report a limit as the filter's error.
func inBag(method func(any) bool) func(any) (bool, error) {
	return func(v any) (_ bool, err error) {
		defer value.Recover(&err)
		return method(v), python.Usable(v)
	}
}

// selectIn lists the elements of v that are in container, or those that are not.
func selectIn(v, container any, wanted bool) (*value.List, error) {
	contains := func(item any) (bool, error) { return python.Contains(container, item) }
	if _, ok := value.Items(container); ok {
		bag := value.NewBag()
		if _, err := keepItems(container, inBag(bag.Add)); err != nil {
			return nil, err
		}
		contains = inBag(bag.Has)
	}
	return keepItems(v, func(item any) (bool, error) {
		found, err := contains(item)
		return found == wanted, err
	})
}

// setOperation makes a filter that uses a method of sets, unless either side is mutable.
func setOperation(method string, onLists func(a, b any) (*value.List, error)) filters.Filter {
	return func(ctx context.Context, env filters.Env, v any, args value.Args) (any, error) {
		other, err := python.OneArgument(args, "lst2")
		if err != nil {
			return nil, err
		}
		if value.IsMutable(v) || value.IsMutable(other) {
			list, err := onLists(v, other)
			if err != nil {
				return nil, err
			}
			return unique(list)
		}
		set, err := python.SetOf(v)
		if err != nil {
			return nil, err
		}
		return methodCall(ctx, env, set, value.Args{Positional: []any{method, other}})
	}
}

func union(a, b any) (*value.List, error) {
	sum, err := python.Binary(python.Add, a, b)
	if err != nil {
		return nil, err
	}
	return python.As[*value.List](sum, "a list")
}

func symmetricDifference(a, b any) (*value.List, error) {
	either, eitherErr := union(a, b)
	both, bothErr := selectIn(a, b, true)
	if err := cmp.Or(eitherErr, bothErr); err != nil {
		return nil, err
	}
	return selectIn(either, both, false)
}

func compareLists(before, after any) (*value.Dict, error) {
	added, addedErr := selectIn(after, before, false)
	removed, removedErr := selectIn(before, after, false)
	if err := cmp.Or(addedErr, removedErr); err != nil {
		return nil, err
	}
	changes := &value.Dict{}
	if len(added.Items) > 0 {
		changes.Set("new", added)
	}
	if len(removed.Items) > 0 {
		changes.Set("old", removed)
	}
	return changes, nil
}

var errEmpty = errors.New("the sequence is empty")

// extreme finds the first element that no other beats.
func extreme(beats func(a, b any, orEqual bool) (bool, error)) func(any) (any, error) {
	return func(v any) (any, error) {
		items, err := python.Iterate(v)
		if len(items) == 0 {
			return nil, cmp.Or(err, errEmpty)
		}
		best := items[0]
		for _, item := range items[1:] {
			better, err := beats(item, best, false)
			if err != nil {
				return nil, err
			}
			if better {
				best = item
			}
		}
		return best, nil
	}
}

func average(v any) (any, error) {
	if !value.IsMutable(v) {
		return python.Float(v)
	}
	items, err := python.Iterate(v)
	if len(items) == 0 {
		return nil, cmp.Or(err, errEmpty)
	}
	var sum any = 0
	for _, item := range items {
		if sum, err = python.Binary(python.Add, sum, item); err != nil {
			return nil, err
		}
	}
	return python.Binary(python.Divide, sum, len(items))
}

func flatten(v any, args value.Args) (*value.List, error) {
	a := python.Read(args)
	f := flattener{levels: a.IntOr("levels", value.MaxDepth+1), keepNulls: a.BoolOr("preserve_nulls", false)}
	if err := a.Done(); err != nil {
		return nil, err
	}
	return &f.flat, f.add(v, 0)
}

type flattener struct {
	levels    int
	keepNulls bool
	visited   int
	flat      value.List
}

func (f *flattener) add(v any, depth int) error {
	items, err := python.Iterate(v)
	f.visited += len(items)
	if err = cmp.Or(err, checkWalk(depth, f.visited), python.Usable(items...)); err != nil {
		return err
	}
	for _, item := range items {
		text, _ := item.(string)
		switch {
		case !f.keepNulls && (item == nil || text == "None" || text == "null"):
		case depth < f.levels && isIterable(item):
			if err := f.add(item, depth+1); err != nil {
				return err
			}
		default:
			f.flat.Append(item)
		}
	}
	return nil
}

func sequence(v any) (any, error) {
	if value.IsMutable(v) || python.Is[value.Tuple](v) {
		return v, nil
	}
	return value.NewList(v), nil
}

func sortedIgnoringCase(v any) (*value.List, error) {
	keys, err := python.Map(v, func(item any) (any, error) {
		text, err := python.AsText(item)
		return python.Lower(text), err
	})
	if err != nil {
		return nil, err
	}
	items, _ := python.Iterate(v) // it has just been iterated
	return python.Sorted(items, keys, false)
}

func substringInList(part, list any) (bool, error) {
	items, err := python.Iterate(list)
	for _, item := range items {
		if found, err := python.Contains(item, part); found || err != nil {
			return found, err
		}
	}
	return false, err
}

func exactlyNTrue(v any, args value.Args) (bool, error) {
	a := python.Read(args)
	amount := a.IntOr("amount", 1)
	truths, err := keepItems(v, python.Truth)
	if err = cmp.Or(a.Done(), err); err != nil {
		return false, err
	}
	return len(truths.Items) == max(amount, 0), nil
}

// methodCall gives None for a method that v does not have, as Salt's does.
func methodCall(ctx context.Context, _ filters.Env, v any, args value.Args) (any, error) {
	if len(args.Positional) == 0 {
		return nil, errors.New("the name of the method is missing")
	}
	name, err := python.AsText(args.Positional[0])
	if err = cmp.Or(err, python.Defined(v)); err != nil {
		return nil, err
	}
	member, found := python.Member(v, name)
	if !found {
		return nil, nil
	}
	method, err := python.As[python.Callable](member, "a method")
	if err != nil {
		return nil, err
	}
	return method.Call(ctx, value.Args{Positional: slices.Clip(args.Positional[1:]), Keywords: args.Keywords})
}
