package wire

import (
	"bytes"
	"errors"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goproxy/value"
)

func TestEncodingsAreSalts(t *testing.T) {
	for _, want := range recorded(t).Values {
		v, err := Unpack(want.Sent)
		must(t, err)
		check(t, "unpacked", value.Repr(v), want.Repr)
		if len(want.Signed) > 0 { // a datetime has become text
			packed, err := Pack(v)
			must(t, err)
			check(t, want.Repr, packed, want.Signed)
		}
	}
}

func TestWhatMsgpackLacksIsPackedAsItsNearest(t *testing.T) {
	for want, v := range map[string]any{
		"'18446744073709551616'": new(big.Int).Lsh(big.NewInt(1), 64),
		"[1, 2]":                 value.Tuple{1, 2},
		"[3]":                    value.NewSet(3),
		"[]":                     value.Tuple(nil),
		"{}":                     &value.Dict{},
		"'text'":                 value.Bytes("text"),
		`b'\xff'`:                "\xff",
		"{'(1, 2)': 3}":          value.NewDict(value.Tuple{1, 2}, 3),
	} {
		packed, err := Pack(v)
		must(t, err)
		got, err := Unpack(packed)
		must(t, err)
		check(t, "unpacked", value.Repr(got), want)
	}
}

func TestBadMsgpackIsRefused(t *testing.T) {
	for packed, want := range map[string]string{
		"":                           "EOF",
		"\x01\x02":                   "there is more after the value",
		"\xc1":                       "invalid code",
		"\x81\x90\x01":               "a list stands as a key",
		"\x82\x01\x01":               "EOF",
		"\xdd\xff\xff\xff\xff":       "EOF",
		"\xdf\xff\xff\xff\xff":       "EOF",
		"\xdb\x03\xff\xff\xff":       "EOF",
		"\xdb\xff\xff\xff\xff":       "the size of a message",
		"\xc9\xff\xff\xff\xffN":      "the size of a message",
		strings.Repeat("\x91", 1000): "the depth of a message",
	} {
		checkMemory(t, nil, func() {
			_, err := Unpack([]byte(packed))
			checkError(t, want, err, want)
		})
	}
}

func TestPackRefusesWhatNoMasterCouldTake(t *testing.T) {
	loop := &value.List{}
	loop.Append(loop)
	for name, v := range map[string]any{"a loop": loop, "too much": strings.Repeat("x", MaxMessage)} {
		_, err := Pack(v)
		if _, isLimit := errors.AsType[*value.LimitError](err); !isLimit {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	key := rapid.OneOf(rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny())
	scalar := rapid.OneOf(key,
		rapid.Map(rapid.Uint64(), func(n uint64) any { return value.Int(new(big.Int).SetUint64(n)) }),
		rapid.Map(rapid.String(), func(text string) any { return value.Bytes("\xff" + text) }),
	)
	if depth == 0 {
		return scalar
	}
	items := rapid.SliceOfN(anyValue(depth-1), 0, 20)
	return rapid.OneOf(scalar,
		rapid.Map(items, func(items []any) any { return value.NewList(items...) }),
		rapid.Custom(func(t *rapid.T) any {
			dict := &value.Dict{}
			for _, item := range items.Draw(t, "items") {
				dict.Set(key.Draw(t, "key"), item)
			}
			return dict
		}),
	)
}

func TestValuesSurviveTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(3).Draw(t, "value")
		packed, packErr := Pack(v)
		got, err := Unpack(packed)
		if err = errors.Join(packErr, err); err != nil || value.Repr(got) != value.Repr(v) {
			t.Fatalf("%s came back as %s, %v", value.Repr(v), value.Repr(got), err)
		}
	})
}

func FuzzUnpack(f *testing.F) {
	for _, v := range recorded(f).Values {
		f.Add([]byte(v.Sent))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var v any
		var err error
		if checkMemory(t, input, func() { v, err = Unpack(input) }); err != nil {
			return
		}
		// An extension becomes text, so only from the second packing on must nothing change.
		repack := func(v any) (any, []byte) {
			packed, err := Pack(v)
			must(t, err)
			v, err = Unpack(packed)
			must(t, err)
			return v, packed
		}
		v, _ = repack(v)
		v, second := repack(v)
		if _, third := repack(v); !bytes.Equal(second, third) {
			t.Errorf("%x became %x", second, third)
		}
	})
}
