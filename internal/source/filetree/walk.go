package filetree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/templates"
	"goproxy/value"
)

// walk reads the folder of one device or nodegroup.
type walk struct {
	*entry
	query    external.Query
	folder   tree.Folder
	top      string
	renderer *render.Renderer // nil until a template needs it
	faults   []error
}

// mapping has a folder's folders first, as in Salt, and then its files.
func (w *walk) mapping(ctx context.Context, dir tree.Child) *value.Dict {
	mapping, children := &value.Dict{}, w.folder.Children(dir.Name)
	w.faults = append(w.faults, dir.Err)
	for _, child := range children {
		if child.IsLink && !w.followDirLinks {
			mapping.Set(path.Base(child.Name), &value.Dict{})
		} else if child.IsDir {
			mapping.Set(path.Base(child.Name), w.mapping(ctx, child))
		}
	}
	for _, child := range children {
		if child.IsDir {
			continue
		}
		if v, err := w.valueOf(ctx, child.Name); err != nil {
			w.faults = append(w.faults, err)
		} else {
			mapping.Set(path.Base(child.Name), v)
		}
	}
	return mapping
}

func (w *walk) valueOf(ctx context.Context, name string) (any, error) {
	file, err := w.query.Folders.Read(w.folder.Env, name)
	if err != nil {
		if raw, isBinary := w.folder.Binary(name); isBinary {
			return value.Bytes(w.trimmed(name, raw)), nil
		}
		return nil, err
	}
	file.Text, file.Env, file.Style = w.trimmed(name, file.Text), tree.Base, tree.Style{}
	pipe := render.PipeOf(file, w.pipe)
	if !w.template {
		if strings.TrimSpace(file.Text) == "" {
			w.query.Renderer().NoteIfEmpty(file)
		}
		return file.Text, nil
	}
	if err := w.checkPipe(pipe); err != nil && strings.TrimSpace(file.Text) != "" {
		return nil, &templates.Error{Position: templates.Position{File: file.Path, Line: 1}, Err: err}
	}
	if w.renderer == nil {
		w.renderer = w.query.Renderer()
		w.renderer.Files = w.query.StateFiles // in Salt, that is where these templates import from
	}
	doc, err := w.renderer.Pipe(ctx, file, pipe, nil)
	return doc.Value, err
}

// checkPipe refuses what Salt would skip, leaving {} or a template's own text as the value.
func (w *walk) checkPipe(pipe string) error {
	if pipe == "" {
		return errors.New("this template names no renderer; set render_default, or start the file with a line such as #!jinja|yaml")
	}
	for stage := range strings.SplitSeq(pipe, "|") {
		name, _, _ := strings.Cut(strings.TrimSpace(stage), " ")
		if slices.Contains(w.blacklist, name) || len(w.whitelist) > 0 && !slices.Contains(w.whitelist, name) {
			return fmt.Errorf("renderer_blacklist or renderer_whitelist forbids the renderer %q", name)
		}
	}
	return nil
}

// trimmed drops a last newline. Salt tries keep_newline on "./name" for a file at the top.
func (w *walk) trimmed(name, text string) string {
	within := strings.TrimPrefix(name, w.top+"/")
	within = path.Dir(within) + "/" + path.Base(within)
	if slices.ContainsFunc(w.keepNewline, func(glob string) bool { return data.Glob(glob, within) }) {
		return text
	}
	return strings.TrimSuffix(text, "\n")
}
