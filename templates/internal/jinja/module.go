package jinja

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// runFile runs another template, which sees the variables of outer, and returns its family.
func (f *frame) runFile(t *template, verb string, outer *scope, out *engine.Buffer) *family {
	inner := f.enter(activation{template: t}, action{verb: verb}, out)
	inner.runTemplate(outer)
	inner.leave()
	return inner.family
}

type includeStatement struct {
	names       expression
	optional    bool
	withContext bool
}

func (s *includeStatement) execute(f *frame) {
	switch t := f.find(s.names, s.optional); {
	case t == nil:
	case s.withContext:
		f.runFile(t, "included", f.scope, f.out)
	default:
		m := f.moduleOf(t, "included", false)
		f.print(engine.Print{Value: f.tracer.Captured(&m.out), Keyword: true}, false)
	}
}

// module is an imported template: the names that it has set, and what it has written.
type module struct {
	template *template
	family   *family
	out      engine.Buffer
	common   bool // out holds nothing that is particular to the job, such as a secret
}

// moduleOf runs a template for what it defines. Without context it runs only once in a render.
func (f *frame) moduleOf(t *template, verb string, withContext bool) *module {
	inputs := &f.request.Inputs
	before := inputs.Particulars()
	if before > 0 && (withContext || t.module != nil) {
		inputs.Particular() // what the render has read may come in through either
	}
	if !withContext && t.module != nil {
		return t.module
	}
	outer, size := f.location.scope(), 0
	if withContext {
		outer, size = f.scope.snapshot()
	}
	f.keep(entrySize * (size + 1))
	m := &module{template: t, out: engine.Buffer{Mapped: true}}
	m.family = f.runFile(t, verb, outer, &m.out)
	if m.common = inputs.Particulars() == before; !withContext {
		t.module = m
	}
	return m
}

func (*module) TypeName() string     { return "TemplateModule" }
func (m *module) String() string     { return m.out.String() }
func (m *module) contents(c *census) { c.add(m.family.scope, &m.out) }

// Attribute implements [python.Attributes].
func (m *module) Attribute(name string) (any, bool) {
	for s := m.family.scope; s != m.family.outer && !strings.HasPrefix(name, "_"); s = s.parent {
		if i := s.layout.find(name); i >= 0 && s.slots[i].assigned {
			return s.slots[i].value, !s.slots[i].imported
		}
	}
	return nil, false
}

type importStatement struct {
	name        expression
	slot        int
	format      format
	withContext bool
}

func (s *importStatement) execute(f *frame) {
	m := f.moduleOf(f.find(s.name, false), "imported", s.withContext)
	if s.format == noFormat {
		f.scope.slots[s.slot] = slot{value: m, assigned: true, imported: true}
	} else {
		f.scope.set(s.slot, s.format.read(f, m.out.Text(), m.out.Origins(), m))
	}
}

type fromStatement struct {
	name        expression
	imports     []importedName
	withContext bool
}

type importedName struct {
	name string
	slot int
}

func (s *fromStatement) execute(f *frame) {
	m := f.moduleOf(f.find(s.name, false), "imported", s.withContext)
	for _, wanted := range s.imports {
		v, ok := m.Attribute(wanted.name)
		if !ok {
			v = f.env.Undefined(fmt.Sprintf("%s does not define '%s'", m.template.file, wanted.name))
		}
		f.scope.slots[wanted.slot] = slot{value: v, assigned: true, imported: true}
	}
}

// fullContext returns the variables that show_full_context shows: those of the
// render and of the template's top level, with None for what is not plain data.
func (f *frame) fullContext() *value.Dict {
	f.request.Inputs.Particular()
	vars := f.request.Vars.Copy()
	var scopes []*scope
	for s := f.family.scope; s != nil; s = s.parent {
		scopes = append(scopes, s)
	}
	for _, s := range slices.Backward(scopes) {
		for i, slot := range s.slots {
			if _, isObject := slot.value.(value.Object); isObject {
				vars.Set(s.layout.names[i], nil)
			} else if slot.assigned {
				vars.Set(s.layout.names[i], slot.value)
			}
		}
	}
	return vars
}
