package saltfilters

import (
	"cmp"
	"errors"
	"slices"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func iteratorFilters() family {
	f := family{
		"zip":                           filters.Pure(zip),
		"zip_longest":                   filters.Pure(zipLongest),
		"compress":                      withOne("selectors", compress),
		"product":                       filters.Pure(product),
		"permutations":                  arrangements(permutation),
		"combinations":                  arrangements(combination),
		"combinations_with_replacement": arrangements(multiset),
	}
	for name, filter := range f {
		f[name] = filters.Lazy(passingUndefined(filter))
	}
	return f
}

// columns iterates v and every positional argument, and returns a reader of the keywords.
func columns(v any, args value.Args) (all [][]any, keywords python.Arguments, err error) {
	size := 0
	for _, iterable := range append([]any{v}, args.Positional...) {
		items, err := python.Iterate(iterable)
		size += len(items)
		if err = cmp.Or(err, value.CheckItems(size)); err != nil {
			return nil, keywords, err
		}
		all = append(all, items)
	}
	return all, python.Read(value.Args{Keywords: args.Keywords}), nil
}

func byLength(a, b []any) int { return len(a) - len(b) }

func zip(v any, args value.Args) (*value.List, error) {
	all, a, err := columns(v, args)
	strict := a.BoolOr("strict", false)
	if err = cmp.Or(err, a.Done()); err != nil {
		return nil, err
	}
	shortest := len(slices.MinFunc(all, byLength))
	if strict && shortest != len(slices.MaxFunc(all, byLength)) {
		return nil, errors.New("the sequences differ in length")
	}
	return rows(all, shortest, nil)
}

func zipLongest(v any, args value.Args) (*value.List, error) {
	all, a, err := columns(v, args)
	fill := a.ValueOr("fillvalue", nil)
	if err = cmp.Or(err, a.Done()); err != nil {
		return nil, err
	}
	return rows(all, len(slices.MaxFunc(all, byLength)), fill)
}

func rows(all [][]any, count int, fill any) (*value.List, error) {
	if err := value.CheckItems(count * len(all)); err != nil {
		return nil, err
	}
	list := &value.List{}
	for i := range count {
		row := make(value.Tuple, len(all))
		for j, column := range all {
			if row[j] = fill; i < len(column) {
				row[j] = column[i]
			}
		}
		list.Append(row)
	}
	return list, nil
}

func compress(v, selectors any) (*value.List, error) {
	items, itemsErr := python.Iterate(v)
	truths, err := python.Map(selectors, python.Truth)
	if err = cmp.Or(itemsErr, err); err != nil {
		return nil, err
	}
	kept := &value.List{}
	for i := range min(len(items), len(truths)) {
		if truths[i] {
			kept.Append(items[i])
		}
	}
	return kept, nil
}

var errNegative = errors.New("the count must not be negative")

func product(v any, args value.Args) (*value.List, error) {
	all, a, err := columns(v, args)
	repeat := a.IntOr("repeat", 1)
	if err = cmp.Or(err, a.Done(), checkWalk(repeat, 0)); err != nil {
		return nil, err
	}
	if repeat < 0 {
		return nil, errNegative
	}
	return choose(slices.Repeat(all, repeat), func([]int, int) bool { return true })
}

// A rule reports whether the element at an index may follow those already chosen.
type rule func(chosen []int, index int) bool

// arrangement is a way to draw several elements from one sequence.
type arrangement int

const (
	permutation arrangement = iota
	combination
	multiset
)

func (kind arrangement) rule(size, length int) rule {
	return func(chosen []int, index int) bool {
		n := len(chosen)
		switch kind {
		case permutation:
			return !slices.Contains(chosen, index)
		case combination:
			return (n == 0 || index > chosen[n-1]) && size-index >= length-n
		default:
			return n == 0 || index >= chosen[n-1]
		}
	}
}

func arrangements(kind arrangement) filters.Filter {
	return filters.Pure(func(v any, args value.Args) (*value.List, error) {
		items, err := python.Iterate(v)
		a := python.Read(args)
		var length int
		if kind == permutation {
			length = a.IntOr("r", len(items))
		} else {
			length = a.Int("r")
		}
		switch err = cmp.Or(err, a.Done()); {
		case err != nil:
			return nil, err
		case length < 0:
			return nil, errNegative
		case length > len(items) && kind != multiset:
			return &value.List{}, nil
		}
		if err := checkWalk(length, 0); err != nil {
			return nil, err
		}
		return choose(slices.Repeat([][]any{items}, length), kind.rule(len(items), length))
	})
}

// choose lists, in order, every tuple of one element from each pool that the rule allows.
func choose(pools [][]any, allowed rule) (*value.List, error) {
	tuples := &value.List{}
	if slices.ContainsFunc(pools, func(pool []any) bool { return len(pool) == 0 }) {
		return tuples, nil
	}
	var extend func(chosen []int) error
	extend = func(chosen []int) error {
		if len(chosen) == len(pools) {
			tuple := make(value.Tuple, len(pools))
			for i, index := range chosen {
				tuple[i] = pools[i][index]
			}
			tuples.Append(tuple)
			return value.CheckItems(len(tuples.Items) * (len(pools) + 1))
		}
		for index := range pools[len(chosen)] {
			if allowed(chosen, index) {
				if err := extend(append(chosen, index)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return tuples, extend(make([]int, 0, len(pools)))
}
