package data

import (
	"hash/maphash"
	"math/big"
	"slices"

	"goproxy/value"
)

// Union returns a new list of the items of first, and then those of second
// that first lacks. Repeats within either list stay.
func Union(first, second *value.List) *value.List {
	h := hasher{seed: maphash.MakeSeed()}
	present := make(map[uint64][]any, len(first.Items))
	for _, item := range first.Items {
		sum := h.sum(item, 0)
		present[sum] = append(present[sum], item)
	}
	union := value.NewList(slices.Clone(first.Items)...)
	for _, item := range second.Items {
		equal := func(other any) bool { return value.Equal(item, other) }
		if !slices.ContainsFunc(present[h.sum(item, 0)], equal) {
			union.Append(item)
		}
	}
	return union
}

// hasher gives equal values equal sums, so that joining two long ACLs does not
// compare every entry with every other.
type hasher struct {
	value.Walk
	seed maphash.Seed
}

func (h *hasher) sum(v any, depth int) uint64 {
	h.Visit(depth)
	switch v := v.(type) {
	case string:
		return maphash.String(h.seed, v)
	case bool:
		if v {
			return h.sum(1.0, depth)
		}
		return h.sum(0.0, depth)
	case int:
		return maphash.Comparable(h.seed, float64(v))
	case *big.Int:
		f, _ := v.Float64()
		return maphash.Comparable(h.seed, f)
	case float64:
		return maphash.Comparable(h.seed, v)
	case *value.Dict:
		var total uint64 // a sum, since the order of keys does not count
		for key, item := range v.All() {
			total += h.pair(h.sum(key, depth+1), h.sum(item, depth+1))
		}
		return total
	}
	var total uint64
	items, _ := value.Items(v)
	for _, item := range items {
		total = h.pair(total, h.sum(item, depth+1))
	}
	return total
}

func (h *hasher) pair(a, b uint64) uint64 {
	return maphash.Comparable(h.seed, [2]uint64{a, b})
}
