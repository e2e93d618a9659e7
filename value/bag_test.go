package value_test

import (
	"math"
	"math/big"
	"testing"

	"goproxy/value"
)

func TestABagHoldsWhatIsEqual(t *testing.T) {
	huge := new(big.Int).Lsh(big.NewInt(1), 70)
	values := []any{
		nil, true, 1, 1.0, 1.5, 0, math.Copysign(0, -1), math.NaN(), huge, math.Ldexp(1, 70), "1", value.Bytes("1"),
		value.NewList(1, "a"), value.NewList(1.0, "a"), value.NewList("a", 1), value.Tuple{1, "a"},
		value.NewDict(1, value.NewList(), "b", 2), value.NewDict("b", 2.0, true, value.NewList()),
		value.NewSet(1, value.Tuple{2}), value.NewSet(value.Tuple{2.0}, 1), value.NewDict(1, nil, value.Tuple{2}, nil),
	}
	for _, a := range values {
		for _, b := range values {
			bag, want := value.NewBag(a), value.Equal(a, b)
			if has, isNew := bag.Has(b), bag.Add(b); has != want || isNew == want {
				t.Errorf("a bag of %s and %s: Has is %v, and Add %v", value.Repr(a), value.Repr(b), has, isNew)
			}
		}
	}
}
