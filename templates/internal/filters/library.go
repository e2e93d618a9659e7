// Package filters holds the table of filters and tests that a template can use,
// and those of Jinja 3.1 that Salt 3006 leaves in force. Salt's own, which replace
// Jinja's max, min, tojson and unique, join the table as an [Extension].
//
// Filters that Jinja makes lazy return a list, which can be read twice, or a
// [python.EmptyGenerator]. Markup is plain text, which the engine tracks. Like
// package python, they refuse to build a value past the limits, and their callers
// defer [value.Recover].
package filters

import (
	"context"
	"maps"
	"slices"
	"time"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// Env is what a filter knows about the template that uses it.
type Env struct {
	Lenient bool              // whether the undefined values that filters make are lenient
	Newline string            // the template's line end; "" means "\n"
	Step    func(n int) error // accounts for the work of a filter's loop
	// Searched, if it is not nil, accounts for processor time spent in regular expressions.
	Searched func(time.Duration) error
	// Varied, if it is not nil, is told of each use of a [Varying] filter.
	Varied func()
	// FirstOnly says that no more than the first item of the result will be read.
	FirstOnly bool
}

// Undefined returns an undefined value with a hint for its error.
func (env Env) Undefined(hint string) python.Undefined {
	return python.Undefined{Hint: hint, Lenient: env.Lenient}
}

// Filter is v | name(args).
type Filter func(ctx context.Context, env Env, v any, args value.Args) (any, error)

// Varying marks a filter that uses chance or the time, so that no other render reuses the output.
func Varying(filter Filter) Filter {
	return func(ctx context.Context, env Env, v any, args value.Args) (any, error) {
		if env.Varied != nil {
			env.Varied()
		}
		return filter(ctx, env, v, args)
	}
}

// Test is v is name(args).
type Test func(ctx context.Context, env Env, v any, args value.Args) (bool, error)

// Library is the table of filters and tests. It never changes once it is built.
type Library struct {
	filters map[string]Filter
	tests   map[string]Test
}

// Extension holds filters and tests from outside this package.
type Extension struct {
	Filters map[string]Filter
	Tests   map[string]Test
}

// NewLibrary returns Jinja's filters and tests, and those of the extensions.
// Of several with one name, the last extension's wins.
func NewLibrary(extensions ...Extension) *Library {
	l := &Library{}
	l.filters, l.tests = l.jinjaFilters(), l.jinjaTests()
	for _, extension := range extensions {
		for name, filter := range extension.Filters {
			l.filters[name] = takingLists(filter)
		}
		maps.Copy(l.tests, extension.Tests)
	}
	return l
}

// Filter finds a filter by name.
func (l *Library) Filter(name string) (Filter, bool) {
	filter, ok := l.filters[name]
	return filter, ok
}

// Test finds a test by name.
func (l *Library) Test(name string) (Test, bool) {
	test, ok := l.tests[name]
	return test, ok
}

// FilterNames returns the names of the filters, sorted.
func (l *Library) FilterNames() []string { return slices.Sorted(maps.Keys(l.filters)) }

// TestNames returns the names of the tests, sorted.
func (l *Library) TestNames() []string { return slices.Sorted(maps.Keys(l.tests)) }
