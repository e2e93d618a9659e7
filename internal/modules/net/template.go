package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// renderTemplates renders what the arguments of net.load_template or
// netconfig.managed name.
func renderTemplates(ctx context.Context, job *proxy.Job, args value.Bound, saltenv string) (document, error) {
	engine, err := readEngine(args.Text("template_engine"))
	if err != nil {
		return nil, err
	}
	vars, err := templateVars(args)
	if err != nil {
		return nil, err
	}
	files, err := templateFiles(ctx, job, args, saltenv)
	if err != nil {
		return nil, err
	}
	renderer := job.Renderer()
	doc := make(document, len(files))
	for i, file := range files {
		own := &value.Dict{}
		if file.url != "" {
			own.Set("source", file.url)
		}
		own.Update(vars)
		output, err := renderer.Text(ctx, engine, file.File, own)
		if err != nil {
			return nil, err
		}
		doc[i] = part{text: output.Text, origin: output.Origin}
	}
	return doc, nil
}

func readEngine(name string) (templates.Engine, error) {
	switch engine := templates.Engine(name); engine {
	case templates.Jinja, templates.Pongo2, templates.GoTemplate:
		return engine, nil
	}
	return "", fmt.Errorf("template_engine must be jinja, pongo2 or gotmpl, not '%s'", name)
}

// templateVars lays context over defaults, and the free-form variables over both.
func templateVars(args value.Bound) (*value.Dict, error) {
	vars := &value.Dict{}
	for _, name := range []string{"defaults", "context"} {
		layer, err := args.Dict(name)
		if err != nil {
			return nil, err
		}
		vars.Update(layer)
	}
	for key, v := range args.Extra.All() {
		if err := checkVariable(value.Str(key), v); err != nil {
			return nil, err
		}
	}
	vars.Update(args.Extra)
	return vars, nil
}

// template is the text of a template, and the name that it was asked for by.
type template struct {
	tree.File
	url string
}

func templateFiles(ctx context.Context, job *proxy.Job, args value.Bound, saltenv string) ([]template, error) {
	saltenv = cmp.Or(saltenv, tree.Base)
	if args.Bool("template_source") {
		text, ok := args.Get("template_source").(string)
		if !ok {
			return nil, fmt.Errorf("template_source must be text, not %s; quote it, or write it under '|'", value.TypeName(args.Get("template_source")))
		}
		return []template{{File: tree.File{Env: saltenv, Path: "<template_source>", Text: text}}}, nil
	}
	if !args.Bool("template_name") {
		return nil, errors.New("there is nothing to load: give template_name or template_source")
	}
	var files []template
	for _, name := range oneOrMany(args.Get("template_name")) {
		url, ok := name.(string)
		if !ok {
			return nil, fmt.Errorf("template_name must be a file's URL or a list of them, not %s", value.TypeName(name))
		}
		file, err := open(ctx, job, saltenv, url)
		if err != nil {
			return nil, err
		}
		files = append(files, template{File: file, url: url})
	}
	return files, nil
}

func oneOrMany(argument any) []any {
	if items, isList := value.Items(argument); isList || argument == nil {
		return items
	}
	return []any{argument}
}
