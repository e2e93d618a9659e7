package saltfilters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/templates/internal/saltfilters/jmespath"
	"goproxy/value"
)

func dictFilters() family {
	newList := func() any { return &value.List{} }
	encodeDict := filters.Plain(func(v any) (any, error) {
		if _, err := asDict(v); err != nil {
			return nil, err
		}
		return encodeTexts(v), nil
	})
	encodeList := filters.Plain(func(v any) (*value.List, error) {
		return mapItems(v, func(item any) (any, error) { return encodeTexts(item), nil })
	})
	return family{
		"traverse":              filters.Pure(traverse),
		"compare_dicts":         withOne("new", compareDicts),
		"set_dict_key_value":    atPath(setKey),
		"update_dict_key_value": atPath(callOnKey("update", func() any { return &value.Dict{} })),
		"append_dict_key_value": atPath(callOnKey("append", newList)),
		"extend_dict_key_value": atPath(callOnKey("extend", newList)),
		"json_query":            withOne("expr", jsonQuery),
		"mysql_to_dict":         withOne("key", tableToDict),
		// In Salt the "decode" names encode too.
		"json_encode_dict": passingUndefined(encodeDict),
		"json_decode_dict": passingUndefined(encodeDict),
		"json_encode_list": passingUndefined(encodeList),
		"json_decode_list": passingUndefined(encodeList),
	}
}

var errNoDelimiter = errors.New("the delimiter is empty")

func traverse(v any, args value.Args) (any, error) {
	a := python.Read(args)
	path, fallback, delimiter := a.Value("key"), a.ValueOr("default", nil), a.TextOr("delimiter", data.Delimiter)
	if err := cmp.Or(a.Done(), python.Defined(v, path)); err != nil {
		return nil, err
	}
	if delimiter == "" {
		return nil, errNoDelimiter
	}
	if python.Is[int](path) && (python.Is[string](v) || python.Is[value.Tuple](v)) {
		items, _ := python.Iterate(v) // one that is too long has no items to find
		v = value.NewList(items...)
	}
	return data.Get(v, path, fallback, delimiter), nil
}

func jsonQuery(v, query any) (any, error) {
	expression, err := python.AsText(query)
	if err = cmp.Or(err, python.Defined(v)); err != nil {
		return nil, err
	}
	return jmespath.Search(expression, v)
}

func compareDicts(old, updated any) (*value.Dict, error) {
	before, beforeErr := asDict(old)
	after, afterErr := asDict(updated)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	changes := &value.Dict{}
	for key, now := range after.All() {
		if was, found := before.Lookup(key); !found {
			changes.Set(key, value.NewDict("old", "", "new", now))
		} else if !value.Equal(was, now) {
			changes.Set(key, value.NewDict("old", was, "new", now))
		}
	}
	for key, was := range before.All() {
		if !after.Has(key) {
			changes.Set(key, value.NewDict("new", "", "old", was))
		}
	}
	return changes, nil
}

// keyChange changes one key of a dict.
type keyChange func(ctx context.Context, d *value.Dict, key string, v any) error

// atPath makes a filter that changes its dict in place at the end of a path,
// making the dicts on the way.
func atPath(change keyChange) filters.Filter {
	return func(ctx context.Context, _ filters.Env, v any, args value.Args) (any, error) {
		a := python.Read(args)
		path, operand, delimiter := a.Text("keys"), a.Value("value"), a.TextOr("delimiter", data.Delimiter)
		ordered := a.BoolOr("ordered_dict", false)
		d, err := asDict(v)
		if err = cmp.Or(a.Done(), err, checkWalk(strings.Count(path, delimiter), 0)); err != nil {
			return nil, err
		}
		if delimiter == "" {
			return nil, errNoDelimiter
		}
		keys := strings.Split(path, delimiter)
		last := len(keys) - 1
		for _, key := range keys[:last] {
			child, ok := d.Get(key).(*value.Dict)
			if !ok {
				if child = (&value.Dict{}); ordered {
					value.MarkOrdered(child)
				}
				d.Set(key, child)
			}
			d = child
		}
		return v, change(ctx, d, keys[last], operand)
	}
}

func setKey(_ context.Context, d *value.Dict, key string, v any) error {
	d.Set(key, v)
	return nil
}

// callOnKey calls a method of a key's value, which starts empty if it is missing or None.
func callOnKey(name string, empty func() any) keyChange {
	return func(ctx context.Context, d *value.Dict, key string, v any) error {
		if d.Get(key) == nil {
			d.Set(key, empty())
		}
		method, ok := python.Method(d.Get(key), name)
		if !ok {
			return fmt.Errorf("the key '%s' holds a value of type '%s', which cannot %s", key, value.TypeName(d.Get(key)), name)
		}
		_, err := method.Call(ctx, value.Args{Positional: []any{v}})
		return err
	}
}

// encodeTexts turns every text in v into bytes, and every tuple into a list.
func encodeTexts(v any) any {
	switch v := v.(type) {
	case string:
		return value.Bytes(v)
	case *value.Dict:
		encoded := &value.Dict{}
		for key, item := range v.All() {
			if text, ok := key.(string); ok {
				key = value.Bytes(text)
			}
			encoded.Set(key, encodeTexts(item))
		}
		return encoded
	}
	items, ok := value.Items(v)
	if !ok {
		return v
	}
	return value.NewList(value.Map(items, encodeTexts)...)
}

// tableToDict reads the lines of a table that MySQL's client drew, keyed by one column.
func tableToDict(v, column any) (*value.Dict, error) {
	lines, err := python.Map(v, python.AsText)
	if err = cmp.Or(err, python.CheckKey(column)); err != nil {
		return nil, err
	}
	var headers []string
	table, size := &value.Dict{}, 0
	for _, line := range lines {
		size += strings.Count(line, "|")
		if err := value.CheckItems(size); err != nil {
			return nil, err
		}
		switch cells := strings.Split(line, "|"); {
		case line == "" || line[0] == '+':
		case len(headers) < 2:
			headers = cells
		default:
			row := &value.Dict{}
			for i := 1; i < min(len(headers)-1, len(cells)); i++ {
				row.Set(strip(headers[i]), numberOrText(strip(cells[i])))
			}
			if len(cells) < len(headers)-1 || !row.Has(column) {
				return nil, fmt.Errorf("a row is short, or has no column %s", value.Repr(column))
			}
			table.Set(row.Get(column), row)
		}
	}
	return table, nil
}
