package value

import (
	"math/big"
	"testing"
)

func identity(t *testing.T, v any) Identity {
	t.Helper()
	id, ok := IdentityOf(v)
	if !ok {
		t.Fatalf("%s has no identity", Repr(v))
	}
	return id
}

func TestIdentitySurvivesCopiesAndTellsEqualsApart(t *testing.T) {
	t.Parallel()
	for _, plain := range []any{0, 8, 3900010, 4.3, 0.0, true, "", "x", "text", new(big.Int).Lsh(big.NewInt(1), 80)} {
		v, other := Distinct(plain), Distinct(plain)
		if Repr(v) != Repr(plain) || identity(t, v) == identity(t, plain) || identity(t, v) == identity(t, other) {
			t.Errorf("%s is not distinct from its equals", Repr(plain))
		}
		d := Freeze(Clone(NewDict(v, NewList(Tuple{v})))).Thaw().(*Dict)
		if key, item := d.Keys()[0], d.Get(plain).(*List).Items[0].(Tuple)[0]; identity(t, key) != identity(t, v) || identity(t, item) != identity(t, v) {
			t.Errorf("%s lost its identity in a copy", Repr(plain))
		}
	}
}

func TestADocumentKnowsHowItsMisreadValuesWereWritten(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a: 4.30\nb: 4.3\nc: [010, 10]\n":       "{'a': '4.30', 'b': 4.3, 'c': ['010', 10]}",
		"65000:10: x\nasn: 65000.10\n":          "{'65000:10': 'x', 'asn': '65000.10'}",
		"a: &x 010\nb: *x\n":                    "{'a': '010', 'b': '010'}",
		"key: ! Secr3t\nb: !\nc: ! 12\nd: ''\n": "{'key': '! Secr3t', 'b': '!', 'c': '! 12', 'd': ''}",
		"mode: 0644\nmask: 0x10\n":              "{'mode': 644, 'mask': 16}",
	} {
		doc, err := ReadYAML(text)
		if got := Repr(doc.AsWritten()); err != nil || got != want {
			t.Errorf("%q as written is %s (%v), not %s", text, got, err, want)
		}
		if plain, _ := ParseYAML(text); Repr(plain) != Repr(doc.Value) {
			t.Errorf("%q reads as %s, not %s", text, Repr(doc.Value), Repr(plain))
		}
	}
}
