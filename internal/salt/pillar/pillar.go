// Package pillar compiles a device's pillar from the pillar roots, as a Salt
// master does.
package pillar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/top"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// Compile returns the pillar of r's device, which is the caller's to change.
// The renderer's Files are the pillar roots, and its Pillar, normally empty, is
// all that the files see of any pillar. An empty pillarenv means the
// configuration's, and if that is empty too, every environment.
//
// With an error, Compile still returns what the sound files gave. The error
// joins one for each broken file.
func Compile(ctx context.Context, r *render.Renderer, pillarenv string) (*value.Dict, error) {
	return compile(ctx, r, pillarenv, func(render.Document) {})
}

// Documents returns the sound files of a device's pillar, each after those that it includes.
func Documents(ctx context.Context, r *render.Renderer) (documents []render.Document) {
	_, _ = compile(ctx, r, "", func(doc render.Document) { documents = append(documents, doc) }) // Compile reports the broken ones
	return documents
}

func compile(ctx context.Context, r *render.Renderer, pillarenv string, onFile func(render.Document)) (pillar *value.Dict, err error) {
	defer value.Recover(&err)
	pillar = &value.Dict{}
	matches, err := top.Pillar(ctx, r, pillarenv)
	errs := []error{err}
	for _, m := range matches {
		c := compiler{Renderer: r, env: m.Env, optional: m.Optional, onFile: onFile, rendered: map[string]*value.Dict{}}
		for _, name := range m.SLS {
			for _, sls := range c.expand(name.SLS) {
				data.MergeInto(pillar, c.compile(ctx, sls, name.Position, nil), r.Config.PillarMerge)
			}
		}
		errs = append(errs, c.errs...)
	}
	if err := ctx.Err(); err != nil {
		return pillar, err
	}
	return pillar, errors.Join(errs...)
}

// compiler compiles the files of one environment.
type compiler struct {
	*render.Renderer
	env      string
	optional map[string]bool

	// rendered holds each file's own data, without that of its includes. A file
	// that is included again gives only this, which also ends any cycle.
	rendered map[string]*value.Dict
	onFile   func(render.Document) // is told of each file
	errs     []error
}

// expand returns the SLS names that match a glob, or else the glob, for the
// error to name.
func (c *compiler) expand(pattern string) []string {
	if names := c.matching(pattern); len(names) > 0 {
		return names
	}
	return []string{pattern}
}

func (c *compiler) matching(pattern string) []string {
	names := c.Files.SLSNames(c.env)
	if data.IsGlob(pattern) {
		return data.Filter(names, pattern)
	}
	if _, found := slices.BinarySearch(names, pattern); found {
		return []string{pattern}
	}
	return nil
}

// compile returns the data of one file, with its includes, or nil if it is broken.
func (c *compiler) compile(ctx context.Context, sls string, namedAt templates.Position, vars *value.Dict) *value.Dict {
	if ctx.Err() != nil {
		return nil
	}
	file, err := c.Files.SLS(c.env, sls)
	if err != nil {
		if !c.optional[sls] || !errors.Is(err, fs.ErrNotExist) {
			c.fail(&templates.Error{Position: namedAt, Err: fmt.Errorf("the pillar SLS %q: %w", sls, err)})
		}
		return nil
	}
	doc, includes, err := c.read(ctx, file, sls, vars)
	own, _ := doc.Value.(*value.Dict)
	c.rendered[sls] = own
	if err != nil {
		c.fail(err)
		return nil
	}
	var layers []*value.Dict
	for _, in := range includes {
		layers = append(layers, c.include(ctx, in)...)
	}
	c.onFile(doc)
	return c.stack(data.Copy(own), layers)
}

// read renders a file, and takes its includes out of its data.
func (c *compiler) read(ctx context.Context, file tree.File, sls string, vars *value.Dict) (render.Document, []include, error) {
	doc, err := c.SLS(ctx, file, sls, vars)
	if err != nil || !value.Truth(doc.Value) {
		return render.Document{}, nil, err
	}
	own, ok := doc.Value.(*value.Dict)
	if !ok {
		return doc, nil, doc.Errorf(nil, "a pillar file must be a mapping of keys to values, not %s", data.Describe(doc.Value))
	}
	declaration, found := own.Delete("include")
	if !found {
		return doc, nil, nil
	}
	includes, err := parseIncludes(doc, declaration, packageOf(file, sls), vars)
	return doc, includes, err
}

// stack merges a file's own data with that of its includes.
func (c *compiler) stack(own *value.Dict, included []*value.Dict) *value.Dict {
	place := len(included)
	if c.Config.PillarIncludesOverrideSLS {
		place = 0
	}
	layers := slices.Insert(included, place, own)
	for _, layer := range layers[1:] {
		data.MergeInto(layers[0], layer, c.Config.PillarMerge)
	}
	return layers[0]
}

// fail records an error, once however often the file is named.
func (c *compiler) fail(err error) {
	text := err.Error()
	if !slices.ContainsFunc(c.errs, func(known error) bool { return known.Error() == text }) {
		c.errs = append(c.errs, err)
	}
}
