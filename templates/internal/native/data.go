package native

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// What values count for, in bytes.
const (
	elementSize = 16
	entrySize   = 64
	mapSize     = 400
)

// Map is a dict, as a template sees it.
type Map = map[any]any

// original remembers what a Map cannot: the order of its keys.
type original struct {
	entries Map // keeps the address taken
	keys    []any
}

// Import returns a copy of v in Go's own types, none of which has methods that a template could call.
func (r *Run) Import(v any) any { return r.importAt(v, 0) }

func (r *Run) importAt(v any, depth int) any {
	r.Must(value.CheckDepth(depth))
	r.Allocate(elementSize)
	if text, isText := v.(string); isText {
		r.Allocate(len(text))
	}
	switch v := v.(type) {
	case nil, bool, int, float64, string: // as they are, so that each keeps its identity
		return v
	case value.Bytes:
		return r.importAt(string(v), depth)
	case *big.Int:
		if v.IsUint64() {
			return v.Uint64()
		}
	case python.Undefined:
		return nil
	case *value.Dict:
		return r.importDict(v, depth)
	case *value.Set:
		return r.importAt(value.Tuple(v.Members()), depth)
	case *value.List, value.Tuple:
		items, _ := value.Items(v)
		return value.Map(items, func(item any) any { return r.importAt(item, depth+1) })
	}
	return r.importAt(value.Str(v), depth)
}

func (r *Run) importDict(d *value.Dict, depth int) Map {
	r.Allocate(mapSize + entrySize*d.Len())
	o := original{entries: make(Map, d.Len()), keys: make([]any, 0, d.Len())}
	for key, item := range d.All() {
		if _, ok := key.(value.Tuple); ok {
			key = value.Str(key)
		}
		key = r.importAt(key, depth)
		o.entries[key], o.keys = r.importAt(item, depth+1), append(o.keys, key)
	}
	r.dicts[reflect.ValueOf(o.entries).Pointer()] = o
	return o.entries
}

// Keys returns the keys of an imported dict, in their order.
func (r *Run) Keys(m Map) []any { return r.dicts[reflect.ValueOf(m).Pointer()].keys }

// export undoes [Run.Import].
func (r *Run) export(v any) any {
	r.Churn(4 * entrySize)
	if m, ok := v.(Map); ok {
		d := &value.Dict{}
		for _, key := range r.Keys(m) {
			d.Set(r.export(key), r.export(m[key]))
		}
		return d
	}
	switch rv := reflect.ValueOf(v); {
	case v == nil:
		return nil
	case rv.Kind() == reflect.Bool, rv.Kind() == reflect.String, rv.Kind() == reflect.Float64, rv.Kind() == reflect.Int:
		return v
	case rv.CanInt():
		return int(rv.Int())
	case rv.CanUint():
		return value.Int(new(big.Int).SetUint64(rv.Uint()))
	case rv.Kind() == reflect.Slice:
		items := make([]any, rv.Len())
		for i := range items {
			items[i] = r.export(rv.Index(i).Interface())
		}
		return value.NewList(items...)
	}
	r.Must(fmt.Errorf("a value of type %T is not data", v))
	return nil
}

// Flatten returns a list or a map as text, the way that Jinja prints it, and any other value as it is.
func (r *Run) Flatten(v any) any {
	if kind := reflect.ValueOf(v).Kind(); kind != reflect.Map && kind != reflect.Slice {
		return v
	}
	text := value.Str(r.export(v))
	r.Allocate(len(text))
	return text
}

// Length returns the number of bytes or elements in v, or 0.
func Length(v any) int {
	switch rv := reflect.ValueOf(v); rv.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return rv.Len()
	default:
		return 0
	}
}

// Sprintf is [fmt.Sprintf], once the longest result that it could have is known to fit.
func (r *Run) Sprintf(format string, args ...any) string {
	return r.Made(append([]any{format}, args...), func(operands []any) string {
		format, _ := operands[0].(string)
		return r.sprintf(format, operands[1:])
	})
}

func (r *Run) sprintf(format string, args []any) string {
	const (
		widest    = 1e7 // of the widths and precisions that fmt accepts
		scalar    = 400 // the longest number
		expansion = 6   // of a text, by a verb such as "% #x"
	)
	longest := scalar
	for i, arg := range args {
		args[i] = r.Flatten(arg)
		longest = max(longest, expansion*Length(args[i]))
	}
	size, number := len(format)+longest*(strings.Count(format, "%")+len(args))+widest*strings.Count(format, "*"), 0
	for _, c := range format + " " {
		if '0' <= c && c <= '9' {
			number = min(10*number+int(c-'0'), widest)
		} else {
			size, number = size+number, 0
		}
	}
	r.Expect(size)
	text := fmt.Sprintf(format, args...)
	r.Allocate(len(text))
	r.Derived(text, format, args...)
	return text
}
