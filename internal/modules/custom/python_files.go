package custom

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"goproxy/internal/python"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/tree"
)

// gathered is the users' Python in one tree, and the data beside it.
type gathered struct {
	python.Code
	loaded loadedFiles
	names  map[string]bool // of all the files that were looked at
}

// gather lays the folders of all environments over each other, as a minion's cache has them. Each of module_dirs stays apart.
func gather(cfg *config.Config, files *tree.Snapshot, sources []extmods.Source) (g gathered, err error) {
	isLeftOut := func(s extmods.Source) bool {
		isPort := func(other extmods.Source) bool { return other.Ext == extmods.Starlark && other.Stem() == s.Stem() }
		return cfg.DoesWithout(s.Stem()+s.Ext) || slices.ContainsFunc(sources, isPort)
	}
	taken := map[string]bool{}
	g.loaded, g.names = loadedFiles{}, map[string]bool{}
	add := func(folder string, from *tree.Snapshot, env, name string) {
		copyName := path.Join(folder, name)
		if taken[copyName] || tree.IsLitter(name) || path.Ext(name) == extmods.Starlark || cfg.DoesWithout(name) {
			return
		}
		switch file, fault := from.ReadAny(env, name); {
		case fault == nil:
			taken[copyName], g.Files = true, append(g.Files, python.File{Name: copyName, Shown: file.Path, Text: file.Text})
			g.loaded[from] = append(g.loaded[from], file)
		case errors.Is(fault, tree.ErrFetch):
			err = errors.Join(err, fault)
		default: // a module might take it for absent, and go on
			err = errors.Join(err, fmt.Errorf("%w. To go on without it, add '%s' to %s", fault, name, config.DoWithoutKey))
		}
	}
	folders := map[*tree.Snapshot]string{files: "tree"}
	for _, s := range sources {
		if s.Ext != ".py" || isLeftOut(s) {
			continue
		}
		if folders[s.Files()] == "" {
			folders[s.Files()] = fmt.Sprint("dir", len(folders))
			g.Path = append(g.Path, folders[s.Files()]+"/utils")
			for _, name := range s.Files().Names(tree.Base) {
				add(folders[s.Files()], s.Files(), tree.Base, name)
			}
		}
		g.Modules = append(g.Modules, python.Spec{Kind: python.Kind(s.Kind), Name: s.Module, File: path.Join(folders[s.Files()], s.Name())})
	}
	g.Path = append(g.Path, "tree/_utils")
	hasPillar := slices.ContainsFunc(sources, func(s extmods.Source) bool { return s.Kind == extmods.Pillar })
	for _, env := range extmods.Envs(cfg, files) {
		for _, name := range files.Names(env) {
			if !extmods.IsInFolder(name) {
				continue
			}
			if g.names[name] = true; hasPillar || !strings.HasPrefix(name, "_pillar/") {
				add("tree", files, env, name)
			}
		}
	}
	return g, cmp.Or(err, files.Err())
}

// newData reports a data file that has joined the modules since, as one would in a folder that a module lists.
func (g gathered) newData(cfg *config.Config, files *tree.Snapshot) error {
	for _, env := range extmods.Envs(cfg, files) {
		for _, name := range files.Names(env) {
			isCode := path.Ext(name) == ".py" || path.Ext(name) == extmods.Starlark
			if extmods.IsInFolder(name) && !g.names[name] && !isCode && !tree.IsLitter(name) && !cfg.DoesWithout(name) {
				return errChanged(name)
			}
		}
	}
	return nil
}
