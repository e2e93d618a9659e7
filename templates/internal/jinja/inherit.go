package jinja

import (
	"context"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// family is a template and the ones that it extends, which share their blocks and top-level variables.
type family struct {
	outer  *scope             // what they all see; may be nil
	scope  *scope             // the top level of the one that is running, inside those of its children
	blocks map[string][]block // by name, the child's first
	parent *template          // that the running one has named
	line   int                // where it did so
}

type block struct {
	*blockStatement
	template *template
}

func (fam *family) adopt(t *template) {
	for _, b := range t.program.blocks {
		if fam.blocks == nil {
			fam.blocks = map[string][]block{}
		}
		fam.blocks[b.name] = append(fam.blocks[b.name], block{b, t})
	}
}

// mustRun fails if the template cannot run.
func (t *template) mustRun() {
	check(t.fault)
	check(t.program.broken)
}

// runTemplate runs the frame's template, and then those that it extends.
func (f *frame) runTemplate(outer *scope) {
	f.template.mustRun()
	f.family = &family{outer: outer, scope: outer}
	f.family.adopt(f.template)
	f.runGeneration()
}

func (f *frame) runGeneration() {
	fam, program := f.family, f.template.program
	fam.scope = newOutermostScope(fam.scope, program.layout)
	f.scope = fam.scope
	f.spend(len(f.scope.slots) + callCost*len(program.blocks))
	if program.body.run(f); fam.parent == nil {
		return
	}
	f.line = fam.line
	parent := f.enter(activation{template: fam.parent, family: fam}, action{verb: "extended"}, f.out)
	fam.parent = nil
	parent.template.mustRun()
	parent.runGeneration()
	parent.leave()
}

type extendsStatement struct {
	name expression
}

func (s *extendsStatement) execute(f *frame) {
	if f.family.parent != nil {
		fail("a template can extend only one other")
	}
	t := f.find(s.name, false)
	if t.fault == nil {
		f.family.adopt(t)
	}
	f.family.parent, f.family.line, f.muted = t, f.line, true
}

type blockStatement struct {
	name             string
	scoped, required bool
	content          scopedBody
}

func (s *blockStatement) execute(f *frame) {
	if f.muted && f.scope == f.family.scope {
		return
	}
	b := &blockReference{render: f.render, family: f.family, versions: f.family.blocks[s.name], outer: f.family.scope}
	if s.required && len(b.versions) == 1 {
		fail("the required block '%s' is not filled in", s.name)
	}
	if s.scoped {
		b.outer = f.scope
	} else if f.block != nil {
		b.outer = f.block.outer
	}
	b.writeTo(f.out, value.Args{})
}

// blockReference is a block that can be called, as self.name and super are.
type blockReference struct {
	render   *render
	family   *family
	versions []block // this one, and then those that it overrides
	outer    *scope
}

func (*blockReference) TypeName() string     { return "BlockReference" }
func (b *blockReference) String() string     { return "<block '" + b.versions[0].name + "'>" }
func (b *blockReference) contents(c *census) { c.add(b.outer) }

// Attribute implements [python.Attributes].
func (b *blockReference) Attribute(name string) (any, bool) {
	if name != "super" {
		return nil, false
	}
	if len(b.versions) == 1 {
		return b.render.env.Undefined("no parent template has a block '" + b.versions[0].name + "'"), true
	}
	super := *b
	super.versions = b.versions[1:]
	return &super, true
}

// Call implements [python.Callable].
func (b *blockReference) Call(_ context.Context, args value.Args) (any, error) {
	return b.render.collect(b, args)
}

func (b *blockReference) writeTo(out *engine.Buffer, args value.Args) {
	own := b.versions[0]
	if err := python.NoArguments(args); err != nil {
		fail("block '%s': %w", own.name, err)
	}
	f := b.render.enter(activation{template: own.template, family: b.family, block: b}, action{kind: "block", name: own.name, verb: "used"}, out)
	own.content.runIn(f, newOutermostScope(b.outer, own.content.layout))
	f.leave()
}

// self is the variable through which a template calls its blocks.
type self struct {
	render *render
	family *family
}

func (self) TypeName() string     { return "TemplateReference" }
func (self) String() string       { return "<TemplateReference>" }
func (s self) contents(c *census) { c.add(s.family.scope) }

// Attribute implements [python.Attributes].
func (s self) Attribute(name string) (any, bool) {
	versions, ok := s.family.blocks[name]
	return &blockReference{render: s.render, family: s.family, versions: versions, outer: s.family.scope}, ok
}
