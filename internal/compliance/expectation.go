// Package compliance compares a result with what is expected of it, in the language of NAPALM's validation files.
//
// A mapping expects its keys, and with "_mode: strict" no others. A mapping with the key "list" expects those items in
// any order. A text is a condition on a number (<5, >=5, 1<->5, 10%200) or a regular expression that is searched for.
// Anything else must be equal.
package compliance

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/pyregexp"
	"goproxy/value"
)

// An Expectation is a well-formed expected value. Many goroutines may use it at once.
type Expectation struct {
	kind    kind
	written any // as the user wrote it, less every _mode
	strict  bool
	keys    []any          // of a mapping
	parts   []*Expectation // for each key of a mapping, or each item of a list
	accepts func(float64) bool
	pattern *pyregexp.Regexp
}

type kind int

const (
	literal kind = iota
	number
	pattern
	mapping
	unordered // under the key "list"
	ordered   // a plain list
)

// Parse reads an expected value, which it does not change. An error names the part that is malformed.
func Parse(expected any) (_ *Expectation, err error) {
	defer value.Recover(&err)
	return parse(value.Clone(expected), new(value.Walk), 0)
}

func parse(expected any, walk *value.Walk, depth int) (*Expectation, error) {
	walk.Visit(depth)
	switch expected := expected.(type) {
	case string:
		return parseText(expected)
	case *value.Dict:
		return parseMapping(expected, walk, depth)
	case *value.List:
		return parseList(ordered, expected.Items, walk, depth)
	}
	return &Expectation{written: expected}, nil
}

func parseText(text string) (*Expectation, error) {
	accepts, err := parseCondition(text)
	if accepts != nil || err != nil {
		return &Expectation{kind: number, written: text, accepts: accepts}, err
	}
	re, err := pyregexp.Compile(text, 0)
	if err != nil {
		return nil, fmt.Errorf("%s is not a regular expression: %w", value.Repr(text), err)
	}
	return &Expectation{kind: pattern, written: text, pattern: re}, nil
}

func parseMapping(expected *value.Dict, walk *value.Walk, depth int) (*Expectation, error) {
	expected = expected.Copy() // a YAML alias may use it again
	mode, _ := expected.Delete("_mode")
	word := strings.TrimSpace(value.Text(mode))
	if word != "" && word != "strict" {
		return nil, fmt.Errorf("_mode is %s, and the only mode is strict", value.Repr(mode))
	}
	if expected.Has("list") {
		items, isList := value.Items(expected.Get("list"))
		if !isList || expected.Len() > 1 {
			return nil, errors.New("list must hold a list, and have no key but _mode beside it")
		}
		e, err := parseList(unordered, items, walk, depth)
		if err != nil {
			return nil, err
		}
		e.strict, e.written = word != "", value.NewDict("list", e.written)
		return e, nil
	}
	e := &Expectation{kind: mapping, written: expected, strict: word != "", keys: expected.Keys()}
	for _, key := range e.keys {
		part, err := parse(expected.Get(key), walk, depth+1)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", value.Str(key), err)
		}
		expected.Set(key, part.written)
		e.parts = append(e.parts, part)
	}
	return e, nil
}

func parseList(k kind, items []any, walk *value.Walk, depth int) (*Expectation, error) {
	written := value.NewList()
	e := &Expectation{kind: k, written: written}
	for i, item := range items {
		part := &Expectation{written: item}
		if _, isText := item.(string); !isText || k == unordered { // NAPALM takes a plain list's texts literally
			var err error
			if part, err = parse(item, walk, depth+1); err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
		}
		written.Append(part.written)
		e.parts = append(e.parts, part)
	}
	return e, nil
}
