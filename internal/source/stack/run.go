package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/templates"
	"goproxy/value"
)

// run builds one device's stack. It goes on after a broken file, since the others may give the login.
type run struct {
	query    external.Query
	renderer *render.Renderer
	opts     *value.Dict
	stack    *value.Dict
	faults   []error

	// Of the cfg under way.
	folder tree.Folder
	vars   *value.Dict
}

func newRun(q external.Query, master *value.Dict) *run {
	r := &run{query: q, renderer: q.Renderer(), opts: master, stack: &value.Dict{}}
	// Salt gives a stack Jinja's own defaults, and none of the configuration's settings.
	r.renderer.Files, r.renderer.Jinja = q.Folders, &templates.Options{AllowUndefined: true, InStack: true}
	r.opts.Update(r.renderer.Opts)
	r.opts.Update(value.NewDict("minion_id", q.ID, "pillarenv", value.TextOrNone(q.PillarEnv), "saltenv", value.TextOrNone(q.SaltEnv)))
	return r
}

// addCfg merges the files that a cfg lists. The error is for a cfg that cannot be read.
func (r *run) addCfg(ctx context.Context, path string) (err error) {
	if r.folder, err = r.query.Folders.Folder(filepath.Dir(path)); err != nil {
		return err
	}
	if _, found := r.folder.Child(filepath.Base(path)); !found {
		return fmt.Errorf("there is no cfg file %s", tree.ShortPathHere(path))
	}
	r.vars = value.NewDict(
		"__opts__", r.opts, "__grains__", r.renderer.Grains, "__stack__", value.NewDict("traverse", traverse{}, "cfg_path", path),
		"minion_id", r.query.ID, "pillar", r.query.Pillar, "pillarenv", value.TextOrNone(r.query.PillarEnv),
	)
	doc, err := r.render(ctx, filepath.Base(path), "jinja")
	if err != nil {
		r.faults = append(r.faults, err)
		return ctx.Err()
	}
	text, _ := doc.Value.(string)
	for _, item := range itemsOf(text) {
		names, err := r.filesOf(item.glob)
		if err != nil {
			r.faults = append(r.faults, &templates.Error{Position: doc.Origin(item.line), Err: err})
		}
		for _, name := range names {
			r.faults = append(r.faults, r.addFile(ctx, name))
		}
	}
	return ctx.Err()
}

func (r *run) render(ctx context.Context, name, pipe string) (render.Document, error) {
	file, err := r.query.Folders.Read(r.folder.Env, name)
	if err != nil {
		return render.Document{}, err
	}
	file.Text = strings.TrimSuffix(file.Text, "\n") // Jinja drops it, and only Salt's own renderer puts it back
	r.vars.Set("stack", r.stack)
	return r.renderer.Through(ctx, file, pipe, r.vars)
}

func (r *run) addFile(ctx context.Context, name string) error {
	r.vars.Set("ymlpath", filepath.Join(r.folder.Path, name))
	doc, err := r.render(ctx, name, "jinja|yaml")
	if err != nil {
		return err
	}
	layer, isMapping := doc.Value.(*value.Dict)
	if !isMapping {
		return doc.Errorf(nil, "a stack's file must be a mapping of keys to values, not of type %s", value.TypeName(doc.Value))
	}
	merged, err := merge(r.stack, layer)
	if unknown, ok := errors.AsType[*strategyError](err); ok {
		return doc.Errorf(unknown.path, "%w", err)
	}
	r.stack = merged
	return nil
}

// item is one glob of a cfg, at a line of its output.
type item struct {
	glob string
	line int
}

// itemsOf reads a YAML list, or else takes each line.
func itemsOf(text string) (items []item) {
	doc, _ := value.ReadYAML(text)
	if list, isList := doc.Value.(*value.List); isList {
		for i, glob := range list.Items {
			items = append(items, item{value.Text(glob), doc.Line(i)})
		}
		return items
	}
	for i, line := range strings.Split(text, "\n") {
		items = append(items, item{line, i + 1})
	}
	return items
}

// filesOf returns the names that a glob matches, sorted. One that matches nothing is how a stack leaves a file out.
func (r *run) filesOf(glob string) ([]string, error) {
	trimmed := strings.TrimSpace(glob)
	if trimmed == "" || strings.HasPrefix(trimmed, "#") {
		return nil, nil
	}
	full := fileio.Abs(r.folder.Path, trimmed)
	within, isInside := fileio.Within(r.folder.Path, full)
	if !isInside {
		if slices.ContainsFunc(tree.Glob(full), func(path string) bool { _, err := os.Lstat(path); return err == nil }) {
			return nil, fmt.Errorf("%q leads outside the cfg's folder", trimmed)
		}
		return nil, nil
	}
	names, err := r.glob(strings.Split(within, "/"))
	if trimmed != glob && len(names) > 0 {
		return nil, fmt.Errorf("there is space around %q, for which Salt skips the line without a word; remove the space, or the line", trimmed)
	}
	return names, err
}

// glob matches step by step. As in Python, a wildcard passes over hidden names.
func (r *run) glob(steps []string) ([]string, error) {
	names := []string{"."}
	for _, step := range steps {
		var matches []tree.Child
		for _, dir := range names {
			if data.IsGlob(step) {
				matches = append(matches, slices.DeleteFunc(slices.Clone(r.folder.Children(dir)), func(child tree.Child) bool {
					name := filepath.Base(child.Name)
					return !data.Glob(step, name) || name[0] == '.' && step[0] != '.'
				})...)
			} else if child, found := r.folder.Child(filepath.Join(dir, step)); found {
				matches = append(matches, child)
			}
		}
		names = nil
		for _, child := range matches {
			if child.Err != nil {
				return nil, child.Err
			}
			names = append(names, child.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// traverse is the function __stack__['traverse'].
type traverse struct{}

func (traverse) TypeName() string { return "function" }
func (traverse) String() string   { return "<function traverse>" }

// Call is how a template calls it.
func (traverse) Call(_ context.Context, args value.Args) (any, error) {
	params := value.Params{value.Required("data"), value.Required("key"), value.Optional("default", nil), value.Optional("delimiter", data.Delimiter)}
	bound, err := params.Bind(args)
	if err != nil {
		return nil, err
	}
	return data.Get(bound.Get("data"), bound.Get("key"), bound.Get("default"), bound.Text("delimiter")), nil
}
