// Package gotmpl renders Go's text/template over Salt's data, within the limits of a render.
//
// The dot holds the variables. A missing key is an error, and so is printing None.
// Maps range in key order, as always in Go. Three functions are added:
//
//	{{ salt "pillar.get" "ntp:servers" (kw "default" "") }}
//	{{ include "ntp/servers.tmpl" . }}
package gotmpl

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"text/template"

	"goproxy/internal/lazy"
	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/native"
)

const (
	tableCost = 200 // steps for setting up a template, besides its definitions
	sortCost  = 20  // steps for each key of a map that is ranged over
)

// Engine compiles and renders templates. The zero value is ready, and safe for concurrent use.
type Engine struct {
	programs engine.Cache[string, *program]
}

// Render writes a template to out. Its error is an [*engine.Error].
func (e *Engine) Render(ctx context.Context, request *engine.Request, out *engine.Buffer) error {
	r := &run{Run: native.NewRun(ctx, request), engine: e}
	return r.Do(func() error { return r.execute(request.Source, r.Import(request.Vars), out) })
}

// Inspect lists what a template names, without rendering it. Its error is an [*engine.Error].
func (e *Engine) Inspect(src engine.Source) (engine.Inspection, error) {
	p, err := e.programs.Get(src.Text, len(src.Text), compile)
	if err != nil {
		return engine.Inspection{}, engine.In(src.File(), err)
	}
	return p.facts.In(src.File()), nil
}

type run struct {
	*native.Run
	engine *Engine
	dir    string // of the running template
}

func (r *run) execute(src engine.Source, dot any, out *engine.Buffer) error {
	p, err := r.engine.programs.Get(src.Text, len(src.Text), compile)
	r.MustCompile(src.File(), err)
	r.Step(tableCost * (1 + len(p.trees)))
	for _, literal := range p.lines {
		r.Tracer().Literal(literal)
	}
	t := template.New(mainName).Option("missingkey=error").Funcs(r.functions())
	for name, tree := range p.trees {
		if _, err := t.AddParseTree(name, tree); err != nil {
			return err
		}
	}
	outer := r.dir
	r.At, r.dir = engine.Position{File: src.File()}, path.Dir(src.Name)
	r.Descend(p.depth / levelsPerRecursion)
	err = t.Execute(counted{r, out}, dot)
	r.Ascend(p.depth / levelsPerRecursion)
	r.dir = outer
	return withoutPlace(err)
}

var executing = lazy.Regexp(`^template: [^ ]* executing "[^"]*" `)

// withoutPlace drops text/template's own note of where it was, and keeps the expression.
func withoutPlace(err error) error {
	if _, ok := errors.AsType[template.ExecError](err); ok {
		return errors.New(executing().ReplaceAllString(err.Error(), ""))
	}
	return err
}

// counted charges a render for what it writes.
type counted struct {
	run *run
	out *engine.Buffer
}

func (c counted) Write(data []byte) (int, error) {
	if c.run.Showing {
		c.run.Trace(c.out, string(data))
	}
	n, err := c.out.Write(data)
	c.run.Must(err)
	c.run.Allocate(n)
	native.Wrote(c.run.Run, data)
	return n, nil
}

func (r *run) functions() template.FuncMap {
	return template.FuncMap{
		"salt":    r.Call,
		"kw":      native.NewKeyword,
		"include": r.include,
		"slice":   r.slice,

		// These replace the built-in functions that can make a long text.
		"printf":   r.Sprintf,
		"print":    r.bounded(fmt.Sprint, 1),
		"println":  r.println,
		"html":     r.bounded(template.HTMLEscaper, 6),
		"js":       r.bounded(template.JSEscaper, 6),
		"urlquery": r.bounded(template.URLQueryEscaper, 3),

		stepName:  func(line, cost int) string { r.At.Line = line; r.Step(cost); return "" },
		enterName: func(levels int) string { r.Descend(levels); return "" },
		leaveName: func(levels int) string { r.Ascend(levels); return "" },
		showName:  r.show,
		rangeName: r.ranged,
	}
}

func (r *run) bounded(format func(...any) string, expansion int) func(...any) string {
	apply := func(args []any) string {
		size := 0
		for i, arg := range args {
			args[i] = r.Flatten(arg)
			size += native.Length(args[i])
		}
		r.Expect(2 * expansion * size)
		text := format(args...)
		r.Allocate(len(text))
		r.Derived(text, nil, args...)
		return text
	}
	return func(args ...any) string { return r.Made(args, apply) }
}

// println's line break is the template's own.
func (r *run) println(args ...any) string {
	const end = "\n"
	r.Tracer().Literal(end)
	line := r.bounded(func(args ...any) string { return strings.TrimSuffix(fmt.Sprintln(args...), end) }, 1)(args...)
	return r.Tracer().Joined(line+end, []engine.Print{{Value: line, Text: line, At: r.At}, {Value: end, Text: end}})
}

func (r *run) show(v any) any {
	if v == nil {
		r.Must(errors.New("the value to print is missing or None"))
	}
	r.Printing(v)
	r.Show(v)
	return r.Flatten(v)
}

func (r *run) ranged(v any) any {
	if m, ok := v.(native.Map); ok {
		r.Step(sortCost * len(m))
	}
	return v
}

func (r *run) include(name string, dot any) string {
	src, found := r.Load(engine.Resolve(r.dir, name))
	if !found {
		r.Must(&engine.NotFoundError{Names: []string{name}})
	}
	var out engine.Buffer
	r.Enter("included")
	r.Must(r.execute(src, dot, &out))
	r.Leave()
	return r.Tracer().Captured(&out)
}
