package proxy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/tree"
)

// pythonCache holds the Python modules of a configuration's trees. Its snapshots share it.
type pythonCache struct {
	inModuleDirs []extmods.Python

	mu   sync.Mutex
	envs map[pythonKey]*pythonEnv
}

type pythonKey struct {
	env      string
	isServed bool
}

// pythonEnv is the modules of one environment.
type pythonEnv struct {
	files *tree.Snapshot
	read  func() ([]extmods.Python, error) // from files, once

	last    []extmods.Python // the last reading that worked
	wasRead bool
}

func newPythonCache(ctx context.Context, cfg *config.Config) (*pythonCache, error) {
	sources, err := extmods.InModuleDirs(ctx, cfg)
	if err != nil {
		return nil, err
	}
	modules, err := extmods.ReadPython(sources)
	return &pythonCache{inModuleDirs: modules, envs: map[pythonKey]*pythonEnv{}}, err
}

// of returns an environment's modules. A master's are held between state runs, as on a
// minion, so that other jobs need not ask it. With fresh, they are those of files.
func (c *pythonCache) of(files *tree.Snapshot, key pythonKey, fresh bool) ([]extmods.Python, error) {
	c.mu.Lock()
	known := c.envs[key]
	if known == nil {
		known = &pythonEnv{}
		c.envs[key] = known
	}
	if known.wasRead && key.isServed && !fresh {
		defer c.mu.Unlock()
		return known.last, nil
	}
	if known.files != files {
		known.files, known.read = files, sync.OnceValues(func() ([]extmods.Python, error) {
			modules, err := extmods.ReadPython(extmods.InEnv(files, key.env))
			if err = cmp.Or(err, files.Err()); err != nil {
				return nil, fmt.Errorf("looking for Python modules: %w", err)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			known.last, known.wasRead = modules, true
			return modules, nil
		})
	}
	read := known.read
	c.mu.Unlock()
	return read()
}

// findPython gives the job the Python modules that Salt would have loaded for it.
func (c *Call) findPython(fresh bool) error {
	cfg, cache, files := c.Config(), c.snapshot.python, c.snapshot.jobFiles()
	envs := []string{cmp.Or(cfg.SaltEnv, tree.Base)}
	if cfg.SaltEnv == "" && c.Master() == nil { // on a master, each branch in git may be one
		envs = append(envs, files.Envs()...)
	}
	all := slices.Clone(cache.inModuleDirs)
	for _, env := range append(envs, c.inputs.envs...) {
		modules, err := cache.of(files, pythonKey{env: env, isServed: c.Master() != nil}, fresh)
		if err != nil {
			return err
		}
		all = append(all, modules...)
	}
	c.inputs.python = nil
	for _, module := range all {
		isSame := func(other extmods.Python) bool { return other.Kind == module.Kind && other.Module == module.Module }
		if !cfg.DoesWithout(module.Name()) && !slices.ContainsFunc(c.inputs.python, isSame) {
			c.inputs.python = append(c.inputs.python, module)
		}
	}
	return nil
}
