package value

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
)

// Bag is a set that also takes lists and dicts, so that comparing two lists of
// them, such as ACLs, does not cost the square of their length.
type Bag struct {
	walk    Walk
	seed    maphash.Seed
	buckets map[uint64][]any
}

// NewBag returns a bag of the given values.
func NewBag(values ...any) *Bag {
	b := &Bag{seed: maphash.MakeSeed(), buckets: make(map[uint64][]any, len(values))}
	for _, v := range values {
		b.Add(v)
	}
	return b
}

// Has reports whether the bag holds an equal of v.
func (b *Bag) Has(v any) bool { return hasEqual(b.buckets[b.hash(v, 0)], v) }

// Add puts v in the bag, and reports whether it is new.
func (b *Bag) Add(v any) bool {
	sum := b.hash(v, 0)
	isNew := !hasEqual(b.buckets[sum], v)
	if isNew {
		b.buckets[sum] = append(b.buckets[sum], v)
	}
	return isNew
}

func hasEqual(values []any, v any) bool {
	return slices.ContainsFunc(values, func(other any) bool { return Equal(v, other) })
}

// hash is the same for equal values: for 1 and 1.0, and for dicts in any order.
func (b *Bag) hash(v any, depth int) (sum uint64) {
	b.walk.Visit(depth)
	switch v := v.(type) {
	case *Set:
		return b.hash(&v.members, depth)
	case *Dict:
		for key, item := range v.All() {
			sum += maphash.Comparable(b.seed, [2]any{hashKey(key), b.hash(item, depth+1)})
		}
	case *List, Tuple:
		for _, item := range Members(v) {
			sum = maphash.Comparable(b.seed, [2]uint64{sum, b.hash(item, depth+1)})
		}
	default:
		if IsNaN(v) { // it equals nothing, so many would crowd one bucket
			return rand.Uint64()
		}
		return maphash.Comparable(b.seed, hashKey(v))
	}
	return sum
}
