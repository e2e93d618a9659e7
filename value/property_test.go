package value_test

import (
	"encoding/json"
	"errors"
	"flag"
	"math/big"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"goproxy/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	m.Run()
}

// hasOnlyOrdinarySpaces leaves out the texts that the YAML reader takes for pasted mistakes.
func hasOnlyOrdinarySpaces(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) || r == '\u200b' || r == '\ufeff' })
}

// values generates what both YAML and JSON can hold.
func values(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String().Filter(hasOnlyOrdinarySpaces), rapid.StringMatching(`[ \n\-:#'"0-9._a-z!&*|>\[\]{},]{0,12}`),
		rapid.SampledFrom([]string{"on", "~", "010", "65000:10", "<<", "=", "1e3"}))
	choices := []*rapid.Generator[any]{
		text.AsAny(), rapid.Int().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
		rapid.Map(rapid.Uint64(), func(n uint64) any { return value.Int(new(big.Int).Lsh(new(big.Int).SetUint64(n), 9)) }),
	}
	if depth > 0 {
		inner := values(depth - 1)
		choices = append(choices,
			rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []any) any { return value.NewList(items...) }),
			rapid.Custom(func(t *rapid.T) any {
				d := &value.Dict{}
				for _, key := range rapid.SliceOfN(text, 0, 4).Draw(t, "keys") {
					d.Set(key, inner.Draw(t, "value"))
				}
				return d
			}))
	}
	return rapid.OneOf(choices...)
}

type fataler interface{ Fatalf(string, ...any) }

// checkRoundTrip compares reprs, which also tell types and orders apart.
func checkRoundTrip(t fataler, v any, text string, writeErr error, parse func(string) (any, error)) {
	if back, err := parse(text); writeErr != nil || err != nil || value.Repr(back) != value.Repr(v) {
		t.Fatalf("%s was written as %q (%v) and read as %s (%v)", value.Repr(v), text, writeErr, value.Repr(back), err)
	}
}

func TestYAMLRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := value.NewList(values(3).Draw(t, "value"))
		text, err := value.FormatYAML(v, value.YAMLStyle{
			Flow:   rapid.SampledFrom([]value.FlowStyle{value.Block, value.Flow, value.FlowLeaves}).Draw(t, "flow"),
			Indent: rapid.IntRange(0, 9).Draw(t, "indent"), Width: rapid.IntRange(-1, 40).Draw(t, "width"), ASCII: rapid.Bool().Draw(t, "ascii"),
		})
		checkRoundTrip(t, v, text, err, value.ParseYAML)
	})
}

func TestJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := values(3).Draw(t, "value")
		text, err := value.FormatJSON(v, value.JSONStyle{Multiline: rapid.Bool().Draw(t, "multiline"), ASCII: rapid.Bool().Draw(t, "ascii")})
		checkRoundTrip(t, v, text, err, value.ParseJSON)
	})
}

func TestACloneIsEqualAndSharesNothing(t *testing.T) {
	var empty func(v any)
	empty = func(v any) {
		switch v := v.(type) {
		case *value.List:
			for i, item := range v.Items {
				empty(item)
				v.Items[i] = nil
			}
		case *value.Dict:
			for _, item := range v.All() {
				empty(item)
			}
			v.Clear()
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		v := values(3).Draw(t, "value")
		before, clone := value.Repr(v), value.Clone(v)
		equal := value.Equal(v, clone)
		if empty(clone); !equal || value.Repr(v) != before {
			t.Fatalf("%s: its clone was equal: %v; emptying that left %s", before, equal, value.Repr(v))
		}
	})
}

func TestDictAgreesWithAListOfPairs(t *testing.T) {
	type pair struct{ key, v any }
	keys := rapid.OneOf(rapid.IntRange(0, 30).AsAny(), rapid.SampledFrom([]any{
		nil, true, false, 1.0, 1.5, "1", "", value.Bytes("1"), value.Tuple{1, "a"}, value.Tuple{1.0, "a"}, value.Tuple{"1", "a"},
		0x1p70, new(big.Int).Lsh(big.NewInt(1), 70),
	}))
	rapid.Check(t, func(t *rapid.T) {
		d, model := &value.Dict{}, []pair{}
		for step := range rapid.IntRange(0, 120).Draw(t, "steps") {
			key := keys.Draw(t, "key")
			i := slices.IndexFunc(model, func(p pair) bool { return value.Equal(p.key, key) })
			if v, found := d.Lookup(key); found != (i >= 0) || found && v != model[i].v {
				t.Fatalf("%s in %s gives %v, %v", value.Repr(key), value.Repr(d), v, found)
			}
			switch action := rapid.IntRange(0, 5).Draw(t, "action"); {
			case action == 0:
				d = d.Copy()
			case action <= 2:
				if d.Delete(key); i >= 0 {
					model = slices.Delete(model, i, i+1)
				}
			case i >= 0:
				d.Set(key, step)
				model[i].v = step
			default:
				d.Set(key, step)
				model = append(model, pair{key, step})
			}
		}
		var want []string
		for _, p := range model {
			want = append(want, value.Repr(p.key)+": "+value.Repr(p.v))
		}
		if got := value.Repr(d); got != "{"+strings.Join(want, ", ")+"}" || d.Len() != len(model) {
			t.Fatalf("got %s of length %d, want %v", got, d.Len(), want)
		}
	})
}

func checkSyntaxError(t *testing.T, text string, err error) {
	if syntax, ok := errors.AsType[*value.SyntaxError](err); !ok || syntax.Line < 1 || syntax.Line > len(text)+1 {
		t.Fatalf("%q gave %v, which names no line of it", text, err)
	}
}

func FuzzYAML(f *testing.F) {
	rows := recorded[yamlRow](f, "yaml.jsonl")
	for _, row := range rows[len(rows)-40:] {
		f.Add(row.Text)
	}
	f.Add("%YAML 1.2\n---\n- !!set {a}\n- !!binary aGk=\n- [salt://a?b=c, \"\\/\"]\n- !!pairs [a: 1]\n")
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := value.ReadYAML(text)
		v, plainErr := value.ParseYAML(text)
		if (err == nil) != (plainErr == nil) {
			t.Fatalf("%q gives %v with lines, and %v without", text, err, plainErr)
		}
		if err != nil {
			checkSyntaxError(t, text, err)
			return
		}
		if doc.Line("top", 0, "k0") < 0 || value.Repr(v) != value.Repr(doc.Value) {
			t.Fatalf("%q gives %s with lines, and %s without", text, value.Repr(doc.Value), value.Repr(v))
		}
		if !strings.Contains(text, "!") { // a tag can make tuples, which come back as lists
			written, err := value.FormatYAML(v, value.YAMLStyle{ASCII: true})
			checkRoundTrip(t, v, written, err, value.ParseYAML)
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e3, null, true], "a": {}}`, `"\ud83d\ude00\n"`, `[NaN, -Infinity]`, `[1,]`, `123456789012345678901`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := value.ParseJSON(text)
		if err != nil {
			checkSyntaxError(t, text, err)
		}
		isComparable := !strings.ContainsAny(text, "NI\ufeff\ufffd") && !errors.As(err, new(*value.LimitError))
		if isComparable && json.Valid([]byte(text)) != (err == nil) {
			t.Fatalf("%q gave %v, unlike encoding/json", text, err)
		}
		if err == nil {
			written, err := value.FormatJSON(v, value.JSONStyle{})
			checkRoundTrip(t, v, written, err, value.ParseJSON)
		}
	})
}
