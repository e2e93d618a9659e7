package jinja

import (
	"fmt"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// An expression sets its frame's line once its operands are known, so that an error names it.
type expression interface {
	evaluate(f *frame) (any, error)
}

func evaluateAll(f *frame, expressions []expression) ([]any, error) {
	values := make([]any, len(expressions))
	for i, e := range expressions {
		var err error
		if values[i], err = e.evaluate(f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func evaluatePair(f *frame, left, right expression) (a, b any, err error) {
	if a, err = left.evaluate(f); err == nil {
		b, err = right.evaluate(f)
	}
	return a, b, err
}

func isTrue(f *frame, e expression) (bool, error) {
	v, err := e.evaluate(f)
	if err != nil {
		return false, err
	}
	return python.Truth(v)
}

type constant struct {
	value any
}

func (c constant) evaluate(*frame) (any, error) { return c.value, nil }

type variable struct {
	name string
	key  any // the name again, so that looking it up does not allocate
	line int
}

func (v *variable) evaluate(f *frame) (any, error) { return unclassed(v.evaluateClassed(f)) }

func (v *variable) evaluateClassed(f *frame) (any, class, error) {
	if slot := f.scope.lookup(v.name); slot != nil {
		if slot.assigned {
			return slot.value, slot.class, nil
		}
	} else if given, ok := f.request.Variable(v.key); ok {
		return given, nil, nil
	} else if global, ok := f.global(v.name); ok {
		return global, nil, nil
	}
	f.line = v.line
	return f.undefined("'" + v.name + "' is undefined"), nil, f.meter.Step(undefinedCost)
}

// member is an expression that picks something from an object.
type member interface {
	expression
	// pick also returns the object and the key, which a call wants to know.
	pick(f *frame) (object, key, result any, err error)
}

func evaluateMember(f *frame, m member) (any, error) {
	object, key, result, err := m.pick(f)
	if method, ok := result.(python.Callable); ok && isBuiltinMethod(method) {
		name, _ := key.(string)
		return &keptMethod{method, object, name}, err
	}
	return result, err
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

func (a *attribute) evaluate(f *frame) (any, error) {
	return evaluateMember(f, a)
}

func (a *attribute) pick(f *frame) (object, key, result any, err error) {
	if object, err = a.object.evaluate(f); err != nil {
		return nil, nil, nil, err
	}
	f.line = a.line
	result, found := python.Member(object, a.name)
	if d, ok := object.(*value.Dict); ok && !found {
		result, found = d.Lookup(a.key)
	}
	if !found {
		result, err = f.missing(object, a.key)
	}
	return object, a.key, result, err
}

// missing returns what stands for a member that object lacks.
func (f *frame) missing(object, key any) (any, error) {
	if err := python.Defined(object); err != nil {
		return nil, err
	}
	if err := f.meter.Step(undefinedCost + lengthOf(key)*bytesPerStep); err != nil {
		return nil, err
	}
	if name, ok := saltName(object, key); ok {
		return f.undefined("the Salt function '" + name + "' is not available"), nil
	}
	if u, ok := key.(python.Undefined); ok {
		return f.undefined(u.Hint), nil
	}
	return python.Missing(object, key, f.env.Lenient), nil
}

type subscript struct {
	object, key expression
	line        int
}

func (s *subscript) evaluate(f *frame) (any, error) {
	return evaluateMember(f, s)
}

func (s *subscript) pick(f *frame) (object, key, result any, err error) {
	if object, key, err = evaluatePair(f, s.object, s.key); err != nil {
		return nil, nil, nil, err
	}
	f.line = s.line
	result, found := python.Item(object, key)
	_, isText := object.(string)
	_, isDict := object.(*value.Dict)
	switch {
	case found && isText:
		result, err = f.derived(object, value.Args{}, result)
	case found:
		err = f.meter.Step(lengthOf(key))
	case isDict && python.Usable(key) != nil:
		err = python.Usable(key)
	default:
		result, err = f.missing(object, key)
	}
	return object, key, result, err
}

type slice struct {
	object expression
	bounds [3]expression
	line   int
}

func (s *slice) evaluate(f *frame) (any, error) { return unclassed(s.evaluateClassed(f)) }

func (s *slice) evaluateClassed(f *frame) (any, class, error) {
	object, c, err := evaluateClassed(f, s.object)
	if err != nil {
		return nil, nil, err
	}
	limits, err := evaluateAll(f, s.bounds[:])
	if err != nil {
		return nil, nil, err
	}
	f.line = s.line
	result, err := python.Slice(object, limits[0], limits[1], limits[2])
	if _, isText := object.(string); isText && err == nil {
		result, err = f.derived(object, value.Args{}, result)
		if f.tracer.Follows(result) {
			result = f.sliced(result, object, limits)
		}
		return result, c, err
	}
	result, err = f.made(result, err)
	if whole, isRange := c.(bounds); isRange {
		return result, whole.slice(object, limits), err
	}
	return result, nil, err
}

type listLiteral []expression

func (l listLiteral) evaluate(f *frame) (any, error) { return unclassed(l.evaluateClassed(f)) }

func (l listLiteral) evaluateClassed(f *frame) (any, class, error) {
	items := make([]any, len(l))
	var classes itemClasses
	for i, e := range l {
		item, c, err := evaluateClassed(f, e)
		if err != nil {
			return nil, nil, err
		}
		if items[i] = item; c != nil {
			classes = append(append(classes, make(itemClasses, i-len(classes))...), c)
		}
	}
	list, err := f.made(value.NewList(items...), nil)
	if classes == nil {
		return list, nil, err
	}
	return list, classes, err
}

type tupleLiteral []expression

func (t tupleLiteral) evaluate(f *frame) (any, error) {
	items, err := evaluateAll(f, t)
	return f.made(value.Tuple(items), err)
}

type dictLiteral [][2]expression

func (pairs dictLiteral) evaluate(f *frame) (any, error) {
	d := &value.Dict{}
	for _, pair := range pairs {
		key, v, err := evaluatePair(f, pair[0], pair[1])
		if err != nil {
			return nil, err
		}
		if err := python.CheckKey(key); err != nil {
			return nil, err
		}
		d.Set(key, v)
	}
	return f.made(d, nil)
}

type conditional struct {
	condition, then expression
	otherwise       expression // may be nil
	line            int
}

func (c *conditional) evaluate(f *frame) (any, error) { return unclassed(c.evaluateClassed(f)) }

func (c *conditional) evaluateClassed(f *frame) (any, class, error) {
	holds, err := isTrue(f, c.condition)
	switch {
	case err != nil:
		return nil, nil, err
	case holds:
		return evaluateClassed(f, c.then)
	case c.otherwise != nil:
		return evaluateClassed(f, c.otherwise)
	}
	// Jinja makes this one lenient under any setting.
	return python.Undefined{Hint: fmt.Sprintf("the 'if' on line %d is false and has no 'else'", c.line), Lenient: true}, nil, nil
}
