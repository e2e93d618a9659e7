package jinja

import (
	"slices"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
)

type textStatement struct {
	text string
}

func (s *textStatement) execute(f *frame) {
	if !f.muted {
		f.write(s.text, true)
	}
}

type doStatement struct {
	value expression
}

func (s *doStatement) execute(f *frame) { f.value(s.value) }

type ifStatement struct {
	branches  []branch
	otherwise *body // may be nil
}

type branch struct {
	condition  expression
	body       *body
	line, cost int
}

func (s *ifStatement) execute(f *frame) {
	for i := range s.branches {
		b := &s.branches[i]
		f.line = b.line
		f.spend(b.cost)
		if isTrue(f, b.condition) {
			b.body.run(f)
			return
		}
	}
	if s.otherwise != nil {
		s.otherwise.run(f)
	}
}

// target is the left side of an assignment: a name, an attribute of a namespace, or several targets.
type target struct {
	name      string
	slot      int
	namespace *variable
	parts     []target
}

func (t target) binds(name string) bool {
	return t.namespace == nil && t.name == name || slices.ContainsFunc(t.parts, func(part target) bool { return part.binds(name) })
}

func (t *target) assign(f *frame, s *scope, v any) {
	switch {
	case t.parts != nil:
		t.unpack(f, s, v)
	case t.namespace == nil:
		s.set(t.slot, v)
	default:
		n, err := python.As[*namespace](f.value(t.namespace), "a namespace()")
		if err != nil {
			fail("cannot assign to %s.%s: %w", t.namespace.name, t.name, err)
		}
		n.attributes.Set(t.name, v)
	}
}

func (t *target) unpack(f *frame, s *scope, v any) {
	items, err := python.Iterate(v)
	if err != nil {
		fail("cannot unpack: %w", err)
	}
	if len(items) != len(t.parts) {
		fail("cannot unpack %d values into %d names", len(items), len(t.parts))
	}
	for i := range t.parts {
		t.parts[i].assign(f, s, items[i])
	}
	f.spend(len(items))
}

type setStatement struct {
	target target
	value  expression
}

func (s *setStatement) execute(f *frame) { s.assignIn(f, f.scope) }

func (s *setStatement) assignIn(f *frame, in *scope) {
	v, c := s.value.evaluate(f)
	if t := &s.target; t.parts == nil && t.namespace == nil {
		in.slots[t.slot] = slot{value: v, class: c, assigned: true}
	} else {
		t.assign(f, in, v)
	}
}

// captureStatement is a set with a body.
type captureStatement struct {
	target target
	filteredBody
}

func (s *captureStatement) execute(f *frame) {
	if v, finished := s.evaluate(f); finished {
		s.target.assign(f, f.scope, v)
	}
}

// filteredBody is a body whose output passes through filters.
type filteredBody struct {
	filters []*filterCall
	content scopedBody
}

// evaluate has no result if a break or a continue has left the body.
func (b *filteredBody) evaluate(f *frame) (v any, finished bool) {
	captured := b.content.capture(f, false)
	if f.jump != noJump {
		return nil, false
	}
	var in class
	v = f.tracer.Captured(captured)
	for _, c := range b.filters {
		v, in = c.run(f, v, in)
	}
	return v, true
}

// execute is the statement filter.
func (b *filteredBody) execute(f *frame) {
	if f.muted {
		return
	}
	if v, finished := b.evaluate(f); finished {
		if !python.Is[string](v) {
			fail("the result of a filter block: %w", python.WrongType("a text", v))
		}
		f.print(engine.Print{Value: v}, false)
	}
}

type withStatement struct {
	assignments []setStatement
	content     scopedBody
}

func (s *withStatement) execute(f *frame) {
	inner := newScope(f.scope, s.content.layout)
	for i := range s.assignments {
		s.assignments[i].assignIn(f, inner)
	}
	s.content.runIn(f, inner)
}

type autoescapeStatement struct {
	enabled expression
	content scopedBody
}

func (s *autoescapeStatement) execute(f *frame) {
	outside := f.escaping
	f.escaping = isTrue(f, s.enabled)
	s.content.run(f)
	f.escaping = outside
}
