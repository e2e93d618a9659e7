// Package native holds what the pongo2 and gotmpl engines share. Both hand Go's
// own maps and slices to a library that knows no limits, and both bound it by
// adding calls to a [Run] to each template.
//
// A Run reports a failure by panicking, as those libraries drop or flatten
// errors. It cannot see what a template still holds, so it counts all that was
// ever made against [engine.MaxMemory].
package native

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// Limits on one template. They are lower than Jinja's, as these parsers cannot be stopped halfway.
const (
	// MaxSource is the size in bytes.
	MaxSource = 1 << 20
	// MaxTags is the number of tags or actions.
	MaxTags = 20_000
)

const (
	loadCost     = 1000 // steps for asking the loader
	functionCost = 200  // steps for calling a Salt function
)

// Run is one render.
type Run struct {
	// At is the line that is running.
	At engine.Position
	// Showing is set while a value that [Run.Show] was given has yet to be written.
	Showing bool

	ctx     context.Context
	request *engine.Request
	callers []engine.Caller
	made    int
	dicts   map[uintptr]original // by the address of their maps
	failure error
	tail    outputTail
	next    engine.Print // what is written next, if Showing is set
}

// NewRun starts a render.
func NewRun(ctx context.Context, request *engine.Request) *Run {
	return &Run{At: engine.Position{File: request.Source.File()}, ctx: ctx, request: request, dicts: map[uintptr]original{}}
}

// Do runs a render, and returns its first failure as an [*engine.Error].
func (r *Run) Do(render func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = engine.PanicError(cause)
		}
		if r.failure != nil {
			err = r.failure
		}
		if err != nil {
			slices.Reverse(r.callers)
			err = &engine.Error{Position: r.At, Err: err, Chain: r.callers}
		}
	}()
	return render()
}

// Must ends the render if err is not nil.
func (r *Run) Must(err error) {
	if err != nil {
		r.failure = cmp.Or(r.failure, err)
		panic(r.failure)
	}
}

// Step accounts for n steps of work.
func (r *Run) Step(n int) { r.Must(r.request.Meter.Step(n)) }

// Expect ends the render unless there is room for so many more bytes.
func (r *Run) Expect(bytes int) { r.Must(r.request.Meter.Reserve(r.made + bytes)) }

// Allocate accounts for new memory.
func (r *Run) Allocate(bytes int) {
	r.Expect(bytes)
	r.made += bytes
	r.Churn(bytes)
}

// Churn accounts for memory that is soon dropped.
func (r *Run) Churn(bytes int) {
	const bytesPerStep = 64
	r.request.Meter.Allocate(bytes)
	r.Step(bytes / bytesPerStep)
}

// Descend accounts for levels of recursion, until [Run.Ascend].
func (r *Run) Descend(levels int) {
	for range levels {
		r.Must(r.request.Meter.Enter())
	}
}

// Ascend undoes [Run.Descend].
func (r *Run) Ascend(levels int) {
	for range levels {
		r.request.Meter.Leave()
	}
}

// Enter starts another template from the running line, until [Run.Leave].
func (r *Run) Enter(action string) {
	r.Descend(1)
	r.callers = append(r.callers, engine.Caller{Position: r.At, Action: action})
}

// Leave undoes [Run.Enter].
func (r *Run) Leave() {
	r.Ascend(1)
	last := len(r.callers) - 1
	r.At, r.callers = r.callers[last].Position, r.callers[:last]
}

// Load fetches a template, and reports whether it exists.
func (r *Run) Load(name string) (engine.Source, bool) {
	r.Step(loadCost + len(name))
	src, err := r.request.Load(r.ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return src, false
	}
	r.Must(err)
	return src, true
}

// Keyword is an argument with a name, for which neither language has a syntax.
type Keyword struct {
	name  string
	value any
}

// NewKeyword is the template function kw.
func NewKeyword(name string, v any) Keyword { return Keyword{name, v} }

// Call is the template function salt.
func (r *Run) Call(name string, arguments ...any) any {
	r.Step(functionCost)
	args := value.Args{Keywords: &value.Dict{}}
	for _, argument := range arguments {
		if k, ok := argument.(Keyword); ok {
			args.Keywords.Set(k.name, r.export(k.value))
		} else {
			args.Positional = append(args.Positional, r.export(argument))
		}
	}
	result, err := r.request.Call(r.ctx, name, args)
	r.Must(err)
	return r.Import(result)
}

// MustCompile ends the render if compiling a file gave an error.
func (r *Run) MustCompile(file string, err error) {
	if err != nil {
		located := engine.In(file, err)
		r.At = located.Position
		r.Must(located.Err)
	}
}

// CheckSource refuses a template that is too large, given its number of tags.
func CheckSource(text string, tags int) error {
	switch {
	case len(text) > MaxSource:
		return &value.LimitError{Limit: "template size in bytes", Max: MaxSource}
	case tags > MaxTags:
		return &value.LimitError{Limit: "number of tags in a template", Max: MaxTags}
	}
	return nil
}
