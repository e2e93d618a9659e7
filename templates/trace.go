package templates

import (
	"goproxy/templates/internal/engine"
	"goproxy/value"
)

type (
	// Trace follows data through the renders of one job, so that config text can be
	// judged by what went into it. It changes no output. A nil Trace follows nothing.
	Trace = engine.Trace
	// Text is a text, with what a [Trace] has noted in it.
	Text = engine.Text
	// Abroad keeps a [Trace] on data that passes through code which it cannot follow.
	Abroad = engine.Abroad
	// Misread is a value that YAML changed, and Where it was written.
	Misread = engine.Misread
	// Line is a line of a [Text], with the Values of note in it, and the Spill that began it, if one did.
	Line = engine.Line
)

// NewTrace returns a trace that also knows the misread values of base, which may be nil.
// Many traces may share a base that no longer changes.
func NewTrace(base *Trace) *Trace { return engine.NewTrace(base) }

// NewAbroad returns one for a trace, which may be nil.
func NewAbroad(trace *Trace) *Abroad { return engine.NewAbroad(trace) }

// PlainText returns a text that no template has made.
func PlainText(text string) Text { return engine.PlainText(text) }

// JoinTexts returns texts one after the other, with a separator between them.
func JoinTexts(texts []Text, separator string) Text { return engine.JoinTexts(texts, separator) }

// OutputOf returns the output of an engine outside this package.
func OutputOf(text Text) Output { return Output{Text: text.String(), traced: text} }

// Traced returns the text, with what the request's trace has noted in it.
func (o Output) Traced() Text { return o.traced.Rewritten(o.Text) }

// Reading is a text that has been read as data.
type Reading struct {
	Text     Text
	Document value.Document
	// Parse reads another text in the same way.
	Parse func(text string) (value.Document, error)
	// Origin tells where a line of the text was written.
	Origin func(line int) Position
	// Config says that the data may hold config text.
	Config bool
}

// Follow returns the document's value, which the trace follows from now on.
func (r Reading) Follow(trace *Trace) any {
	tracer := engine.NewTracer(trace, r.Config)
	v := tracer.Read(r.Document, r.Text, r.Parse, r.Origin)
	if r.Config {
		v = tracer.ReadConfig(v, r.Text, r.Parse)
	}
	return v
}
