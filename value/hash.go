package value

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

// Hashable reports whether v may be a dict's key or a set's member.
func Hashable(v any) bool {
	return new(Walk).hashable(v, 0)
}

func (w *Walk) hashable(v any, depth int) bool {
	w.Visit(depth)
	items, _ := v.(Tuple)
	return !IsMutable(v) && !slices.ContainsFunc(items, func(item any) bool { return !w.hashable(item, depth+1) })
}

// compositeKey stands in a Go map for a value that Go cannot compare.
type compositeKey string

// hashKey returns a comparable stand-in that is the same for equal values.
func hashKey(v any) any {
	switch key := v.(type) {
	case bool:
		return boolInt(key)
	case float64:
		if math.IsNaN(key) {
			return compositeKey("nan") // or it could be stored, but never found or deleted
		}
		if key == math.Trunc(key) && !math.IsInf(key, 0) {
			whole, _ := big.NewFloat(key).Int(nil)
			return hashKey(Int(whole))
		}
	case *big.Int:
		return compositeKey(key.String())
	case Tuple:
		var text strings.Builder
		new(Walk).writeKey(&text, key, 0)
		return compositeKey(text.String())
	}
	return v
}

func (w *Walk) writeKey(text *strings.Builder, v any, depth int) {
	w.Visit(depth)
	checkText(text.Len())
	tuple, ok := v.(Tuple)
	if !ok {
		switch key := hashKey(v).(type) {
		case compositeKey:
			text.WriteString(string(key))
		default:
			text.WriteString(Repr(key))
		}
		return
	}
	text.WriteByte('(')
	for _, item := range tuple {
		w.writeKey(text, item, depth+1)
		text.WriteByte(',')
	}
	text.WriteByte(')')
}

func boolInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
