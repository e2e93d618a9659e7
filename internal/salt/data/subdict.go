package data

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/value"
)

// Comparison reports whether text matches pattern. Both are in lower case.
type Comparison func(pattern, text string) bool

// MatchPath reports whether root satisfies an expression such as
// "site:name:ams*": a path, then a pattern for a value, a member of a list or
// a key found there. The pattern may hold the delimiter, so every split is
// tried. Paths heed case and patterns do not. A step "*" stands for any key.
func MatchPath(root *value.Dict, expression, delimiter string, compare Comparison) bool {
	m := pathMatcher{compare: compare}
	return m.anySplit(root, expression, cmp.Or(delimiter, Delimiter), 0)
}

type pathMatcher struct {
	value.Walk
	compare Comparison
}

func (m *pathMatcher) anySplit(root *value.Dict, expression, delimiter string, depth int) bool {
	for end := strings.LastIndex(expression, delimiter); end >= 0; end = strings.LastIndex(expression[:end], delimiter) {
		m.Visit(depth)
		path, pattern := expression[:end], expression[end+len(delimiter):]
		if path == "*" {
			// With another delimiter the star is no wildcard, and the search would not advance.
			if delimiter == Delimiter && root.Len() > 0 && m.mapping(root, expression, depth+1) {
				return true
			}
		} else if found, ok := Traverse(root, path, delimiter); ok && m.found(found, pattern, depth+1) {
			return true
		}
	}
	return false
}

// found matches what a path led to.
func (m *pathMatcher) found(v any, pattern string, depth int) bool {
	if d, ok := v.(*value.Dict); ok {
		return d.Len() > 0 && m.mapping(d, pattern, depth)
	}
	return slices.ContainsFunc(value.OneOrMany(v), func(member any) bool {
		d, ok := member.(*value.Dict)
		return ok && m.mapping(d, pattern, depth) || m.text(member, pattern)
	})
}

func (m *pathMatcher) mapping(d *value.Dict, pattern string, depth int) bool {
	m.Visit(depth)
	pattern, anyKey := strings.CutPrefix(pattern, "*"+Delimiter)
	if pattern == "*" || d.Has(pattern) {
		return true
	}
	for key, v := range d.All() {
		if m.text(key, pattern) || anyKey && m.child(v, pattern, depth+1) {
			return true
		}
	}
	return m.anySplit(d, pattern, Delimiter, depth+1)
}

// child matches a value that a "*" step led to.
func (m *pathMatcher) child(v any, pattern string, depth int) bool {
	switch v := v.(type) {
	case *value.Dict:
		return m.mapping(v, pattern, depth)
	case *value.List:
		return slices.ContainsFunc(v.Items, func(member any) bool { return m.text(member, pattern) })
	}
	return m.text(v, pattern)
}

func (m *pathMatcher) text(v any, pattern string) bool {
	return m.compare(strings.ToLower(pattern), strings.ToLower(value.Str(v)))
}
