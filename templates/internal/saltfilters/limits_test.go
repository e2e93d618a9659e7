package saltfilters_test

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/saltfilters"
	"goproxy/value"
)

func newLibrary() *filters.Library {
	return filters.NewLibrary(filters.Extension{Filters: saltfilters.Filters(), Tests: saltfilters.Tests()})
}

func TestLimits(t *testing.T) {
	cycle := &value.List{}
	cycle.Append(cycle)
	wide := value.NewList(slices.Repeat([]any{1}, 3000)...)
	library := newLibrary()
	for name, operands := range map[string][]any{
		"network_hosts":      {"2001:db8::/64"},
		"flatten":            {cycle},
		"unique":             {cycle},
		"yaml":               {cycle},
		"json_encode_list":   {cycle},
		"product":            {wide, wide},
		"permutations":       {strings.Repeat("a", 100)},
		"random_str":         {1 << 30},
		"json":               {1, true, 1 << 30},
		"set_dict_key_value": {&value.Dict{}, strings.Repeat("a:", 1000), 1},
		"json_query":         {wide, strings.Repeat("[@,@][] | ", 50) + "@"},
	} {
		_, err := apply(t.Context(), library, name, operands[0], value.Args{Positional: operands[1:]})
		if _, ok := errors.AsType[*value.LimitError](err); !ok {
			t.Errorf("%s: got %v; want a limit's error", name, err)
		}
	}
}

func TestResultsThatCannotBeRecorded(t *testing.T) {
	library := newLibrary()
	for _, c := range []struct {
		name string
		v    any
		want string
	}{
		{"gen_mac", "AC:DE:48", `^AC:DE:48(:[0-9A-F]{2}){3}$`},
		{"random_str", 10, `^[A-Za-z0-9+/]{10}$`},
		{"random_hash", 0, `^cfcd208495d565ef66e7dff9f98764da$`},
		{"rand_str", 99, `^[0-9a-f]{32}$`},
		{"random_shuffle", value.NewList(1, 2), `^\[(1, 2|2, 1)\]$`},
		{"strftime", nil, `^\d{4}-\d\d-\d\d$`},
		{"strftime", "2002/12/25", `^2002-12-25$`},
	} {
		got, err := apply(t.Context(), library, c.name, c.v, value.Args{})
		if err != nil || !regexp.MustCompile(c.want).MatchString(value.Str(got)) {
			t.Errorf("%v | %s = %v, %v; want %s", c.v, c.name, got, err, c.want)
		}
	}
}

// FuzzFilters looks for a panic, in any filter.
func FuzzFilters(f *testing.F) {
	f.Add(`[[{"a": [1, "b"]}, "10.0.0.0/30"], "[?a].a[]"]`)
	f.Add(`["fe80::1%e/127", 2, null]`)
	library, names := newLibrary(), slices.Sorted(maps.Keys(saltfilters.Filters()))
	f.Fuzz(func(t *testing.T, call string) {
		for _, name := range names {
			parsed, _ := value.ParseJSON(call)
			if operands, _ := value.Items(parsed); len(operands) > 0 {
				for given := range operands {
					_, _ = apply(t.Context(), library, name, operands[0], value.Args{Positional: operands[1 : given+1]})
				}
			}
		}
	})
}
