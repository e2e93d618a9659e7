package jinja

import (
	"context"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// render is what the frames of one render share.
type render struct {
	ctx     context.Context
	engine  *Engine
	request *engine.Request
	meter   *engine.Meter
	tracer  *engine.Tracer
	syntax  Options
	env     filters.Env

	top       *frame // the one that is running
	templates map[string]*template
	location  location
	memory    memory
	lastRange progression
}

func (r *render) warn(at engine.Position, message string) {
	r.request.Inputs.Particular()
	if r.request.Warn != nil {
		r.request.Warn(at, message)
	}
}

// activation is what a piece of a template sees. A macro keeps the one in which it was defined.
type activation struct {
	template *template
	scope    *scope
	family   *family
	block    *blockReference // the block that this is in, if any
	escaping bool            // inside autoescape
}

// frame is one run of a template, macro, block or recursive loop.
type frame struct {
	*render
	activation
	caller *frame
	action action // what the caller did
	line   int    // of what is running

	out   *engine.Buffer
	muted bool // the template has named its parent, which writes in its place
	fresh int  // bytes that the running statement has made
	jump  jump // that is on its way to its loop
}

// action describes a link in an error's chain.
type action struct {
	kind, name string // such as "macro" and its name; empty for a file
	verb       string
}

func (a action) String() string {
	if a.kind == "" {
		return a.verb
	}
	return a.kind + " '" + a.name + "' " + a.verb
}

// enter starts a frame on top of the running one. It ends with [frame.leave].
func (r *render) enter(a activation, how action, out *engine.Buffer) *frame {
	check(r.meter.Enter())
	r.spend(frameCost)
	r.top = &frame{render: r, activation: a, caller: r.top, action: how, out: out}
	return r.top
}

// leave ends the frame. Do not defer it: a frame that fails must stay, to show where.
func (f *frame) leave() {
	f.top = f.caller
	f.meter.Leave()
}

func (f *frame) position() engine.Position {
	return engine.Position{File: f.template.file, Line: f.line}
}

type statement interface {
	execute(f *frame)
}

// step is a statement, with its place and what running it counts for.
type step struct {
	statement  statement
	line, cost int
}

func (f *frame) execute(steps []step) {
	for i := 0; i < len(steps) && f.jump == noJump; i++ {
		s := &steps[i]
		f.line, f.fresh = s.line, 0
		f.spend(s.cost)
		s.statement.execute(f)
	}
}

// write adds text to the output: the template's own if literal, and otherwise a value.
func (f *frame) write(text string, literal bool) {
	check(f.out.Append(text, f.position(), literal))
	f.keep(len(text))
}

// scopedBody is a body whose assignments end with it.
type scopedBody struct {
	layout *layout
	body   *body
}

func (b scopedBody) run(f *frame) { b.runIn(f, newScope(f.scope, b.layout)) }

func (b scopedBody) runIn(f *frame, s *scope) {
	f.spend(scopeCost + len(s.slots))
	outer := f.scope
	f.scope = s
	b.body.run(f)
	f.scope = outer
}

// capture returns what the body writes.
func (b scopedBody) capture(f *frame, mapped bool) *engine.Buffer {
	captured := &engine.Buffer{Mapped: mapped}
	out, muted, line := f.out, f.muted, f.line
	f.hold(out)
	f.out, f.muted = captured, false
	b.run(f)
	f.out, f.muted, f.line = out, muted, line
	f.release()
	return captured
}

// writer is a callable whose result is what it writes. Where that result is only
// printed it writes straight to the output, which then knows each line's origin.
type writer interface {
	python.Callable
	writeTo(out *engine.Buffer, args value.Args)
}

// collect calls a writer for its result.
func (r *render) collect(w writer, args value.Args) (_ any, err error) {
	defer catch(&err)
	var out engine.Buffer
	w.writeTo(&out, args)
	return r.tracer.Captured(&out), nil
}
