package data

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"goproxy/value"
)

func parse(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := value.ParseYAML(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.(*value.Dict)
}

func TestGlob(t *testing.T) {
	for _, test := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true}, {"a*c", "a/b.c", true}, {"*ab*ab", "abaab", true}, {"a*", "Ab", false},
		{"z?rich", "zürich", true}, {"[ä-ü]", "ö", true}, {"[!a-c]", "b", false}, {"[^a]", "b", false},
		{"[]]", "]", true}, {"[!]]", "a", true}, {"[a-]", "-", true}, {"[z-a]", "m", false},
		{"[a", "[a", true}, {"[]", "[]", true}, {`a\*`, `a\b`, true},
	} {
		if got := Glob(test.pattern, test.text); got != test.want {
			t.Errorf("Glob(%q, %q) = %v", test.pattern, test.text, got)
		}
	}
}

func TestMergeSharesNothingWithItsInputs(t *testing.T) {
	base, over := parse(t, "{a: {l: [1]}}"), parse(t, "{b: {l: [2]}}")
	for _, entry := range Merge(base, over, Merging{}).All() {
		entry.(*value.Dict).Get("l").(*value.List).Append(0)
	}
	if got, want := value.Repr(value.Tuple{base, over}), "({'a': {'l': [1]}}, {'b': {'l': [2]}})"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMergeIntoAnAnchorReachesItsAliases(t *testing.T) {
	merged := Merge(parse(t, "{e1: &port {mtu: 1500}, e2: *port}"), parse(t, "{e1: {mtu: 9214}}"), Merging{})
	if got := Get(merged, "e2:mtu", nil, ""); got != 9214 {
		t.Errorf("got %v, want 9214", got)
	}
}

func TestUnionAgreesWithEqual(t *testing.T) {
	lists := rapid.SliceOf(rapid.SampledFrom([]any{
		nil, true, false, 0, 1, 1.0, "1", value.NewList(1), value.NewList(true), value.Tuple{1},
		value.NewDict("a", 1, "b", 2), value.NewDict("b", 2.0, "a", 1), value.NewDict("a", 2, "b", 1),
	}))
	rapid.Check(t, func(t *rapid.T) {
		first, second := lists.Draw(t, "first"), lists.Draw(t, "second")
		want := value.ListOf(first)
		for _, item := range second {
			if !slices.ContainsFunc(first, func(other any) bool { return value.Equal(item, other) }) {
				want.Append(item)
			}
		}
		if got := Union(value.ListOf(first), value.ListOf(second)); value.Repr(got) != value.Repr(want) {
			t.Errorf("got %s, want %s", value.Repr(got), value.Repr(want))
		}
	})
}

func TestWalksStopAtAValueThatContainsItself(t *testing.T) {
	loop := &value.Dict{}
	loop.Set("self", loop)
	for name, walk := range map[string]func(){
		"Update": func() { Update(loop, loop, false) },
		"Union":  func() { Union(value.NewList(loop), value.NewList()) },
		"Size":   func() { value.Size(loop) },
	} {
		err := func() (err error) {
			defer value.Recover(&err)
			walk()
			return nil
		}()
		if _, limited := errors.AsType[*value.LimitError](err); !limited {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}
