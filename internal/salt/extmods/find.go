// Package extmods finds the users' own modules, which Salt calls extension modules.
package extmods

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
)

// Starlark is the extension of the files that goproxy runs.
const Starlark = ".star"

// Kind is what a file adds to the table, by the name of its folder.
type Kind string

// The kinds of file.
const (
	Modules   Kind = "modules"
	States    Kind = "states"
	Grains    Kind = "grains"
	Returners Kind = "returners"
	Utils     Kind = "utils"  // only in Python
	Pillar    Kind = "pillar" // likewise
)

// Kinds returns them all.
func Kinds() []Kind { return []Kind{Modules, States, Grains, Returners, Utils, Pillar} }

// IsInFolder reports whether a name in the file roots lies under the folder of some kind.
func IsInFolder(name string) bool {
	folder, _, _ := strings.Cut(name, "/")
	kind, isSpecial := strings.CutPrefix(folder, "_")
	return isSpecial && slices.Contains(Kinds(), Kind(kind))
}

// Source is a file of one module, in any language.
type Source struct {
	Kind Kind
	// Module is the file's name without its extension, or the name of a Python package.
	Module string
	Ext    string // such as ".star"

	files     *tree.Snapshot
	env, name string
}

// Stem names the module whatever its language, as in "_grains/role".
func (s Source) Stem() string { return "_" + string(s.Kind) + "/" + s.Module }

// Name returns the file's name within its tree.
func (s Source) Name() string { return s.name }

// Files returns the tree that the file is in.
func (s Source) Files() *tree.Snapshot { return s.files }

// Read returns the file.
func (s Source) Read() (tree.File, error) {
	if s.Ext == ".py" { // its coding line may name another encoding
		return s.files.ReadAny(s.env, s.name)
	}
	return s.files.Read(s.env, s.name)
}

// Path returns the file's path as messages show it, even if it cannot be read.
func (s Source) Path() string {
	file, _ := s.Read()
	return cmp.Or(file.Path, s.name)
}

// Find lists the users' modules: those in module_dirs, then those of the
// configuration's saltenv, then those of each environment in use. Of several
// with one kind, name and extension it lists the first.
func Find(ctx context.Context, cfg *config.Config, files *tree.Snapshot) ([]Source, error) {
	found, err := InModuleDirs(ctx, cfg)
	if err != nil {
		return nil, err
	}
	for _, env := range Envs(cfg, files) {
		found = append(found, InEnv(files, env)...)
	}
	seen := map[[3]string]bool{}
	return slices.DeleteFunc(found, func(s Source) bool {
		identity := [3]string{string(s.Kind), s.Module, s.Ext}
		hidden := seen[identity]
		seen[identity] = true
		return hidden
	}), nil
}

// Envs returns the environments that modules are looked for in, in order.
func Envs(cfg *config.Config, files *tree.Snapshot) []string {
	return slices.Compact(slices.Concat([]string{cmp.Or(cfg.SaltEnv, tree.Base)}, files.EnvsWithCode(cfg.StateTop)))
}

// InModuleDirs lists the modules in the configuration's module_dirs.
func InModuleDirs(ctx context.Context, cfg *config.Config) (found []Source, _ error) {
	for _, dir := range cfg.ModuleDirs {
		own, err := tree.Load(ctx, tree.Roots{{Env: tree.Base, Folders: []string{dir}}}, nil)
		if err != nil {
			return nil, fmt.Errorf("module_dirs: %w", err)
		}
		found = append(found, sourcesIn(own, tree.Base, true)...)
	}
	return found, nil
}

// InEnv lists the modules in one environment of the file roots.
func InEnv(files *tree.Snapshot, env string) []Source { return sourcesIn(files, env, false) }

func sourcesIn(files *tree.Snapshot, env string, isModuleDir bool) (found []Source) {
	for _, name := range files.Names(env) {
		if !isModuleDir && !strings.HasPrefix(name, "_") {
			continue
		}
		folder, base := path.Split(strings.Replace(name, "/__init__.py", ".py", 1))
		kind := Kind(strings.Trim(folder, "_/"))
		if folder == "" && isModuleDir {
			kind = Modules
		}
		// As in Salt, a name that starts with an underscore is a helper and no module.
		if slices.Contains(Kinds(), kind) && base != "" && !strings.ContainsAny(base[:1], "_.") {
			if ext := path.Ext(base); kind != Utils && kind != Pillar || ext != Starlark {
				found = append(found, Source{Kind: kind, Module: strings.TrimSuffix(base, ext), Ext: ext, files: files, env: env, name: name})
			}
		}
	}
	return found
}
