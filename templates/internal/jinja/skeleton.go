package jinja

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"goproxy/templates/internal/engine"

	"github.com/flosch/pongo2/v6"
)

// This file is all that Jinja knows of pongo2. pongo2 never sees a user's text, only a
// skeleton of tags that refer to our statements by number:
//
//	{% jinja_block 1 %}{% jinja 2 %}{% jinja_part %}{% jinja 3 %}{% jinja_end %}
//
// It nests the tags into bodies and runs them, passing our frame along as its writer.

const (
	runTag   = "jinja"       // consecutive statements that have no body
	blockTag = "jinja_block" // a statement, followed by its first body
	partTag  = "jinja_part"  // a further body, as after an else
	endTag   = "jinja_end"

	skeletonKey = "skeleton"
)

// RegisterTags adds our tags to pongo2's registry, which is process-wide and has no lock.
// Call it once, before anything in this process parses with pongo2.
func RegisterTags() error {
	return errors.Join(pongo2.RegisterTag(runTag, parseTag), pongo2.RegisterTag(blockTag, parseTag))
}

// skeleton receives a template's statements in source order.
type skeleton struct {
	text    strings.Builder
	entries []*entry
	open    []*entry // the blocks that have not ended
	run     *entry   // the entry that further simple statements may join
}

// entry is what one tag refers to.
type entry struct {
	steps  []step
	bodies []*body
}

// add appends a statement that has no body.
func (s *skeleton) add(next step) {
	if s.run == nil {
		s.run = s.newEntry(runTag)
	}
	s.run.steps = append(s.run.steps, next)
}

// begin appends a statement whose bodies follow, up to [skeleton.end].
func (s *skeleton) begin(block step) {
	e := s.newEntry(blockTag)
	e.steps = []step{block}
	s.open = append(s.open, e)
}

// part starts the next body of the open statement.
func (s *skeleton) part() *body {
	e, b := s.open[len(s.open)-1], &body{}
	if len(e.bodies) > 0 {
		s.text.WriteString("{%" + partTag + "%}")
	}
	e.bodies, s.run = append(e.bodies, b), nil
	return b
}

func (s *skeleton) end() {
	s.text.WriteString("{%" + endTag + "%}")
	s.open, s.run = s.open[:len(s.open)-1], nil
}

func (s *skeleton) newEntry(tag string) *entry {
	fmt.Fprintf(&s.text, "{%%%s %d%%}", tag, len(s.entries))
	e := &entry{}
	s.entries = append(s.entries, e)
	return e
}

// link has pongo2 parse the skeleton, and runs it once so that each tag finds its entry.
func (s *skeleton) link() error {
	template, err := pongo2.NewSet("jinja", engine.NoFiles{}).FromString(s.text.String())
	if err == nil {
		err = template.ExecuteWriterUnbuffered(pongo2.Context{skeletonKey: s}, io.Discard)
	}
	if err != nil {
		return &engine.Fault{Err: err}
	}
	return nil
}

// tag is one tag of a skeleton, as a node of pongo2's tree.
type tag struct {
	number int
	parts  []*pongo2.NodeWrapper
	steps  []step
}

func parseTag(doc *pongo2.Parser, start *pongo2.Token, arguments *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	number := arguments.MatchType(pongo2.TokenNumber)
	if number == nil {
		return nil, arguments.Error("Expected the number of a statement.", start)
	}
	t := &tag{number: pongo2.AsValue(number.Val).Integer()}
	for more := start.Val == blockTag; more; {
		part, _, err := doc.WrapUntilTag(partTag, endTag)
		if err != nil {
			return nil, err
		}
		t.parts, more = append(t.parts, part), part.Endtag == partTag
	}
	return t, nil
}

// Execute implements [pongo2.INodeTag].
func (t *tag) Execute(ctx *pongo2.ExecutionContext, w pongo2.TemplateWriter) *pongo2.Error {
	carrier, running := w.(carrier)
	if !running {
		return t.link(ctx, w)
	}
	if carrier.frame.execute(t.steps); carrier.frame.jump != noJump {
		return jumped
	}
	return nil
}

func (t *tag) link(ctx *pongo2.ExecutionContext, w pongo2.TemplateWriter) *pongo2.Error {
	s, ok := ctx.Public[skeletonKey].(*skeleton)
	if !ok {
		return ctx.Error("This tag is internal to the Jinja engine.", nil)
	}
	e := s.entries[t.number]
	t.steps = e.steps
	for i, part := range t.parts {
		e.bodies[i].nodes = part
		if err := part.Execute(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// jumped is what makes pongo2 leave a body, for a break or a continue.
var jumped = &pongo2.Error{}

// carrier takes a frame through pongo2 in the place of a writer. A skeleton has no text to write.
type carrier struct {
	frame *frame
}

func (carrier) Write([]byte) (int, error)       { return 0, errors.ErrUnsupported }
func (carrier) WriteString(string) (int, error) { return 0, errors.ErrUnsupported }

// body is a sequence of statements.
type body struct {
	nodes *pongo2.NodeWrapper
}

// run stops at a jump, which it leaves in the frame.
func (b *body) run(f *frame) { _ = b.nodes.Execute(nil, carrier{f}) }
