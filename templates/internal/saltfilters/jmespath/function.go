package jmespath

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// signatures gives the kinds that each parameter takes. A last "..." repeats the one before.
var signatures = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"abs": "number", "ceil": "number", "floor": "number",
		"avg": "array", "sum": "array", "max": "array", "min": "array", "sort": "array",
		"keys": "object", "values": "object",
		"to_array": "any", "to_number": "any", "to_string": "any", "type": "any",
		"starts_with": "string string", "ends_with": "string string",
		"max_by": "array expression", "min_by": "array expression", "sort_by": "array expression",
		"contains": "array|string any",
		"join":     "string array",
		"length":   "string|array|object",
		"map":      "expression array",
		"merge":    "object ...",
		"not_null": "any ...",
		"reverse":  "array|string",
	}
})

func fits(args []any, signature string) bool {
	signature, variadic := strings.CutSuffix(signature, " ...")
	params := strings.Fields(signature)
	if len(args) < len(params) || len(args) > len(params) && !variadic {
		return false
	}
	for i, arg := range args {
		wanted, kind := params[min(i, len(params)-1)], kindOf(arg)
		if (wanted != "any" || kind == "expression") && !slices.Contains(strings.Split(wanted, "|"), kind) {
			return false
		}
	}
	return true
}

func (s *search) call(n node, v any) any {
	name := value.Str(n.Value)
	args := mapped(n.Children, func(child node) any {
		if child.NodeType == parsing.ASTExpRef {
			return child.Children[0]
		}
		return s.eval(child, v)
	}).Items
	switch wanted := signatures()[name]; {
	case wanted == "":
		return s.check(nil, fmt.Errorf("JMESPath has no function %s()", name))
	case !fits(args, wanted):
		return s.check(nil, fmt.Errorf("the arguments of %s() must be: %s", name, wanted))
	}
	for _, arg := range args {
		size, _ := python.Len(arg) // which is 0 for a number
		if !s.spend(size / 8) {
			return nil
		}
	}
	return s.apply(name, args)
}

func (s *search) apply(name string, args []any) any {
	first, last := args[0], args[len(args)-1]
	switch name {
	case "abs":
		return s.check(python.Abs(first))
	case "ceil":
		return s.round(first, math.Ceil)
	case "floor":
		return s.round(first, math.Floor)
	case "contains":
		return s.check(python.Contains(first, last))
	case "starts_with":
		return strings.HasPrefix(value.Str(first), value.Str(last))
	case "ends_with":
		return strings.HasSuffix(value.Str(first), value.Str(last))
	case "length":
		return s.check(python.Len(first))
	case "reverse":
		return s.check(python.Slice(first, nil, nil, -1))
	case "keys":
		keys, err := python.Iterate(first)
		return s.check(value.NewList(keys...), err)
	case "values":
		return values(first)
	case "type":
		return kindOf(first)
	case "merge":
		merged := &value.Dict{}
		for _, arg := range args {
			d, _ := arg.(*value.Dict)
			merged.Update(d)
		}
		return merged
	case "not_null":
		return args[max(slices.IndexFunc(args, func(arg any) bool { return arg != nil }), 0)]
	case "to_array", "to_number", "to_string":
		return s.convert(first, strings.TrimPrefix(name, "to_"))
	case "map", "join":
		first, last = last, first
	}
	items, _ := value.Items(first)
	return s.applyToArray(name, items, last)
}

func (s *search) applyToArray(name string, items []any, other any) any {
	keys := items
	if expression, ok := other.(node); ok {
		keys = mapped(items, func(item any) any { return s.eval(expression, item) }).Items
	}
	all := func(kind string) bool {
		return !slices.ContainsFunc(keys, func(key any) bool { return kindOf(key) != kind })
	}
	switch adds := name == "sum" || name == "avg"; {
	case name == "map":
		return value.NewList(keys...)
	case name == "join" && all("string"):
		return s.text(python.Join(value.Strs(items), value.Str(other)))
	case adds && all("number"):
		return s.total(items, name == "avg")
	case name == "join" || adds || !all("number") && !all("string"):
		return s.check(nil, fmt.Errorf("%s() was given an array with an element of the wrong type", name))
	}
	sorted, err := python.Sorted(items, keys, strings.HasPrefix(name, "max"))
	switch {
	case strings.HasPrefix(name, "sort"):
		return s.check(sorted, err)
	case err == nil && len(sorted.Items) > 0:
		return sorted.Items[0]
	}
	return s.check(nil, err)
}

// text pays for a text that a function has built.
func (s *search) text(text string, err error) any {
	s.spend(len(text) / 8)
	return s.check(text, err)
}

func (s *search) total(numbers []any, average bool) any {
	var sum any = 0
	for _, n := range numbers {
		sum = s.check(python.Binary(python.Add, sum, n))
	}
	switch {
	case !average:
		return sum
	case len(numbers) == 0:
		return nil
	}
	return s.check(python.Binary(python.Divide, sum, len(numbers)))
}

func (s *search) round(n any, direction func(float64) float64) any {
	if f, ok := n.(float64); ok {
		return s.check(python.Int(direction(f)))
	}
	return n
}

func (s *search) convert(v any, kind string) any {
	switch {
	case kindOf(v) == kind:
		return v
	case kind == "array":
		return value.NewList(v)
	case kind == "string":
		return s.text(value.FormatJSON(v, value.JSONStyle{ASCII: true, Comma: ",", Colon: ":"}))
	case kindOf(v) != "string":
		return nil
	}
	return python.NumberOr(v, nil)
}
