package templates_test

import (
	"context"
	"errors"
	"io/fs"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"goproxy/templates"
	"goproxy/value"
)

// files is a loader.
type files map[string]string

func (f files) Load(_ context.Context, name string) (templates.Source, error) {
	text, ok := f[name]
	if !ok {
		return templates.Source{}, fs.ErrNotExist
	}
	return templates.Source{Name: name, Text: text}, nil
}

// functions is a table of Salt functions.
type functions map[string]func(context.Context, value.Args) (any, error)

var errNoFunction = errors.New("the table has no such function")

func (f functions) Has(name string) bool { return f[name] != nil }

func (f functions) Call(ctx context.Context, name string, args value.Args) (any, error) {
	if !f.Has(name) {
		return nil, errNoFunction
	}
	return f[name](ctx, args)
}

// fixture is what testdata/record.py gives Salt.
type fixture struct {
	*templates.Renderer
	files     files
	vars      *value.Dict
	functions functions
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	f := &fixture{Renderer: templates.NewRenderer(), files: readFiles(t, "testdata/tree.txtar")}
	f.vars = parseDict(t, f.files["vars.yaml"])
	f.functions = functions{
		"test.echo": func(_ context.Context, args value.Args) (any, error) {
			bound, err := value.Params{value.Required("text")}.Bind(args)
			if err != nil {
				return nil, err
			}
			return bound.Get("text"), nil
		},
		"test.arg": func(_ context.Context, args value.Args) (any, error) {
			return value.NewList(value.NewList(args.Positional...), args.Keywords.Copy()), nil
		},
	}
	return f
}

func (f *fixture) request(engine templates.Engine, text string) templates.Request {
	return templates.Request{
		Engine: engine, Source: templates.Source{Name: "net/main", Text: text},
		Vars: f.vars.Clone(), Loader: f.files, Functions: f.functions,
	}
}

func readFiles(t testing.TB, path string) files {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	all := files{}
	for _, file := range archive.Files {
		all[file.Name] = string(file.Data)
	}
	return all
}

func parseDict(t testing.TB, text string) *value.Dict {
	t.Helper()
	v, err := value.ParseYAML(text)
	d, ok := v.(*value.Dict)
	if err != nil || !ok {
		t.Fatalf("%q is no YAML mapping: %v", text, err)
	}
	return d
}
