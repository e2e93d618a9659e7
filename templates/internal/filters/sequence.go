package filters

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"unicode/utf8"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func toList(v any) (*value.List, error) {
	items, err := python.Iterate(v)
	return value.NewList(slices.Clone(items)...), err
}

func dictItems(v any) (any, error) {
	if isUndefined(v) {
		return value.NewList(), nil
	}
	d, err := python.As[*value.Dict](v, "a mapping")
	return python.Pairs(d), err
}

func reverse(v any) (any, error) {
	if python.Is[string](v) {
		return python.Slice(v, nil, nil, -1)
	}
	list, err := toList(v)
	slices.Reverse(list.Items)
	if python.Is[python.EmptyGenerator](v) || python.Is[*value.Set](v) {
		return list, err // Jinja lists what it cannot walk backwards
	}
	return python.Generated(list), err
}

func first(_ context.Context, env Env, v any, args value.Args) (any, error) {
	if text, ok := v.(string); ok {
		v = python.Prefix(text, 1)
	}
	return pickOne(env, v, args, "first", func(int) int { return 0 })
}

func last(_ context.Context, env Env, v any, args value.Args) (any, error) {
	if text, ok := v.(string); ok {
		_, size := utf8.DecodeLastRuneInString(text)
		v = text[len(text)-size:]
	}
	return pickOne(env, v, args, "last", func(n int) int { return n - 1 })
}

func random(_ context.Context, env Env, v any, args value.Args) (any, error) {
	if python.Is[*value.Dict](v) && value.Truth(v) {
		return nil, python.WrongType("a list or a text", v)
	}
	return pickOne(env, v, args, "random", rand.IntN)
}

// pickOne returns the element at the position that choose gives for their number.
func pickOne(env Env, v any, args value.Args, which string, choose func(n int) int) (any, error) {
	items, err := python.Iterate(v)
	if err = cmp.Or(python.NoArguments(args), err); err != nil || len(items) == 0 {
		return env.Undefined("No " + which + " item, sequence was empty."), err
	}
	return items[choose(len(items))], nil
}

func join(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	between, attribute := a.ValueOr("d", ""), a.ValueOr("attribute", nil)
	separator, err := python.Str(between)
	if err = cmp.Or(a.Done(), err); err != nil {
		return nil, err
	}
	items, err := parsePath(attribute, nil).followAll(env, v)
	if err != nil {
		return nil, err
	}
	return joinAs(python.Str, items, separator)
}

// joinAs puts a separator between the texts that format makes of items.
func joinAs(format func(any) (string, error), items []any, separator string) (string, error) {
	var out python.Builder
	for i := 0; i < len(items) && out.Err() == nil; i++ {
		if i > 0 {
			out.Write(separator)
		}
		out.Add(format(items[i]))
	}
	return out.Text()
}

func sum(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	attribute, total := a.ValueOr("attribute", nil), a.ValueOr("start", 0)
	if err := a.Done(); err != nil {
		return nil, err
	}
	if python.Is[string](total) || python.Is[value.Bytes](total) {
		return nil, errors.New("texts cannot be summed; use join")
	}
	items, err := parsePath(attribute, nil).followAll(env, v)
	if err != nil {
		return nil, err
	}
	if start, ok := total.(*value.List); ok {
		return concatenate(start, items)
	}
	for _, item := range items {
		const copyingCost = 16 // a tuple is copied for each item, which is dearer than reading it
		if err := env.spend(nil, copyingCost*readingSteps(total)); err != nil {
			return nil, err
		}
		if total, err = python.Binary(python.Add, total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// concatenate sums lists in linear time, as sum(start=[]) is the usual way to flatten them.
func concatenate(start *value.List, lists []any) (any, error) {
	parts, size := [][]any{start.Items}, len(start.Items)
	for _, item := range lists {
		list, ok := python.Listed(item).(*value.List)
		if !ok {
			return nil, python.WrongType("a list", item)
		}
		parts, size = append(parts, list.Items), size+len(list.Items)
	}
	if err := value.CheckItems(size); err != nil {
		return nil, err
	}
	return value.NewList(slices.Concat(parts...)...), nil
}

// readLayout reads the input and arguments of batch or slice.
func readLayout(v any, args value.Args, countName string) (items []any, count int, fill any, err error) {
	a := python.Read(args)
	count, fill = a.Int(countName), a.ValueOr("fill_with", nil)
	list, err := toList(v)
	return list.Items, count, fill, cmp.Or(a.Done(), err)
}

func batch(v any, args value.Args) (any, error) {
	items, size, fill, err := readLayout(v, args, "linecount")
	rows := value.NewList()
	if err != nil || len(items) == 0 {
		return rows, err
	}
	if size == 0 {
		rows.Append(value.NewList()) // to Jinja, the first row is full from the start
	}
	if size <= 0 {
		size = len(items)
	}
	if missing := (size - len(items)%size) % size; fill != nil {
		if err := value.CheckItems(len(items) + missing); err != nil {
			return nil, err
		}
		items = append(items, slices.Repeat([]any{fill}, missing)...)
	}
	for row := range slices.Chunk(items, size) {
		rows.Append(value.NewList(row...))
	}
	return rows, nil
}

// columns is the filter slice. The first columns take the items that are left over.
func columns(v any, args value.Args) (any, error) {
	items, count, fill, err := readLayout(v, args, "slices")
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, errors.New("the number of slices cannot be zero")
	}
	if err := value.CheckItems(count); err != nil {
		return nil, err
	}
	result, shortest, longer := value.NewList(), len(items)/count, len(items)%count
	for i := range count {
		height := shortest
		if i < longer {
			height++
		}
		column := value.NewList(items[:height:height]...)
		if height == shortest && fill != nil {
			column.Append(fill)
		}
		result.Append(column)
		items = items[height:]
	}
	return result, nil
}
