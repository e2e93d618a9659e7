package show

import (
	"iter"
	"math"
	"math/big"
	"strconv"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/value"
)

// node is a place in a JSON model. Models differ between releases, so any path
// may be followed and any type asked for: what is not there reads as empty.
type node struct{ v any }

func (n node) at(path ...string) node {
	for _, key := range path {
		object, _ := n.v.(*value.Dict)
		n.v = object.Get(key)
	}
	return n
}

// members yields those of an object, in the switch's order.
func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		object, _ := n.v.(*value.Dict)
		for key, v := range object.All() {
			if !yield(value.Str(key), node{v}) {
				return
			}
		}
	}
}

func (n node) isList() bool {
	_, ok := n.v.(*value.List)
	return ok
}

func (n node) isObject() bool {
	_, ok := n.v.(*value.Dict)
	return ok
}

func (n node) items() []node {
	items, _ := value.Items(n.v)
	return value.Map(items, func(item any) node { return node{item} })
}

// text returns a string, or a number as it would be written.
func (n node) text() string {
	switch v := n.v.(type) {
	case string:
		return v
	case int, *big.Int, float64:
		return value.Str(v)
	}
	return ""
}

func (n node) optionalText() *string {
	if n.v == nil {
		return nil
	}
	return new(n.text())
}

func (n node) isTrue() bool { return n.v == true || n.v == "true" }

func (n node) float(fallback float64) float64 { return parse.FloatOr(n.text(), fallback) }

// optionalInt returns a number without its fraction, or nil.
func (n node) optionalInt() *int {
	if i, err := strconv.Atoi(n.text()); err == nil {
		return &i
	}
	if f := n.float(math.NaN()); math.Abs(f) < math.MaxInt {
		return new(int(f))
	}
	return nil
}

func (n node) int(fallback int) int {
	if i := n.optionalInt(); i != nil {
		return *i
	}
	return fallback
}

func (n node) counter() getters.Counter {
	if count, err := strconv.ParseUint(n.text(), 10, 64); err == nil {
		return getters.Counter{Count: count, Known: true}
	}
	if f := n.float(-1); f >= 0 && f < math.MaxUint64 {
		return getters.Counter{Count: uint64(f), Known: true}
	}
	return getters.Counter{}
}

// allKeys returns the keys of several objects, each once, in order.
func allKeys(objects ...node) (keys []string) {
	seen := map[string]bool{}
	for _, object := range objects {
		for key := range object.members() {
			if !seen[key] {
				seen[key], keys = true, append(keys, key)
			}
		}
	}
	return keys
}
