package pillar

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// include is one entry of a file's include list.
type include struct {
	position templates.Position
	written  string // the name or glob as written
	absolute string // the same, resolved if it is relative
	key      string // the path to nest the data under
	vars     *value.Dict
	ownVars  bool // the entry itself has defaults
}

// packageOf returns what a relative name in a file starts with.
func packageOf(file tree.File, sls string) string {
	if strings.HasSuffix(file.Name, "/init.sls") {
		return sls + "."
	}
	return sls[:strings.LastIndex(sls, ".")+1]
}

// parseIncludes reads an include list. As in Salt, a bare name gets the
// variables of the entry before it, or at first those of the including file.
func parseIncludes(doc render.Document, declaration any, prefix string, vars *value.Dict) ([]include, error) {
	entries, ok := value.Items(declaration)
	if !ok {
		return nil, doc.Errorf([]any{"include"}, "'include' must be a list of SLS names, not %s", data.Describe(declaration))
	}
	includes := make([]include, len(entries))
	for i, entry := range entries {
		in := include{position: doc.Position("include", i), vars: vars}
		if err := in.parse(entry); err != nil {
			return nil, &templates.Error{Position: in.position, Err: err}
		}
		in.absolute = in.written
		if rest, relative := strings.CutPrefix(in.written, "."); relative {
			in.absolute = prefix + rest
		}
		includes[i], vars = in, in.vars
	}
	return includes, nil
}

func (in *include) parse(entry any) error {
	if d, ok := entry.(*value.Dict); ok && d.Len() > 0 {
		entry = d.Keys()[0]
		if err := in.parseOptions(d.Get(entry)); err != nil {
			return fmt.Errorf("the include %s: %w", value.Repr(entry), err)
		}
	}
	if in.written, _ = entry.(string); in.written == "" {
		return fmt.Errorf("an included SLS name must be text, not %s", data.Describe(entry))
	}
	return nil
}

func (in *include) parseOptions(v any) error {
	options, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("'key' and 'defaults' must be in a mapping indented under it, not %s", data.Describe(v))
	}
	key, defaults := options.Get("key"), options.Get("defaults")
	if in.key, ok = key.(string); !ok && key != nil {
		return fmt.Errorf("'key' must be text, not %s", data.Describe(key))
	}
	if in.vars, ok = defaults.(*value.Dict); !ok && defaults != nil {
		return fmt.Errorf("'defaults' must be a mapping, not %s", data.Describe(defaults))
	}
	in.ownVars = in.vars.Len() > 0
	return nil
}

// include returns the data of each file that an entry names, in merging order.
func (c *compiler) include(ctx context.Context, in include) []*value.Dict {
	var layers []*value.Dict
	taken := map[string]bool{}
	for _, sls := range c.resolve(in) {
		layer, again := c.rendered[sls]
		if again && in.ownVars && !taken[sls] {
			c.Warning(in.position, fmt.Sprintf("these defaults are ignored: as in Salt, %q is rendered once, and it already has been", sls))
		}
		if again {
			layer = data.Copy(layer)
		} else {
			layer = c.compile(ctx, sls, in.position, in.vars)
		}
		if taken[sls] = true; layer.Len() > 0 {
			layers = append(layers, nest(in.key, layer))
		}
	}
	return layers
}

// resolve returns the files that an entry names. Salt looks twice, from the top
// of the tree and then from the including file, and takes all that it finds.
// So the files of a glob merge a second time, without their own includes.
func (c *compiler) resolve(in include) []string {
	fromTop := c.matching(strings.ReplaceAll(strings.TrimLeft(in.written, "."), "/", "."))
	fromHere := c.matching(in.absolute)
	if in.absolute != in.written && len(fromTop) > 0 && len(fromHere) > 0 && !slices.Equal(fromTop, fromHere) {
		c.Warning(in.position, fmt.Sprintf("as in Salt, %q also includes %q from the top of the tree: write %q to avoid that",
			in.written, fromTop[0], in.absolute))
	}
	if names := slices.Concat(fromTop, fromHere); len(names) > 0 {
		return names
	}
	return []string{in.absolute}
}

// nest puts d under a path such as "system:ntp".
func nest(path string, d *value.Dict) *value.Dict {
	if path == "" {
		return d
	}
	for _, key := range slices.Backward(strings.Split(path, data.Delimiter)) {
		d = value.NewDict(key, d)
	}
	return d
}
