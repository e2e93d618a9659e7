package jinja

import (
	"fmt"
	"slices"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
)

type textStatement struct {
	text string
}

func (s *textStatement) execute(f *frame) error {
	if f.muted {
		return nil
	}
	return f.write(s.text, true)
}

type doStatement struct {
	value expression
}

func (s *doStatement) execute(f *frame) error {
	_, err := s.value.evaluate(f)
	return err
}

type ifStatement struct {
	branches  []branch
	otherwise *body // may be nil
}

type branch struct {
	condition  expression
	body       *body
	line, cost int
}

func (s *ifStatement) execute(f *frame) error {
	for i := range s.branches {
		b := &s.branches[i]
		f.line = b.line
		if err := f.meter.Step(b.cost); err != nil {
			return err
		}
		holds, err := isTrue(f, b.condition)
		if err != nil {
			return err
		}
		if holds {
			return b.body.run(f)
		}
	}
	if s.otherwise == nil {
		return nil
	}
	return s.otherwise.run(f)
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

func (t *target) assign(f *frame, s *scope, v any) error {
	switch {
	case t.parts != nil:
		return t.unpack(f, s, v)
	case t.namespace == nil:
		s.set(t.slot, v)
		return nil
	}
	owner, err := t.namespace.evaluate(f)
	if err != nil {
		return err
	}
	n, ok := owner.(*namespace)
	if !ok {
		return fmt.Errorf("cannot assign to %s.%s: %w", t.namespace.name, t.name, python.WrongType("a namespace()", owner))
	}
	n.attributes.Set(t.name, v)
	return nil
}

func (t *target) unpack(f *frame, s *scope, v any) error {
	items, err := python.Iterate(v)
	if err != nil {
		return fmt.Errorf("cannot unpack: %w", err)
	}
	if len(items) != len(t.parts) {
		return fmt.Errorf("cannot unpack %d values into %d names", len(items), len(t.parts))
	}
	for i := range t.parts {
		if err := t.parts[i].assign(f, s, items[i]); err != nil {
			return err
		}
	}
	return f.meter.Step(len(items))
}

type setStatement struct {
	target target
	value  expression
}

func (s *setStatement) execute(f *frame) error { return s.assignIn(f, f.scope) }

func (s *setStatement) assignIn(f *frame, in *scope) error {
	v, c, err := evaluateClassed(f, s.value)
	if err != nil {
		return err
	}
	if t := &s.target; t.parts == nil && t.namespace == nil {
		in.slots[t.slot] = slot{value: v, class: c, assigned: true}
		return nil
	}
	return s.target.assign(f, in, v)
}

// captureStatement is a set with a body.
type captureStatement struct {
	target target
	filteredBody
}

func (s *captureStatement) execute(f *frame) error {
	v, err := s.evaluate(f)
	if err != nil {
		return err
	}
	return s.target.assign(f, f.scope, v)
}

// filteredBody is a body whose output passes through filters.
type filteredBody struct {
	filters []*filterCall
	content scopedBody
}

func (b *filteredBody) evaluate(f *frame) (any, error) {
	captured, err := b.content.capture(f, false)
	if err != nil {
		return nil, err
	}
	return runFilters(f, b.filters, f.tracer.Captured(captured))
}

type filterStatement struct {
	filteredBody
}

func (s *filterStatement) execute(f *frame) error {
	if f.muted {
		return nil
	}
	v, err := s.evaluate(f)
	if err != nil {
		return err
	}
	text, ok := v.(string)
	if !ok {
		return fmt.Errorf("the result of a filter block: %w", python.WrongType("a text", v))
	}
	return f.print(engine.Print{Value: text}, false)
}

type withStatement struct {
	assignments []setStatement
	content     scopedBody
}

func (s *withStatement) execute(f *frame) error {
	inner := newScope(f.scope, s.content.layout)
	for i := range s.assignments {
		if err := s.assignments[i].assignIn(f, inner); err != nil {
			return err
		}
	}
	return s.content.runIn(f, inner)
}

type autoescapeStatement struct {
	enabled expression
	content scopedBody
}

func (s *autoescapeStatement) execute(f *frame) error {
	enabled, err := isTrue(f, s.enabled)
	if err != nil {
		return err
	}
	outside := f.escaping
	f.escaping = enabled
	err = s.content.run(f)
	f.escaping = outside
	return err
}
