// Package pongo renders pongo2's own syntax over Salt's data, within the limits of a render.
//
// Nothing is escaped unless a template asks, maps loop in their own order, and
// files come only from the request's loader, so ssi is refused. Salt's functions are
//
//	{{ salt.pillar.get("ntp:servers", kw("default", "")) }}
//
// or salt["pillar.get"](...), or salt("pillar.get", ...).
//
// pongo2 has no limits, and its parsed templates change as they run. So each text
// is rewritten once, with a guard around all that could run away, and each render
// has pongo2 parse the result afresh.
package pongo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/flosch/pongo2/v6"

	"goproxy/internal/lazy"
	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/native"
)

// What parsing a byte of a rewritten template counts for.
const (
	parseSteps = 8
	parseBytes = 40
)

// Engine compiles and renders templates. The zero value is ready, and safe for concurrent use.
type Engine struct {
	programs engine.Cache[string, *program]
}

// Render writes a template to out. Its error is an [*engine.Error].
func (e *Engine) Render(ctx context.Context, request *engine.Request, out *engine.Buffer) error {
	r := &run{Run: native.NewRun(ctx, request), engine: e, files: map[string]*file{}, texts: texts{out: out}}
	return r.Do(func() error {
		set := pongo2.NewSet("pongo2", r)
		set.Globals = r.globals()
		vars := pongo2.Context{}
		for key, v := range request.Vars.All() {
			if name, ok := key.(string); ok && identifier().MatchString(name) && !strings.HasPrefix(name, reserved) {
				vars[name] = r.Import(v)
			}
		}
		r.add(request.Source.Name, request.Source)
		t, err := set.FromFile(request.Source.Name)
		if err == nil {
			err = t.ExecuteWriterUnbuffered(vars, out)
		}
		return r.explain(err)
	})
}

var identifier = lazy.Regexp(`^\w+$`)

// Inspect lists what a template names, without rendering it. Its error is an [*engine.Error].
func (e *Engine) Inspect(src engine.Source) (engine.Inspection, error) {
	p, err := e.programs.Get(src.Text, len(src.Text), compile)
	if err != nil {
		return engine.Inspection{}, engine.In(src.File(), err)
	}
	return p.facts.In(src.File()), nil
}

// run is one render. It is also pongo2's loader.
type run struct {
	*native.Run
	engine  *Engine
	files   map[string]*file
	missing string // the last name that was not found
	parsing int    // files that have been loaded since a statement last ran
	texts   texts
}

type file struct {
	*program
	shown string // the name in messages
}

func (r *run) add(name string, src engine.Source) {
	p, err := r.engine.programs.Get(src.Text, len(src.Text), compile)
	r.MustCompile(src.File(), err)
	if unknown := p.facts.UnknownFilters; len(unknown) > 0 {
		r.MustCompile(src.File(), engine.FaultAt(unknown[0].Line, "there is no filter named '%s'", unknown[0].Name))
	}
	r.files[name] = &file{program: p, shown: src.File()}
	r.Allocate(parseBytes * len(p.source))
}

// Abs implements [pongo2.TemplateLoader].
func (*run) Abs(base, name string) string {
	if base == "" {
		return name
	}
	return engine.Resolve(path.Dir(base), name)
}

// Get implements [pongo2.TemplateLoader].
func (r *run) Get(name string) (io.Reader, error) {
	if r.files[name] == nil {
		src, found := r.Load(name)
		if !found {
			r.missing = name
			return nil, fs.ErrNotExist
		}
		r.add(name, src)
	} else {
		// What is parsed again may stay alive, as an import does.
		r.Expect(r.parsing * parseBytes * len(r.files[name].source))
	}
	// pongo2 follows extends and import while it parses, and never says when it is back.
	r.parsing++
	r.Descend(r.parsing)
	r.Ascend(r.parsing)
	source := r.files[name].source
	r.Step(parseSteps * len(source))
	return strings.NewReader(source), nil
}

// explain takes an error out of pongo2's wrapping, and moves to its line.
func (r *run) explain(err error) error {
	failure, ok := errors.AsType[*pongo2.Error](err)
	if !ok {
		return err
	}
	if f := r.files[failure.Filename]; f != nil && failure.Line > 0 {
		r.At = engine.Position{File: f.shown, Line: failure.Line}
	}
	if failure.Sender == "fromfile" {
		return &engine.NotFoundError{Names: []string{r.missing}}
	}
	return errors.New(wrapping().ReplaceAllString(failure.OrigError.Error(), ""))
}

var wrapping = lazy.Regexp(`\[Error \(where: [^\]]*\] `)
