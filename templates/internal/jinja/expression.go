package jinja

import (
	"fmt"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// An expression sets its frame's line once its operands are known, so that an error names it.
type expression interface {
	evaluate(f *frame) (any, class)
}

// value evaluates an expression whose class does not matter.
func (f *frame) value(e expression) any {
	v, _ := e.evaluate(f)
	return v
}

func evaluateAll(f *frame, expressions []expression) []any {
	return value.Map(expressions, f.value)
}

func isTrue(f *frame, e expression) bool { return must(python.Truth(f.value(e))) }

type constant struct {
	value any
}

func (c constant) evaluate(*frame) (any, class) { return c.value, nil }

type variable struct {
	name string
	key  any // the name again, so that looking it up does not allocate
	line int
}

func (v *variable) evaluate(f *frame) (any, class) {
	if slot := f.scope.lookup(v.name); slot != nil {
		if slot.assigned {
			return slot.value, slot.class
		}
	} else if given, ok := f.request.Variable(v.key); ok {
		return given, nil
	} else if global, ok := f.global(v.name); ok {
		return global, nil
	}
	f.line = v.line
	f.spend(undefinedCost)
	return f.env.Undefined("'" + v.name + "' is undefined"), nil
}

// member is an expression that picks something from an object.
type member interface {
	expression
	// pick also returns the object and the key, which a call wants to know.
	pick(f *frame) (object, key, result any)
}

func evaluateMember(f *frame, m member) any {
	object, key, result := m.pick(f)
	if method, ok := result.(python.Callable); ok && isBuiltinMethod(method) {
		name, _ := key.(string)
		return &keptMethod{method, object, name}
	}
	return result
}

func isBuiltinMethod(c python.Callable) bool {
	_, kept := c.(*keptMethod)
	return !kept && c.TypeName() == "builtin_function_or_method"
}

// keptMethod is a method that is not called at once. It lets the budget see the receiver.
type keptMethod struct {
	python.Callable
	receiver any
	name     string
}

func (m *keptMethod) contents(c *census) { c.add(m.receiver) }

type attribute struct {
	object expression
	name   string
	key    any // the name again
	line   int
}

func (a *attribute) evaluate(f *frame) (any, class) { return evaluateMember(f, a), nil }

func (a *attribute) pick(f *frame) (object, key, result any) {
	object = f.value(a.object)
	f.line = a.line
	result, found := python.Member(object, a.name)
	if d, ok := object.(*value.Dict); ok && !found {
		result, found = d.Lookup(a.key)
	}
	if !found {
		result = f.missing(object, a.key)
	}
	return object, a.key, result
}

// missing returns what stands for a member that object lacks.
func (f *frame) missing(object, key any) python.Undefined {
	check(python.Defined(object))
	f.spend(undefinedCost + lengthOf(key)*bytesPerStep)
	if name, ok := saltName(object, key); ok {
		return f.env.Undefined("the Salt function '" + name + "' is not available")
	}
	if u, ok := key.(python.Undefined); ok {
		return f.env.Undefined(u.Hint)
	}
	return python.Missing(object, key, f.env.Lenient)
}

type subscript struct {
	object, key expression
	line        int
}

func (s *subscript) evaluate(f *frame) (any, class) { return evaluateMember(f, s), nil }

func (s *subscript) pick(f *frame) (object, key, result any) {
	object, key = f.value(s.object), f.value(s.key)
	f.line = s.line
	result, found := python.Item(object, key)
	switch {
	case found && python.Is[string](object):
		result = f.derived(object, value.Args{}, result)
	case found:
		f.spend(lengthOf(key))
	case python.Is[*value.Dict](object) && python.Usable(key) != nil:
		check(python.Usable(key))
	default:
		result = f.missing(object, key)
	}
	return object, key, result
}

type slice struct {
	object expression
	bounds [3]expression
	line   int
}

func (s *slice) evaluate(f *frame) (any, class) {
	object, c := s.object.evaluate(f)
	limits := evaluateAll(f, s.bounds[:])
	f.line = s.line
	result := must(python.Slice(object, limits[0], limits[1], limits[2]))
	if python.Is[string](object) {
		if result = f.derived(object, value.Args{}, result); f.tracer.Follows(result) {
			result = f.sliced(result, object, limits)
		}
		return result, c
	}
	if whole, isRange := c.(bounds); isRange {
		return f.made(result), whole.slice(object, limits)
	}
	return f.made(result), nil
}

type listLiteral []expression

func (l listLiteral) evaluate(f *frame) (any, class) {
	items := make([]any, len(l))
	var classes itemClasses
	for i, e := range l {
		var c class
		if items[i], c = e.evaluate(f); c != nil {
			classes = append(append(classes, make(itemClasses, i-len(classes))...), c)
		}
	}
	list := f.made(value.NewList(items...))
	if classes == nil {
		return list, nil
	}
	return list, classes
}

type tupleLiteral []expression

func (t tupleLiteral) evaluate(f *frame) (any, class) {
	return f.made(value.Tuple(evaluateAll(f, t))), nil
}

type dictLiteral [][2]expression

func (pairs dictLiteral) evaluate(f *frame) (any, class) {
	d := &value.Dict{}
	for _, pair := range pairs {
		key, v := f.value(pair[0]), f.value(pair[1])
		check(python.CheckKey(key))
		d.Set(key, v)
	}
	return f.made(d), nil
}

type conditional struct {
	condition, then expression
	otherwise       expression // may be nil
	line            int
}

func (c *conditional) evaluate(f *frame) (any, class) {
	switch {
	case isTrue(f, c.condition):
		return c.then.evaluate(f)
	case c.otherwise != nil:
		return c.otherwise.evaluate(f)
	}
	// Jinja makes this one lenient under any setting.
	return python.Undefined{Hint: fmt.Sprintf("the 'if' on line %d is false and has no 'else'", c.line), Lenient: true}, nil
}
