package jinja

import "slices"

// scanLimit is the number of names up to which scanning a layout beats indexing it.
const scanLimit = 8

// layout lists the variables that one scope can assign. Each has a slot, by its position.
type layout struct {
	names []string
	index map[string]int // nil while there are few names
	// hiding marks the variables that hide the render's own from the start of the scope, even
	// before they are assigned. In Jinja those are the ones whose first use is a plain assignment.
	hiding []bool
}

func (l *layout) find(name string) int {
	if l.index == nil {
		return slices.Index(l.names, name)
	}
	if i, ok := l.index[name]; ok {
		return i
	}
	return -1
}

func (l *layout) add(name string, hiding bool) int {
	l.names, l.hiding = append(l.names, name), append(l.hiding, hiding)
	if l.index == nil && len(l.names) > scanLimit {
		l.index = map[string]int{}
	}
	for i := len(l.index); l.index != nil && i < len(l.names); i++ {
		l.index[l.names[i]] = i
	}
	return len(l.names) - 1
}

// scope holds the variables of one run of a template, macro, block or loop body.
type scope struct {
	parent *scope
	layout *layout
	slots  []slot
	// outermost is set where the parent belongs to another template or block.
	outermost bool
}

type slot struct {
	value    any
	class    class
	assigned bool
	imported bool // what a template imports, it does not export
}

func newScope(parent *scope, l *layout) *scope {
	return &scope{parent: parent, layout: l, slots: make([]slot, len(l.names))}
}

func newOutermostScope(parent *scope, l *layout) *scope {
	s := newScope(parent, l)
	s.outermost = true
	return s
}

func (s *scope) set(i int, v any) { s.slots[i] = slot{value: v, assigned: true} }

// lookup finds the innermost slot that decides what name means, or returns nil.
func (s *scope) lookup(name string) *slot {
	for own := true; s != nil; s = s.parent {
		if i := s.layout.find(name); i >= 0 && (s.slots[i].assigned || own && s.layout.hiding[i]) {
			return &s.slots[i]
		}
		own = own && !s.outermost
	}
	return nil
}

// snapshot returns a copy of the chain that later assignments do not reach, and its number of slots.
func (s *scope) snapshot() (*scope, int) {
	if s == nil {
		return nil, 0
	}
	clone := *s
	parent, size := s.parent.snapshot()
	clone.parent, clone.slots = parent, slices.Clone(s.slots)
	return &clone, size + 1 + len(s.slots)
}

type scopeKind int

const (
	plainScope    scopeKind = iota
	loopScope               // break and continue end here
	macroScope              // break and continue cannot leave it
	templateScope           // nor does it see the variables around it: a whole file, or a block
)

// lexicalScope is what the parser knows of a scope.
type lexicalScope struct {
	parent       *lexicalScope
	kind         scopeKind
	layout       *layout
	mentioned    map[string]bool // read or assigned here, leaving out inner scopes
	conditionals int             // how many if statements are open
}

// specialCounts count the uses of names that Jinja defines only for a body that uses them.
type specialCounts struct {
	loop, caller, varargs, kwargs int
}

func (s *lexicalScope) inLoop() bool {
	for s.kind == plainScope {
		s = s.parent
	}
	return s.kind == loopScope
}

func (p *parser) openScope(kind scopeKind) *layout {
	p.scope = &lexicalScope{parent: p.scope, kind: kind, layout: &layout{}, mentioned: map[string]bool{}}
	p.scopes = append(p.scopes, p.scope)
	return p.scope.layout
}

func (p *parser) closeScope() { p.scope = p.scope.parent }

// mention records that the current scope reads a variable.
func (p *parser) mention(name string) {
	p.scope.mentioned[name] = true
	switch name {
	case "loop":
		p.specials.loop++
	case "caller":
		p.specials.caller++
	case "varargs":
		p.specials.varargs++
	case "kwargs":
		p.specials.kwargs++
	}
}

// slot records that the current scope assigns a variable, and returns its slot.
func (p *parser) slot(name string) int {
	s := p.scope
	i := s.layout.find(name)
	if i < 0 {
		i = s.layout.add(name, !s.mentioned[name] && s.conditionals == 0)
	}
	s.mentioned[name] = true
	return i
}

// declare returns a copy of t that assigns to the current scope.
func (p *parser) declare(t target) target {
	switch {
	case t.parts != nil:
		t.parts = slices.Clone(t.parts)
		for i, part := range t.parts {
			t.parts[i] = p.declare(part)
		}
	case t.namespace == nil:
		t.slot = p.slot(t.name)
	}
	return t
}

// settleScopes lets a variable that an enclosing scope uses too start with the value that it has there.
func (p *parser) settleScopes() {
	for _, s := range p.scopes {
		for i, name := range s.layout.names {
			for inner := s; inner.kind != templateScope && s.layout.hiding[i]; inner = inner.parent {
				s.layout.hiding[i] = !inner.parent.mentioned[name]
			}
		}
	}
}
