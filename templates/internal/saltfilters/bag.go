package saltfilters

import (
	"hash/maphash"
	"slices"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// bag is a set that also takes lists and dicts, so that comparing two lists
// of them does not cost the square of their length.
type bag struct {
	seed    maphash.Seed
	buckets map[uint64][]any
	survey  survey
}

func newBag() *bag { return &bag{seed: maphash.MakeSeed(), buckets: map[uint64][]any{}} }

// find reports whether the bag holds an equal of v, and where that belongs.
func (b *bag) find(v any) (bucket uint64, found bool, err error) {
	if err := b.survey.visit(v, 0); err != nil {
		return 0, false, err
	}
	bucket = b.hash(v)
	found = slices.ContainsFunc(b.buckets[bucket], func(other any) bool { return value.Equal(v, other) })
	return bucket, found, python.Usable(v)
}

// add puts v in the bag, and reports whether it is new.
func (b *bag) add(v any) (bool, error) {
	bucket, found, err := b.find(v)
	if !found {
		b.buckets[bucket] = append(b.buckets[bucket], v)
	}
	return !found, err
}

// hash is the same for equal values: for 1 and 1.0, and for dicts in any order.
func (b *bag) hash(v any) (sum uint64) {
	switch v := v.(type) {
	case string:
		return maphash.String(b.seed, v)
	case value.Bytes:
		return maphash.String(b.seed, string(v))
	case *value.Dict:
		for key, item := range v.All() {
			sum += maphash.Comparable(b.seed, [2]uint64{b.hash(key), b.hash(item)})
		}
	case *value.Set:
		for _, member := range v.Members() {
			sum += b.hash(member)
		}
	}
	if value.IsNumber(v) {
		f, _ := python.Float(v)
		return maphash.Comparable(b.seed, f)
	}
	items, _ := value.Items(v)
	for _, item := range items {
		sum = maphash.Comparable(b.seed, [2]uint64{sum, b.hash(item)})
	}
	return sum
}

// selectIn lists the elements of v that are in container, or those that are not.
func selectIn(v, container any, wanted bool) (*value.List, error) {
	contains := func(item any) (bool, error) { return python.Contains(container, item) }
	if items, ok := value.Items(container); ok {
		b := newBag()
		for _, item := range items {
			if _, err := b.add(item); err != nil {
				return nil, err
			}
		}
		contains = func(item any) (bool, error) {
			_, found, err := b.find(item)
			return found, err
		}
	}
	return keepItems(v, func(item any) (bool, error) {
		found, err := contains(item)
		return found == wanted, err
	})
}
