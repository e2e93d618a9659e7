// Package stack is the external pillar stack, whose files are merged in an order that templates choose.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"goproxy/internal/fileio"
	"goproxy/internal/redact"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/value"
)

// entry is one item of ext_pillar. It has either cfgs or selectors.
type entry struct {
	cfgs      []string // absolute
	selectors []selector

	master        value.Frozen // see [config.Config.MasterOpts]
	masterSecrets []redact.Secret
}

// selector chooses cfgs by a value, as "grains:role" does.
type selector struct {
	root, path string
	choices    []choice
}

type choice struct {
	key  any
	cfgs []string
}

func readEntry(cfg *config.Config, f fields.Field) *entry {
	paths := func(f fields.Field) []string {
		items := []fields.Field{f}
		if _, isList := f.Value.(*value.List); isList {
			items = f.Items()
		}
		var paths []string
		for _, item := range items {
			if item.Text() == "" {
				item.Failf("must be the path of a cfg file")
				continue
			}
			paths = append(paths, filepath.Clean(fileio.Abs(cfg.Dir, item.Text())))
		}
		return paths
	}
	if _, isMapping := f.Value.(*value.Dict); !isMapping {
		return &entry{cfgs: paths(f)}
	}
	e := &entry{}
	for _, member := range f.Members() {
		root, path, found := strings.Cut(member.Name(), ":")
		if !found || !slices.Contains([]string{"pillar", "grains", "opts"}, root) {
			member.Failf("must start with pillar:, grains: or opts:")
		}
		s, keys := selector{root: root, path: path}, member.Dict().Keys()
		for i, option := range member.Members() {
			s.choices = append(s.choices, choice{keys[i], paths(option)})
		}
		e.selectors = append(e.selectors, s)
	}
	return e
}

// Folders returns the paths or globs of all that an entry may read. A fault in it is for [Open] to report.
func Folders(cfg *config.Config, written any) []string {
	e := readEntry(cfg, fields.Of(written))
	folders := value.Map(e.cfgs, filepath.Dir)
	for _, s := range e.selectors {
		for _, c := range s.choices {
			for _, path := range c.cfgs {
				folders = append(folders, strings.ReplaceAll(filepath.Dir(path), tree.AnyEnv, "*"))
			}
		}
	}
	return folders
}

// Open opens an entry of stack.
func Open(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	e := readEntry(h.Config, f)
	master := h.Config.MasterOpts().Clone()
	e.masterSecrets = redact.FindSecrets(master)
	e.master = value.Freeze(master)
	view := external.PillarView{Read: e.read, AnyText: e.anyGrain, HasEnv: e.hasEnv}
	return func() external.PillarView { return view }, f.Err()
}

// anyGrain tries a test on each grain that chooses cfgs, written as a target.
func (e *entry) anyGrain(test func(string) bool) bool {
	return slices.ContainsFunc(e.selectors, func(s selector) bool { return s.root == "grains" && test("G@"+s.path) })
}

// hasEnv reports whether a pillarenv chooses a cfg of its own, so that a misspelt one still fails.
func (e *entry) hasEnv(env string) bool {
	return slices.ContainsFunc(e.selectors, func(s selector) bool {
		return s.root == "opts" && s.path == "pillarenv" && slices.ContainsFunc(s.choices, func(c choice) bool {
			return c.key == env || c.key == tree.AnyEnv && strings.Contains(strings.Join(c.cfgs, " "), tree.AnyEnv)
		})
	})
}

func (e *entry) read(ctx context.Context, q external.Query) (*value.Dict, error) {
	if err := external.CheckSegment("the id", q.ID); err != nil {
		return nil, err
	}
	if data.IsGlob(q.ID) {
		return nil, errors.New("the id has a wildcard, so a cfg could take other devices' files for its own")
	}
	for _, secret := range e.masterSecrets {
		q.Masker.AddSecret(secret)
	}
	r := newRun(q, e.master.Thaw().(*value.Dict))
	cfgs := slices.Clone(e.cfgs)
	for _, s := range e.selectors {
		chosen, err := s.choose(q, r.opts)
		if err != nil {
			return nil, err
		}
		cfgs = append(cfgs, chosen...)
	}
	for _, cfg := range cfgs {
		if err := r.addCfg(ctx, cfg); err != nil {
			return nil, err
		}
	}
	return r.stack.Clone(), errors.Join(r.faults...) // cloning refuses a stack that a template has made contain itself
}

func (s selector) choose(q external.Query, opts *value.Dict) (cfgs []string, _ error) {
	env := cmp.Or(q.PillarEnv, q.SaltEnv, tree.Base)
	found, _ := data.Traverse(map[string]*value.Dict{"pillar": q.Pillar, "grains": q.Grains, "opts": opts}[s.root], s.path, "")
	if !value.Hashable(found) {
		return nil, fmt.Errorf("%s:%s chooses a cfg, so it must be a single value, not of type %s", s.root, s.path, value.TypeName(found))
	}
	for _, c := range s.choices {
		if c.key == tree.AnyEnv && found == env || value.Equal(c.key, found) {
			cfgs = value.Map(c.cfgs, func(cfg string) string { return strings.ReplaceAll(cfg, tree.AnyEnv, env) })
		}
	}
	return cfgs, nil
}
