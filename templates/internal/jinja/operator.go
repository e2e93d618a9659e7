package jinja

import (
	"math/big"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// logical is "and" or "or". Its result is one of its operands.
type logical struct {
	left, right expression
	stopAt      bool // the truth of left that settles it
}

func (l *logical) evaluate(f *frame) (any, class) {
	if left := f.value(l.left); must(python.Truth(left)) == l.stopAt {
		return left, nil
	}
	return f.value(l.right), nil
}

type negation struct {
	operand expression
}

func (n *negation) evaluate(f *frame) (any, class) { return !isTrue(f, n.operand), nil }

type signed struct {
	apply   func(any) (any, error)
	operand expression
}

func (s *signed) evaluate(f *frame) (any, class) {
	return f.made(must(s.apply(f.value(s.operand)))), nil
}

type arithmetic struct {
	operator    python.Operator
	left, right expression
	line        int
}

func (a *arithmetic) evaluate(f *frame) (result any, c class) {
	left, leftClass := a.left.evaluate(f)
	right, rightClass := a.right.evaluate(f)
	f.line = a.line
	if isMarkup(leftClass) || isMarkup(rightClass) {
		left, right, c = markupOperands(a.operator, left, leftClass, right, rightClass)
	}
	result = must(python.Binary(a.operator, left, right))
	f.computed(a.operator, left, right, result)
	f.spend(digitCost(left) + digitCost(result))
	if text, isText := f.made(result).(string); isText && f.tracer.Follows(result) {
		result = a.traced(f, text, left, right)
	}
	return result, c
}

// computed tells the job's masker of an operator's result.
func (f *frame) computed(operator python.Operator, left, right, result any) {
	joined, isText := result.(string)
	if _, isList := value.Items(result); isList {
		return // it has the items of its operands
	}
	if !isText || operator != python.Add {
		f.request.Derived(result, left, value.Args{Positional: []any{right}})
		return
	}
	first, _ := left.(string)
	second, _ := right.(string)
	f.request.Joined(left, first, joined, 0)
	f.request.Joined(right, second, joined, len(joined)-len(second))
}

// digitCost returns the steps that arithmetic on a long integer counts for.
func digitCost(v any) int {
	if n, ok := v.(*big.Int); ok {
		return callCost + lengthOf(n)
	}
	return 0
}

type concatenation []expression

func (parts concatenation) evaluate(f *frame) (any, class) {
	var (
		fewTexts  [8]string
		fewValues [8]any
	)
	texts, values := fewTexts[:0], fewValues[:0]
	for _, part := range parts {
		v, c := part.evaluate(f)
		texts, values = append(texts, f.text(shown(v, c))), append(values, v)
	}
	joined, offset := must(python.Join(texts, "")), 0
	for i, text := range texts {
		f.request.Joined(values[i], text, joined, offset)
		offset += len(text)
	}
	result := f.made(joined)
	if f.tracer.Follows(result) {
		result = f.joined(joined, values, texts)
	}
	return result, nil
}

type relation int

const (
	equal relation = iota
	notEqual
	less
	lessOrEqual
	greater
	greaterOrEqual
	within
	notWithin
)

func (r relation) test(f *frame, a, b any) bool {
	if r == within || r == notWithin {
		if found, known := f.lastRange.search(b, a); known {
			return found == (r == within)
		}
	}
	f.spend(r.cost(a, b))
	return must(r.holds(a, b))
}

func (r relation) holds(a, b any) (bool, error) {
	switch r {
	case equal, notEqual:
		same, err := python.Equal(a, b)
		return same == (r == equal), err
	case less, lessOrEqual:
		return python.Less(a, b, r == lessOrEqual)
	case greater, greaterOrEqual:
		return python.Less(b, a, r == greaterOrEqual)
	default:
		if salt, ok := b.(saltFunctions); ok {
			return salt.has(a) == (r == within), python.Usable(a)
		}
		found, err := python.Contains(b, a)
		return found == (r == within), err
	}
}

func (r relation) cost(a, b any) int {
	if r != within && r != notWithin {
		return comparisonCost(a, b)
	}
	switch b.(type) {
	case *value.Dict, *value.Set:
		return lengthOf(a)
	}
	if _, isText := a.(string); isText || lengthOf(a) == 0 {
		return lengthOf(b) / 2
	}
	return unfolded(b, 0, value.MaxNodes)
}

// comparison is a chain such as a < b <= c.
type comparison struct {
	first expression
	links []comparisonLink
	line  int
}

type comparisonLink struct {
	relation relation
	operand  expression
}

func (c *comparison) evaluate(f *frame) (any, class) {
	left := f.value(c.first)
	for _, link := range c.links {
		right := f.value(link.operand)
		if f.line = c.line; !link.relation.test(f, left, right) {
			return false, nil
		}
		left = right
	}
	return true, nil
}
