package jinja

import (
	"context"
	"errors"
	"fmt"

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

// check reports why a template cannot run.
func (t *template) check() error {
	if t.fault != nil {
		return t.fault
	}
	return t.program.broken
}

// runTemplate runs the frame's template, and then those that it extends.
func (f *frame) runTemplate(outer *scope) error {
	if err := f.template.check(); err != nil {
		return err
	}
	f.family = &family{outer: outer, scope: outer}
	f.family.adopt(f.template)
	return f.runGeneration()
}

func (f *frame) runGeneration() error {
	fam, program := f.family, f.template.program
	fam.scope = newOutermostScope(fam.scope, program.layout)
	f.scope = fam.scope
	if err := f.meter.Step(len(f.scope.slots) + callCost*len(program.blocks)); err != nil {
		return err
	}
	if err := program.body.run(f); err != nil || fam.parent == nil {
		return err
	}
	f.line = fam.line
	parent, err := f.enter(activation{template: fam.parent, family: fam}, action{verb: "extended"}, f.out)
	if err != nil {
		return err
	}
	if fam.parent = nil; parent.template.check() != nil {
		return parent.template.check()
	}
	return parent.leave(parent.runGeneration())
}

type extendsStatement struct {
	name expression
}

func (s *extendsStatement) execute(f *frame) error {
	if f.family.parent != nil {
		return errors.New("a template can extend only one other")
	}
	t, err := f.find(s.name, false)
	if err != nil {
		return err
	}
	if t.fault == nil {
		f.family.adopt(t)
	}
	f.family.parent, f.family.line, f.muted = t, f.line, true
	return nil
}

type blockStatement struct {
	name             string
	scoped, required bool
	content          scopedBody
}

func (s *blockStatement) execute(f *frame) error {
	if f.muted && f.scope == f.family.scope {
		return nil
	}
	b := &blockReference{render: f.render, family: f.family, versions: f.family.blocks[s.name], outer: f.family.scope}
	if s.required && len(b.versions) == 1 {
		return fmt.Errorf("the required block '%s' is not filled in", s.name)
	}
	if s.scoped {
		b.outer = f.scope
	} else if f.block != nil {
		b.outer = f.block.outer
	}
	return b.writeTo(f.out, value.Args{})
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
		return b.render.undefined("no parent template has a block '" + b.versions[0].name + "'"), true
	}
	super := *b
	super.versions = b.versions[1:]
	return &super, true
}

// Call implements [python.Callable].
func (b *blockReference) Call(_ context.Context, args value.Args) (any, error) {
	return b.render.collect(b, args)
}

func (b *blockReference) writeTo(out *engine.Buffer, args value.Args) error {
	own := b.versions[0]
	if err := python.NoArguments(args); err != nil {
		return fmt.Errorf("block '%s': %w", own.name, err)
	}
	f, err := b.render.enter(activation{template: own.template, family: b.family, block: b}, action{kind: "block", name: own.name, verb: "used"}, out)
	if err != nil {
		return err
	}
	return f.leave(own.content.runIn(f, newOutermostScope(b.outer, own.content.layout)))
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
