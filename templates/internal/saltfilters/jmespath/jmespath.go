// Package jmespath runs JMESPath queries on the values of package value.
//
// It uses a library's parser but not its interpreter, which works on Go's maps
// and floats: that would give a config's lines in a different order each time.
// Results match those of Python's jmespath, except that a whole number in a
// literal is always an integer, and a literal object may have only one key.
package jmespath

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// Limits on one query.
const (
	MaxQuery = 8 << 10 // in bytes
	MaxSteps = 2 * value.MaxNodes
)

type node = parsing.ASTNode

// Search returns what a query finds in data. The result may share parts of data.
func Search(query string, data any) (any, error) {
	if len(query) > MaxQuery {
		return nil, &value.LimitError{Limit: "query size in bytes", Max: MaxQuery}
	}
	tree, err := parse(query)
	if err != nil {
		return nil, fmt.Errorf("bad JMESPath query: %w", err)
	}
	var s search
	result := s.eval(tree, data)
	if s.err != nil {
		return nil, s.err
	}
	return result, nil
}

func parse(query string) (_ node, err error) {
	defer func() {
		if recover() != nil { // the parser reads past the end of some unfinished queries
			err = errors.New("it is incomplete")
		}
	}()
	return parsing.NewParser().Parse(query)
}

// search is one run of a query. After its first fault, everything is None.
type search struct {
	steps int
	err   error
}

// check records a fault, and passes a result on.
func (s *search) check(result any, err error) any {
	s.err = cmp.Or(s.err, err)
	return result
}

func (s *search) spend(steps int) bool {
	if s.steps += steps; s.steps > MaxSteps && s.err == nil {
		s.err = &value.LimitError{Limit: "number of steps in a query", Max: MaxSteps}
	}
	return s.err == nil
}

func (s *search) eval(n node, v any) any {
	if !s.spend(1) {
		return nil
	}
	switch n.NodeType {
	case parsing.ASTIdentity, parsing.ASTCurrentNode:
		return v
	case parsing.ASTLiteral:
		return s.literal(n.Value)
	case parsing.ASTField:
		d, _ := v.(*value.Dict)
		return d.Get(n.Value)
	case parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe:
		return s.eval(n.Children[1], s.eval(n.Children[0], v))
	case parsing.ASTIndex, parsing.ASTSlice:
		return s.subscript(n.Value, v)
	case parsing.ASTFlatten:
		return s.flatten(s.eval(n.Children[0], v))
	case parsing.ASTProjection, parsing.ASTFilterProjection:
		return s.project(n, s.eval(n.Children[0], v))
	case parsing.ASTValueProjection:
		return s.project(n, values(s.eval(n.Children[0], v)))
	case parsing.ASTMultiSelectList, parsing.ASTMultiSelectHash:
		return s.multiSelect(n, v)
	case parsing.ASTOrExpression, parsing.ASTAndExpression:
		if left := s.eval(n.Children[0], v); isTrue(left) == (n.NodeType == parsing.ASTOrExpression) {
			return left
		}
		return s.eval(n.Children[1], v)
	case parsing.ASTNotExpression:
		return !isTrue(s.eval(n.Children[0], v))
	case parsing.ASTComparator:
		return s.compare(n.Value, s.eval(n.Children[0], v), s.eval(n.Children[1], v))
	case parsing.ASTFunctionExpression:
		return s.call(n, v)
	}
	return s.check(nil, errors.New("bad JMESPath query: it has arithmetic, a variable or a misplaced &"))
}

// isTrue takes zero for true, as JMESPath does.
func isTrue(v any) bool { return value.Truth(v) || kindOf(v) == "number" }

func kindOf(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case *value.List:
		return "array"
	case *value.Dict:
		return "object"
	case node:
		return "expression"
	}
	if value.IsNumber(v) {
		return "number"
	}
	return value.TypeName(v)
}

func (s *search) literal(v any) any {
	s.spend(1)
	switch v := v.(type) {
	case float64:
		if v == math.Trunc(v) {
			return s.check(python.Int(v))
		}
	case []any:
		return mapped(v, s.literal)
	case map[string]any:
		if len(v) > 1 {
			return s.check(nil, errors.New("a literal object would lose the order of its keys; write {a: `1`, b: `2`}"))
		}
		d := &value.Dict{}
		for key, item := range v {
			d.Set(key, s.literal(item))
		}
		return d
	}
	return v
}

func mapped[T any](items []T, f func(T) any) *value.List {
	return value.NewList(value.Map(items, f)...)
}

// values lists a dict's values, and is None for anything else.
func values(v any) any {
	if d, ok := v.(*value.Dict); ok {
		return mapped(d.Keys(), d.Get)
	}
	return nil
}

func (s *search) subscript(index, v any) any {
	if kindOf(v) != "array" {
		return nil
	}
	bounds, isSlice := index.([]*int)
	if !isSlice {
		item, _ := python.Item(v, index)
		return item
	}
	var given [3]any
	for i, bound := range bounds {
		if bound != nil {
			given[i] = *bound
		}
	}
	return s.check(python.Slice(v, given[0], given[1], given[2]))
}

func (s *search) flatten(v any) any {
	list, ok := v.(*value.List)
	if !ok {
		return nil
	}
	flat := &value.List{}
	for _, item := range list.Items {
		if inner, ok := item.(*value.List); !ok {
			flat.Append(item)
		} else if s.spend(2 * len(inner.Items)) {
			flat.Append(inner.Items...)
		}
	}
	return flat
}

func (s *search) project(n node, v any) any {
	list, ok := v.(*value.List)
	if !ok {
		return nil
	}
	results := &value.List{}
	for _, item := range list.Items {
		if n.NodeType == parsing.ASTFilterProjection && !isTrue(s.eval(n.Children[2], item)) {
			continue
		}
		if result := s.eval(n.Children[1], item); result != nil {
			results.Append(result)
		}
	}
	return results
}

func (s *search) multiSelect(n node, v any) any {
	if v == nil {
		return nil
	}
	if n.NodeType == parsing.ASTMultiSelectList {
		return mapped(n.Children, func(child node) any { return s.eval(child, v) })
	}
	d := &value.Dict{}
	for _, pair := range n.Children {
		d.Set(pair.Value, s.eval(pair.Children[0], v))
	}
	return d
}

func (s *search) compare(operator, a, b any) any {
	switch operator {
	case parsing.TOKEQ, parsing.TOKNE:
		return (kindOf(a) == kindOf(b) && value.Equal(a, b)) == (operator == parsing.TOKEQ)
	case parsing.TOKGT, parsing.TOKGTE:
		a, b = b, a
	}
	if !hasOrder(a) || !hasOrder(b) {
		return nil
	}
	return s.check(python.Less(a, b, operator == parsing.TOKLTE || operator == parsing.TOKGTE))
}

func hasOrder(v any) bool { return kindOf(v) == "number" || kindOf(v) == "string" }
