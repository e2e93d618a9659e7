package python

import (
	"cmp"
	"errors"
	"fmt"

	"goproxy/value"
)

func dictMethod(name string) method[*value.Dict] {
	switch name {
	case "clear":
		return plain(func(d *value.Dict) any { d.Clear(); return nil })
	case "copy":
		return plain((*value.Dict).Copy)
	case "fromkeys":
		return dictFromKeys
	case "get":
		return dictGet
	case "items":
		return view(name, Pairs)
	case "keys":
		return view(name, func(d *value.Dict) *value.List { return value.NewList(d.Keys()...) })
	case "pop":
		return dictPop
	case "popitem":
		return dictPopItem
	case "setdefault":
		return dictSetDefault
	case "update":
		return func(d *value.Dict, args value.Args) (any, error) { return nil, Update(d, args) }
	case "values":
		return view(name, func(d *value.Dict) *value.List { return value.NewList(value.Members(d)...) })
	}
	return nil
}

// view makes the method keys, values or items. Its result is a list that prints as Python's view does.
func view(name string, contents func(*value.Dict) *value.List) method[*value.Dict] {
	return plain(func(d *value.Dict) *value.List {
		list := contents(d)
		list.View = "dict_" + name
		return list
	})
}

// Pairs returns a dict's items, as tuples of key and value.
func Pairs(d *value.Dict) *value.List {
	pairs, halves := make([]any, 0, d.Len()), make(value.Tuple, 2*d.Len())
	for key, v := range d.All() {
		halves[0], halves[1] = key, v
		pairs, halves = append(pairs, halves[:2:2]), halves[2:]
	}
	return value.NewList(pairs...)
}

func keyAndDefault(args value.Args) (key, fallback any, err error) {
	a := Read(args)
	key, fallback = a.Value("key"), a.ValueOr("default", nil)
	if err := a.Done(); err != nil {
		return nil, nil, err
	}
	return key, fallback, CheckKey(key)
}

func dictGet(d *value.Dict, args value.Args) (any, error) {
	key, fallback, err := keyAndDefault(args)
	if err != nil {
		return nil, err
	}
	if v, ok := d.Lookup(key); ok {
		return v, nil
	}
	return fallback, nil
}

func dictSetDefault(d *value.Dict, args value.Args) (any, error) {
	key, fallback, err := keyAndDefault(args)
	if err != nil {
		return nil, err
	}
	if v, ok := d.Lookup(key); ok {
		return v, nil
	}
	return fallback, setKey(d, key, fallback)
}

func dictPop(d *value.Dict, args value.Args) (any, error) {
	key, fallback, err := keyAndDefault(args)
	if err != nil {
		return nil, err
	}
	if v, ok := d.Delete(key); ok {
		return v, nil
	}
	if len(args.Positional)+args.Keywords.Len() == 1 {
		return nil, missingKey(key)
	}
	return fallback, nil
}

func missingKey(key any) error { return fmt.Errorf("there is no key %s", value.Repr(key)) }

// dictPopItem takes the argument of an OrderedDict, which Salt's mappings often are.
func dictPopItem(d *value.Dict, args value.Args) (any, error) {
	a := Read(args)
	last := a.BoolOr("last", true)
	if err := a.Done(); err != nil {
		return nil, err
	}
	if d.Len() == 0 {
		return nil, errors.New("the dict is empty")
	}
	var key any
	for key = range d.All() {
		if !last {
			break
		}
	}
	v, _ := d.Delete(key)
	return value.Tuple{key, v}, nil
}

func dictFromKeys(_ *value.Dict, args value.Args) (any, error) {
	a := Read(args)
	iterable, v := a.Value("iterable"), a.ValueOr("value", nil)
	d := &value.Dict{}
	return d, cmp.Or(a.Done(), Each(iterable, func(key any) error { return setKey(d, key, v) }))
}

// Update is d.update(...). On an empty dict it is also dict(...).
func Update(d *value.Dict, args value.Args) error {
	if n := len(args.Positional); n > 1 {
		return fmt.Errorf("%d positional arguments were given, but it takes at most 1", n)
	}
	if len(args.Positional) == 1 {
		if err := updateFrom(d, args.Positional[0]); err != nil {
			return err
		}
	}
	return updateFrom(d, args.Keywords)
}

func updateFrom(d *value.Dict, source any) error {
	if other, ok := source.(*value.Dict); ok {
		for key, v := range other.All() {
			if err := setKey(d, key, v); err != nil {
				return err
			}
		}
		return nil
	}
	if err := Defined(source); err != nil {
		return err
	}
	return Each(source, func(pair any) error {
		key, v, err := Unpair(pair)
		if err != nil {
			return err
		}
		return setKey(d, key, v)
	})
}

// Unpair unpacks a sequence of two elements.
func Unpair(pair any) (first, second any, err error) {
	halves, err := Iterate(pair)
	if err != nil {
		return nil, nil, err
	}
	if len(halves) != 2 {
		return nil, nil, fmt.Errorf("expected a pair, not %d elements", len(halves))
	}
	return halves[0], halves[1], nil
}

func setKey(d *value.Dict, key, v any) error {
	if err := cmp.Or(CheckKey(key), value.CheckItems(d.Len()+1)); err != nil {
		return err
	}
	d.Set(key, v)
	return nil
}
