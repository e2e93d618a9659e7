// Package templates renders Jinja as Salt does, and also pongo2's and Go's own
// template languages, over the data of package value.
//
// A render is bounded in source size, depth, steps, memory and output, and ends
// with its context. Whatever a template holds, Render returns: a failure is an
// [*Error] that names the file and line, and a limit is a [*value.LimitError]
// inside it.
//
// A Jinja template may change the lists and dicts that it is given, so a caller
// that shares them hands over a clone.
package templates

import (
	"context"
	"errors"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// Engine names a template language.
type Engine string

// The engines.
const (
	Jinja      Engine = "jinja"
	Pongo2     Engine = "pongo2"
	GoTemplate Engine = "gotmpl"
)

type (
	// Source is a template: its Name within the loader, the Path that messages show, and its Text.
	Source = engine.Source
	// Loader finds templates by name. Its error wraps [io/fs.ErrNotExist] for a missing one.
	Loader = engine.Loader
	// Functions are what a template reaches through the variable salt.
	Functions = engine.Functions
	// Position is a File and a Line in it. It prints as "FILE:LINE".
	Position = engine.Position
	// Error is a failure: its Position, its cause Err, and the Chain of includes and calls that led there.
	Error = engine.Error
	// Caller is one link of an error's chain.
	Caller = engine.Caller
)

// Request is one template to render.
type Request struct {
	Engine    Engine // Jinja if empty
	Source    Source
	Vars      *value.Dict // also seen by every template that it includes or imports
	Loader    Loader      // may be nil
	Functions Functions   // may be nil
	Options   Options
	Warn      func(Position, string) // may be nil
}

// Options are Jinja's settings. The zero value is Salt's default.
type Options struct {
	AllowUndefined, TrimBlocks, LStripBlocks, KeepTrailingNewline bool
}

// ParseOptions reads Salt's jinja_env setting.
func ParseOptions(*value.Dict) (Options, error) { return Options{}, nil }

// Output is a rendered template.
type Output struct{ Text string }

// Origin returns the template line that wrote a line of the text, counted from 1.
func (Output) Origin(int) Position { return Position{} }

// Renderer renders templates.
type Renderer struct{}

// NewRenderer returns a renderer with an empty cache.
func NewRenderer() *Renderer { return &Renderer{} }

// Render renders one template.
func (*Renderer) Render(context.Context, Request) (Output, error) {
	return Output{}, errors.ErrUnsupported
}
