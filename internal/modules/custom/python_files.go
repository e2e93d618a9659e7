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
}

// gather lays the folders of all environments over each other, as a minion's cache has them. Each of module_dirs stays apart.
func gather(cfg *config.Config, files *tree.Snapshot, sources []extmods.Source) (g gathered, err error) {
	isLeftOut := func(s extmods.Source) bool {
		isPort := func(other extmods.Source) bool { return other.Ext == extmods.Starlark && other.Stem() == s.Stem() }
		return cfg.DoesWithout(s.Stem()+s.Ext) || slices.ContainsFunc(sources, isPort)
	}
	taken := map[string]bool{}
	add := func(folder string, from *tree.Snapshot, env, name string) {
		copyName := path.Join(folder, name)
		if taken[copyName] || tree.IsLitter(name) || path.Ext(name) == extmods.Starlark || cfg.DoesWithout(name) {
			return
		}
		switch file, fault := from.Read(env, name); {
		case fault == nil:
			taken[copyName], g.Files = true, append(g.Files, python.File{Name: copyName, Shown: file.Path, Text: file.Text})
			if from == files {
				g.loaded = append(g.loaded, file)
			}
		case path.Ext(name) == ".py" || errors.Is(fault, tree.ErrFetch): // other files may be no text
			err = errors.Join(err, fault)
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
			if extmods.IsInFolder(name) && (hasPillar || !strings.HasPrefix(name, "_pillar/")) {
				add("tree", files, env, name)
			}
		}
	}
	return g, cmp.Or(err, files.Err())
}
