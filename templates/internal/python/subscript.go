package python

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"unicode/utf8"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// Attributes is an object with named members.
type Attributes interface {
	value.Object
	Attribute(name string) (any, bool)
}

// Item is Jinja's v[key]: an item first, then a method or attribute.
// An undefined v or key finds nothing; the caller reports that.
func Item(v, key any) (any, bool) {
	if item, ok := element(v, key); ok {
		return item, true
	}
	if name, ok := key.(string); ok {
		return Member(v, name)
	}
	return nil, false
}

// Member is Python's getattr: a method or attribute, and never an item.
func Member(v any, name string) (any, bool) {
	if method, ok := Method(v, name); ok {
		return method, true
	}
	switch v := v.(type) {
	case engine.Foreign:
		member, found, err := v.Member(name)
		if err != nil {
			panic(err) // a look-up has no other way to fail, as in [engine.Request.Ask]
		}
		return member, found
	case Attributes:
		return v.Attribute(name)
	case value.Tuple:
		return groupField(v, name)
	case bool, int, *big.Int, float64:
		return numberField(v, name)
	}
	return nil, false
}

// groupField names the halves of the pairs that the groupby filter makes.
// They are plain tuples, so that they unpack, compare and serialise as such.
func groupField(pair value.Tuple, name string) (any, bool) {
	i := slices.Index([]string{"grouper", "list"}, name)
	if i < 0 || len(pair) != 2 || !Is[*value.List](pair[1]) {
		return nil, false
	}
	return pair[i], true
}

func element(v, key any) (any, bool) {
	if d, ok := v.(*value.Dict); ok {
		if CheckKey(key) != nil {
			return nil, false
		}
		return d.Lookup(key)
	}
	i, ok := index(key)
	if !ok {
		return nil, false
	}
	switch v := v.(type) {
	case string:
		return characterAt(v, i)
	case value.Bytes:
		if i, ok := position(i, len(v)); ok {
			return int(v[i]), true
		}
	default:
		items, _ := value.Items(v)
		if i, ok := position(i, len(items)); ok {
			return items[i], true
		}
	}
	return nil, false
}

// index reads an integer that counts or locates something. One beyond any
// real size is clamped, so that sums of indexes cannot overflow.
func index(v any) (int, bool) {
	const far = 1 << 60
	if n, ok := v.(*big.Int); ok {
		return n.Sign() * far, true
	}
	n, ok := smallInt(v)
	return min(max(n, -far), far), ok
}

// position resolves an index that may count from the end.
func position(i, length int) (int, bool) {
	if i < 0 {
		i += length
	}
	return i, 0 <= i && i < length
}

// clamp resolves the end of a slice, which may count from the end or lie outside.
func clamp(i, length int) int {
	i, _ = position(i, length)
	return min(max(i, 0), length)
}

func characterAt(text string, i int) (any, bool) {
	if i < 0 {
		i += utf8.RuneCountInString(text)
	}
	rest := text[len(Prefix(text, i)):]
	if i < 0 || rest == "" {
		return nil, false
	}
	return Prefix(rest, 1), true
}

// Prefix returns at most the first n characters of text.
func Prefix(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for offset := range text {
		if n <= 0 {
			return text[:offset]
		}
		n--
	}
	return text
}

// Slice returns v[start:stop:step]. An absent bound is nil.
func Slice(v, start, stop, step any) (any, error) {
	switch v = Listed(v); v.(type) {
	case string, value.Bytes, *value.List, value.Tuple:
	default:
		return nil, fmt.Errorf("cannot slice: %w", WrongType("a text or a list", v))
	}
	length, _ := Len(v)
	s, err := newStride(start, stop, step, length)
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case string:
		return sliceText(v, s), nil
	case value.Bytes:
		return value.Bytes(pick([]byte(v), s)), nil
	case value.Tuple:
		return value.Tuple(pick(v, s)), nil
	}
	items, _ := value.Items(v)
	return value.NewList(pick(items, s)...), nil
}

// stride is a slice, resolved against a length.
type stride struct{ start, stop, step, count int }

// SliceIndexes resolves the bounds of a slice against a length.
func SliceIndexes(start, stop, step any, length int) (from, to, by int, _ error) {
	s, err := newStride(start, stop, step, length)
	return s.start, s.stop, s.step, err
}

func newStride(start, stop, step any, length int) (stride, error) {
	for _, bound := range [...]any{start, stop, step} {
		if _, ok := index(bound); !ok && bound != nil {
			return stride{}, fmt.Errorf("cannot slice: %w", WrongType("an integer", bound))
		}
	}
	by := 1
	if step != nil {
		by, _ = index(step)
	}
	resolve := func(bound any, absent, lowest int) int {
		i, given := index(bound)
		if !given {
			return absent
		}
		i, _ = position(i, length)
		return min(max(i, lowest), length+lowest)
	}
	switch {
	case by > 0:
		from, to := resolve(start, 0, 0), resolve(stop, length, 0)
		return stride{from, to, by, max(0, (to-from+by-1)/by)}, nil
	case by < 0:
		from, to := resolve(start, length-1, -1), resolve(stop, -1, -1)
		return stride{from, to, by, max(0, (to-from+by+1)/by)}, nil
	}
	return stride{}, errors.New("a slice's step cannot be zero")
}

func pick[T any](elements []T, s stride) []T {
	picked := make([]T, s.count)
	for i := range picked {
		picked[i] = elements[s.start+i*s.step]
	}
	return picked
}

func sliceText(text string, s stride) string {
	switch {
	case s.step == 1:
		return Prefix(text[len(Prefix(text, s.start)):], s.count)
	case isASCII(text):
		return string(pick([]byte(text), s))
	}
	return string(pick([]rune(text), s))
}
