package jinja

import (
	"context"
	"fmt"
	"slices"

	"goproxy/internal/suggest"
	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// definition is the text of a macro, or the body of a call block. Its parameters have the first slots.
type definition struct {
	name     string
	defaults []expression // for each parameter; nil where it has none
	scopedBody
	line, cost int

	callerSlot, varargsSlot, kwargsSlot int // -1 where the body does not use the name
}

func (d *definition) parameters() []string { return d.layout.names[:len(d.defaults)] }

// parameter returns the position of a parameter, or -1.
func (d *definition) parameter(name string) int {
	if i := d.layout.find(name); i < len(d.defaults) {
		return i
	}
	return -1
}

type macroStatement struct {
	definition *definition
	slot       int
}

func (s *macroStatement) execute(f *frame) {
	f.scope.set(s.slot, f.define(s.definition))
	f.keep(entrySize)
}

type callStatement struct {
	call   *call
	caller *definition
}

func (s *callStatement) execute(f *frame) {
	in := s.call.prepare(f)
	addKeyword(&in.args, "caller", f.define(s.caller))
	f.printCall(&in, false)
}

// macro is a definition with the variables around it.
type macro struct {
	*definition
	render *render
	home   activation
}

func (f *frame) define(d *definition) *macro {
	return &macro{definition: d, render: f.render, home: f.activation}
}

func (*macro) TypeName() string     { return "Macro" }
func (m *macro) String() string     { return "<Macro '" + m.name + "'>" }
func (m *macro) contents(c *census) { c.add(m.home.scope) }

// Attribute implements [python.Attributes].
func (m *macro) Attribute(name string) (any, bool) {
	switch name {
	case "name":
		return m.name, true
	case "arguments":
		return value.Tuple(value.ListOf(m.parameters()).Items), true
	case "catch_varargs":
		return m.varargsSlot >= 0, true
	case "catch_kwargs":
		return m.kwargsSlot >= 0, true
	case "caller":
		return m.callerSlot >= 0, true
	}
	return nil, false
}

// Call implements [python.Callable].
func (m *macro) Call(_ context.Context, args value.Args) (any, error) {
	return m.render.collect(m, args)
}

func (m *macro) writeTo(out *engine.Buffer, args value.Args) {
	inner := newScope(m.home.scope, m.layout)
	if err := m.bind(inner, args); err != nil {
		fail("macro '%s' %w", m.name, err)
	}
	f := m.render.enter(m.home, action{kind: "macro", name: m.name, verb: "called"}, out)
	f.scope, f.line = inner, m.line
	m.fillDefaults(f)
	m.runIn(f, inner)
	f.leave()
}

func (m *macro) bind(s *scope, args value.Args) error {
	given := min(len(args.Positional), len(m.defaults))
	for i, v := range args.Positional[:given] {
		s.set(i, v)
	}
	if rest := args.Positional[given:]; m.varargsSlot >= 0 {
		s.set(m.varargsSlot, value.Tuple(slices.Clone(rest)))
	} else if len(rest) > 0 {
		return fmt.Errorf("takes at most %d arguments, not %d", len(m.defaults), len(args.Positional))
	}
	if m.callerSlot >= 0 {
		s.set(m.callerSlot, m.render.env.Undefined("there is no caller: macro '"+m.name+"' needs a call block"))
	}
	var extra *value.Dict
	if m.kwargsSlot >= 0 {
		extra = &value.Dict{}
		s.set(m.kwargsSlot, extra)
	}
	for key, v := range args.Keywords.All() {
		name, _ := key.(string)
		switch i := m.parameter(name); {
		case i >= given:
			s.set(i, v)
		case name == "caller" && m.callerSlot >= 0:
			s.set(m.callerSlot, v)
		case extra != nil:
			extra.Set(key, v)
		case i >= 0:
			return fmt.Errorf("is given the argument '%s' twice", name)
		case name == "caller":
			return fmt.Errorf("cannot be used in a call block, as it never calls %s()", name)
		default:
			return fmt.Errorf("takes no argument '%s'%s", name, suggest.Question(name, m.parameters()))
		}
	}
	return nil
}

// fillDefaults gives the other parameters their values. A default may use the parameters before it.
func (m *macro) fillDefaults(f *frame) {
	for i, fallback := range m.defaults {
		switch {
		case f.scope.slots[i].assigned:
		case fallback == nil:
			f.scope.set(i, f.env.Undefined("the argument '"+m.layout.names[i]+"' was not given"))
		default:
			f.scope.set(i, f.value(fallback))
		}
	}
	f.spend(m.cost)
}
