package saltfilters_test

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

var table = flag.String("table", "testdata/salt.jsonl", "the file of results recorded from Salt")

func TestMain(m *testing.M) {
	time.Local = time.UTC // as when the dates were recorded
	os.Exit(m.Run())
}

// Each line is [name, [input, arguments...], keywords, repr of the result or null for an error].
// A name that starts with "is " is a test's.
func TestResultsMatchSalt(t *testing.T) {
	text, err := os.ReadFile(*table)
	if err != nil {
		t.Fatal(err)
	}
	library := newLibrary()
	for line := range strings.Lines(string(text)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		fields, _ := value.Items(untag(parsed))
		operands, _ := value.Items(fields[1])
		keywords, _ := fields[2].(*value.Dict)
		result, err := apply(t.Context(), library, value.Str(fields[0]), operands[0], value.Args{Positional: operands[1:], Keywords: keywords})
		var got any
		if err == nil {
			got = show(result)
		}
		if got != fields[3] {
			t.Errorf("%s gave %q, %v", strings.TrimSpace(line), value.Str(got), err)
		}
	}
}

func apply(ctx context.Context, library *filters.Library, name string, v any, args value.Args) (_ any, err error) {
	defer value.Recover(&err)
	env := filters.Env{Step: func(int) error { return ctx.Err() }}
	if name, ok := strings.CutPrefix(name, "is "); ok {
		test, _ := library.Test(name)
		return test(ctx, env, v, args)
	}
	filter, _ := library.Filter(name)
	return filter(ctx, env, v, args)
}

// show is repr, with the members of a set sorted.
func show(v any) string {
	set, ok := v.(*value.Set)
	if !ok {
		return value.Repr(v)
	}
	var members []string
	for _, member := range set.Members() {
		members = append(members, value.Repr(member))
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ", ") + "}"
}

// untag builds the values that JSON lacks, from objects such as {"$tuple": [1, 2]}.
func untag(v any) any {
	switch v := v.(type) {
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = untag(item)
		}
	case *value.Dict:
		for key, item := range v.All() {
			item = untag(item)
			v.Set(key, item)
			items, _ := value.Items(item)
			switch key {
			case "$tuple":
				return value.Tuple(items)
			case "$dict":
				return value.NewDict(items...)
			case "$bytes":
				return value.Bytes(value.Str(item))
			case "$undefined":
				return python.Undefined{Hint: "'x' is undefined"}
			}
		}
	}
	return v
}
