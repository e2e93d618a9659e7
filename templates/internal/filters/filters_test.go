package filters_test

import (
	"context"
	"errors"
	"testing"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python/rendertest"
	"goproxy/value"
)

func TestResultsMatchSalt(t *testing.T) { rendertest.Recorded(t, "testdata/salt.jsonl") }

func TestHugeResultsAreRefused(t *testing.T) {
	rendertest.Limited(t, "text size",
		`'x' | center(10**10)`,
		`'x' | indent(10**10)`,
		`('a\n' * 10**4) | indent(10**5)`,
		`(['x' * 10**6] * 10**3) | join`,
		`(['x'] * 10**3) | map('center', 10**7)`,
		`([['x'] * 10**3] * 10**3) | map('map', 'center', 10**4)`,
		`('x' * 10**5) | replace('', 'y' * 10**5)`,
		`('a ' * 10**4) | wordwrap(1, wrapstring='x' * 10**5)`,
		`('ab.com ' * 10**4) | urlize(target='x' * 10**5)`,
	)
	rendertest.Limited(t, "number of elements",
		`[1] | batch(10**10, 0)`,
		`[1] | slice(10**10)`,
		`([[0] * 10**4] * 10**4) | sum(start=[])`,
		`([[0] * 10**4] * 10**4) | pprint`,
		`('x' * 3000000) | list`,
	)
	rendertest.Limited(t, "integer size", `('9' * 10**5) | int`, `1.5 | round(10**9, 'ceil')`)
	rendertest.Limited(t, "number of steps",
		`([0] * 10**5) | select('in', [0] * 10**5)`,
		`(['x' * 10**7] * 10**5) | sort(case_sensitive=true)`,
	)
}

func TestErrorsNameTheCause(t *testing.T) {
	rendertest.Explained(t, map[string]string{
		`[{'a': 1}] | map(attribute='b') | join`: "'dict object' has no attribute 'b'",
		`[{'a': 1}, {}] | sort(attribute='a')`:   "'dict object' has no attribute 'a'",
		`[] | first | upper`:                     "No first item, sequence was empty.",
		`vlan | int`:                             "'vlan' is undefined",
		`[1] | map('uper')`:                      `there is no filter named "uper"`,
		`[1] | select('od')`:                     `there is no test named "od"`,
		`[1] | dictsort`:                         "expected a mapping, not list",
		`'a' | indent(widht=2)`:                  "there is no argument named 'widht'",
	})
}

func apply(ctx context.Context, l *filters.Library, env filters.Env, name string, v any, args ...any) (any, error) {
	filter, _ := l.Filter(name)
	env.Step = func(int) error { return ctx.Err() } // as a render's meter does
	return filter(ctx, env, v, value.Args{Positional: args})
}

func TestExtensionsWinAndAreSeenByOtherFilters(t *testing.T) {
	typeName := func(_ context.Context, _ filters.Env, v any, _ value.Args) (any, error) {
		return value.TypeName(v), nil
	}
	isTwo := func(_ context.Context, _ filters.Env, v any, _ value.Args) (bool, error) { return v == 2, nil }
	library := filters.NewLibrary(filters.Extension{
		Filters: map[string]filters.Filter{"upper": typeName, "kind": typeName},
		Tests:   map[string]filters.Test{"odd": isTwo, "two": isTwo},
	})
	nothing, err := apply(t.Context(), library, filters.Env{}, "select", value.NewList())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		filter, argument string
		input            *value.List
		want             string
	}{
		{"map", "upper", value.NewList("a"), "['str']"},
		{"map", "kind", value.NewList(nothing), "['list']"},
		{"select", "odd", value.NewList(1, 2), "[2]"},
		{"reject", "two", value.NewList(1, 2), "[1]"},
		{"select", "filter", value.NewList("kind", "two", "join"), "['kind', 'join']"},
		{"select", "test", value.NewList("kind", "two", "even"), "['two', 'even']"},
	} {
		got, err := apply(t.Context(), library, filters.Env{}, c.filter, c.input, c.argument)
		if err != nil || value.Repr(got) != c.want {
			t.Errorf("%s(%q) gave %s, %v; want %s", c.filter, c.argument, value.Repr(got), err, c.want)
		}
	}
}

func TestLoopsEndWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"select", "sort", "sum", "join"} {
		if _, err := apply(ctx, filters.NewLibrary(), filters.Env{}, name, value.NewList(1)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestWordWrapUsesTheTemplatesLineEnd(t *testing.T) {
	got, err := apply(t.Context(), filters.NewLibrary(), filters.Env{Newline: "\r\n"}, "wordwrap", "to core", 4)
	if got != "to\r\ncore" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRandomReachesEveryElement(t *testing.T) {
	library, seen := filters.NewLibrary(), value.NewSet()
	for range 200 {
		item, err := apply(t.Context(), library, filters.Env{}, "random", "abc")
		if err != nil {
			t.Fatal(err)
		}
		seen.Add(item)
	}
	if !value.Equal(seen, value.NewSet("a", "b", "c")) {
		t.Errorf("picked %s", value.Repr(seen))
	}
}
