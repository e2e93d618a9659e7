package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/python"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

var (
	errNoPython   = errors.New(`the renderer "py" runs Python: set 'python: python3' in the configuration, or write the file in Jinja`)
	errPyNotFirst = errors.New(`as in Salt, the renderer "py" runs the file as it is written, and would drop what earlier ones have made of it: put it first in the pipe`)
)

// IsPython reports whether a text is Python, by the pipe on its first line or else fallback.
func IsPython(text, fallback string) bool {
	parts := strings.Split(PipeOf(tree.File{Text: text}, fallback), "|")
	return slices.ContainsFunc(parts, func(part string) bool { return strings.TrimSpace(part) == string(templates.Py) })
}

// CheckPython returns why a Python file cannot run, as far as that shows without running any of it.
func (r *Renderer) CheckPython(ctx context.Context, file tree.File) error {
	if _, err := parsePipe(PipeOf(file, string(templates.Py))); err != nil {
		return errorAtTop(file, err)
	}
	_, err := r.runPython(ctx, file, "", nil)
	return err
}

// runPython calls a function of a file, which has vars among its globals. Without an entry it only compiles the file.
func (r *Renderer) runPython(ctx context.Context, file tree.File, entry string, vars *value.Dict) (any, error) {
	if r.Python == nil || r.Config.Python.Interpreter == "" {
		return nil, errorAtTop(file, errNoPython)
	}
	request := python.Request{Text: source(file), Entry: entry, Globals: vars.Copy(), Variables: map[python.Variable]*value.Dict{}}
	for _, shared := range []struct {
		name     string
		variable python.Variable
		own      *value.Dict
	}{{"grains", python.Grains, r.Grains}, {"pillar", python.Pillar, r.Pillar}, {"opts", python.Opts, r.Opts}} {
		given, _ := vars.Get(shared.name).(*value.Dict)
		request.Variables[shared.variable] = cmp.Or(given, shared.own, &value.Dict{})
		request.Globals.Set(shared.name, shared.variable)
	}
	request.Globals.Update(value.NewDict("salt", python.Salt, "__env__", vars.Get("saltenv"), "__sls__", vars.Get("sls")))
	return r.Python.RunPython(ctx, request)
}

func readPython(ctx context.Context, p *pass, text string) (err error) {
	if strings.TrimSpace(text) != strings.TrimSpace(p.file.Text) {
		return p.errorAtTop(errPyNotFirst)
	}
	p.doc.Value, err = p.renderer.runPython(ctx, p.file, "run", p.vars)
	made, _ := p.doc.Value.(string)
	p.output, p.doc.traced, p.doc.outputs = templates.Output{}, p.renderer.Trace.TextOf(made), []traceable{madeByPython(p.file.Path)}
	return err
}

// madeByPython is a file whose lines are not those of the text that it has made.
type madeByPython string

func (file madeByPython) Origin(int) templates.Position {
	return templates.Position{File: string(file), Line: 1}
}

// pythonText renders a template whose engine is [templates.Py]. As in Salt, it finds its own variables in `context`.
func (r *Renderer) pythonText(ctx context.Context, file tree.File, vars *value.Dict) (templates.Output, error) {
	made, err := r.runPython(ctx, file, "run", r.variables(file, value.NewDict("context", vars.Copy()), vars))
	text, isText := made.(string)
	if err == nil && !isText {
		err = errorAtTop(file, fmt.Errorf("a template's run() must return text, not %s", value.TypeName(made)))
	}
	return templates.OutputOf(r.Trace.TextOf(text)), err
}
