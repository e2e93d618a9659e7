package python

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"goproxy/value"
)

var errNotInList = errors.New("the value is not in the list")

var listMethods = sync.OnceValue(func() map[string]method[*value.List] {
	return map[string]method[*value.List]{
		"append":  listAppend,
		"clear":   plain(func(l *value.List) any { l.Items = nil; return nil }),
		"copy":    plain(func(l *value.List) any { return value.NewList(slices.Clone(l.Items)...) }),
		"count":   func(l *value.List, args value.Args) (any, error) { return countItems(l.Items, args) },
		"extend":  unary(listExtend),
		"index":   func(l *value.List, args value.Args) (any, error) { return indexItem(l.Items, args) },
		"insert":  listInsert,
		"pop":     listPop,
		"remove":  unary(listRemove),
		"reverse": plain(func(l *value.List) any { slices.Reverse(l.Items); return nil }),
	}
})

func tupleMethod(name string) method[value.Tuple] {
	switch name {
	case "count":
		return countItems
	case "index":
		return indexItem
	}
	return nil
}

func listAppend(l *value.List, args value.Args) (any, error) {
	item, err := OneArgument(args, "object")
	if err != nil {
		return nil, err
	}
	return nil, insertItems(l, len(l.Items), item)
}

func listExtend(l *value.List, iterable any) (any, error) {
	items, err := Iterate(iterable)
	if err != nil {
		return nil, err
	}
	return nil, insertItems(l, len(l.Items), items...)
}

func listInsert(l *value.List, args value.Args) (any, error) {
	a := Read(args)
	i, item := a.Int("index"), a.Value("object")
	if err := a.Done(); err != nil {
		return nil, err
	}
	return nil, insertItems(l, clamp(i, len(l.Items)), item)
}

func insertItems(l *value.List, i int, items ...any) error {
	if err := value.CheckItems(len(l.Items) + len(items)); err != nil {
		return err
	}
	l.Items = slices.Insert(l.Items, i, items...)
	return nil
}

func listPop(l *value.List, args value.Args) (any, error) {
	a := Read(args)
	i, found := position(a.IntOr("index", -1), len(l.Items))
	if err := a.Done(); err != nil {
		return nil, err
	}
	if !found {
		return nil, errors.New("the index is out of range")
	}
	item := l.Items[i]
	deleteItem(l, i)
	return item, nil
}

func listRemove(l *value.List, item any) (any, error) {
	i, err := find(l.Items, item)
	if i < 0 {
		return nil, cmp.Or(err, errNotInList)
	}
	deleteItem(l, i)
	return nil, nil
}

// deleteItem leaves the vacated slot as it is, since a loop may still be reading it.
func deleteItem(l *value.List, i int) {
	l.Items = append(l.Items[:i], l.Items[i+1:]...)
}

func countItems(items value.Tuple, args value.Args) (any, error) {
	item, err := OneArgument(args, "value")
	if err != nil {
		return nil, err
	}
	s := search{wanted: item}
	for count := 0; ; count++ {
		i, err := s.first(items)
		if i < 0 {
			return count, err
		}
		items = items[i+1:]
	}
}

func indexItem(items value.Tuple, args value.Args) (any, error) {
	a := Read(args)
	item := a.Value("value")
	start, stop := clamp(a.IntOr("start", 0), len(items)), clamp(a.IntOr("stop", math.MaxInt), len(items))
	if err := a.Done(); err != nil {
		return nil, err
	}
	i, err := find(items[start:max(start, stop)], item)
	if i < 0 {
		return nil, cmp.Or(err, errNotInList)
	}
	return start + i, nil
}

// sortMethod is list.sort, the one method that calls back and so needs a context.
type sortMethod struct {
	boundMethod[*value.List]
}

func (m *sortMethod) Call(ctx context.Context, args value.Args) (any, error) {
	a := Read(args)
	key, reverse := a.ValueOr("key", nil), a.BoolOr("reverse", false)
	if err := a.Done(); err != nil {
		return nil, err
	}
	items := slices.Clone(m.receiver.Items)
	keys, err := sortKeys(ctx, items, key)
	if err != nil {
		return nil, err
	}
	sorted, err := Sorted(items, keys, reverse)
	if err == nil {
		m.receiver.Items = sorted.Items
	}
	return nil, err
}

func sortKeys(ctx context.Context, items []any, key any) (keys []any, err error) {
	if key == nil {
		return items, nil
	}
	function, ok := key.(Callable)
	if !ok {
		return nil, WrongType("a function to sort by", key)
	}
	return Map(value.Tuple(items), func(item any) (any, error) {
		return function.Call(ctx, value.Args{Positional: []any{item}})
	})
}
