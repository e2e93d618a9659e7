package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/tree"
)

// MaxAge is how old a list of Python modules may be, where fetching one takes a request.
type MaxAge int

const (
	// NoRequest leaves out the modules that would take one.
	NoRequest MaxAge = iota
	// Cached takes those of the last state run, as a Salt minion does.
	Cached
	// Fresh takes those of this snapshot's files.
	Fresh
)

// Python returns the Python modules that Salt would load for a job which has compiled states
// of these environments, less those that the user does without.
func (s *Snapshot) Python(envs []string, maxAge MaxAge) (modules []extmods.Python, _ error) {
	inFiles, err := s.python(append([]string{cmp.Or(s.config.SaltEnv, tree.Base)}, envs...), maxAge)
	if err != nil {
		return nil, err
	}
	for _, module := range slices.Concat(s.moduleDirs, inFiles) {
		isSame := func(other extmods.Python) bool { return other.Kind == module.Kind && other.Module == module.Module }
		if !s.config.DoesWithout(module.Name()) && !slices.ContainsFunc(modules, isSame) {
			modules = append(modules, module)
		}
	}
	return modules, nil
}

func pythonInModuleDirs(ctx context.Context, cfg *config.Config) ([]extmods.Python, error) {
	sources, err := extmods.InModuleDirs(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return extmods.ReadPython(sources)
}

// pythonCache holds a back end's Python modules by environment. The snapshots of one configuration share it.
type pythonCache struct {
	envs sync.Map // of *pythonEnv
}

type pythonEnv struct {
	last atomic.Pointer[[]extmods.Python] // the last reading that worked

	mu    sync.Mutex
	files *tree.Snapshot
	read  func() ([]extmods.Python, error) // from files, once
}

func (c *pythonCache) of(files *tree.Snapshot, envs []string, maxAge MaxAge) (all []extmods.Python, _ error) {
	for _, env := range envs {
		cached, _ := c.envs.LoadOrStore(env, &pythonEnv{})
		modules, err := cached.(*pythonEnv).get(files, env, maxAge)
		if err != nil {
			return nil, err
		}
		all = append(all, modules...)
	}
	return all, nil
}

func (e *pythonEnv) get(files *tree.Snapshot, env string, maxAge MaxAge) ([]extmods.Python, error) {
	if last := e.last.Load(); last != nil && maxAge != Fresh {
		return *last, nil
	}
	e.mu.Lock()
	if e.files != files {
		e.files, e.read = files, sync.OnceValues(func() ([]extmods.Python, error) {
			modules, err := extmods.ReadPython(extmods.InEnv(files, env))
			if err = cmp.Or(err, files.Err()); err != nil {
				return nil, fmt.Errorf("looking for Python modules: %w", err)
			}
			e.last.Store(&modules)
			return modules, nil
		})
	}
	read := e.read
	e.mu.Unlock()
	return read()
}
