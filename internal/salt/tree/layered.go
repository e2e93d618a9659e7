package tree

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"goproxy/value"
)

// Layered returns a snapshot in which the first layer that has a file gives it, and listings are a union.
func Layered(layers ...*Snapshot) *Snapshot {
	if len(layers) == 1 {
		return layers[0]
	}
	l := &layered{}
	for _, layer := range layers {
		l.layers = append(l.layers, layer.layers()...)
	}
	l.envs = sync.OnceValue(l.listEnvs)
	return &Snapshot{l}
}

// layers returns those of a layered snapshot, or else the snapshot itself.
func (s *Snapshot) layers() []*Snapshot {
	if l, ok := s.store.(*layered); ok {
		return l.layers
	}
	return []*Snapshot{s}
}

// layered is the store of several snapshots.
type layered struct {
	layers  []*Snapshot
	envs    func() []string
	indexes sync.Map // of func() index, by environment
}

func (l *layered) Envs() []string { return l.envs() }

// listEnvs puts those of the roots first, as Salt does whatever the order of its file servers.
func (l *layered) listEnvs() (envs []string) {
	for _, layer := range l.layers {
		envs = append(envs, layer.onDisk().named...)
	}
	for _, layer := range l.layers {
		envs = append(envs, layer.Envs()...)
	}
	return value.Unique(envs)
}

func (l *layered) HasEnv(env string) bool {
	return slices.ContainsFunc(l.layers, func(layer *Snapshot) bool { return layer.HasEnv(env) })
}

func (l *layered) Err() error { return errors.Join(value.Map(l.layers, (*Snapshot).Err)...) }

func (l *layered) index(env string) index {
	list, _ := l.indexes.LoadOrStore(env, sync.OnceValue(func() (all index) {
		for _, layer := range l.layers {
			own := layer.index(env)
			all.files, all.dirs = append(all.files, own.files...), append(all.dirs, own.dirs...)
		}
		return all.completed()
	}))
	return list.(func() index)()
}

func (l *layered) find(env, name string) (File, error) {
	for _, layer := range l.layers {
		if file, err := layer.find(env, name); err != fs.ErrNotExist { //nolint:errorlint // a broken link wraps it, and is reported
			return file, err
		}
	}
	return File{}, fs.ErrNotExist
}

func (l *layered) searchedIn(env string) string {
	var places []string
	for _, layer := range l.layers {
		if _, inGit := layer.store.(*committed); layer.commit(env) != nil || !inGit && layer.HasEnv(env) {
			places = append(places, layer.searchedIn(env))
		}
	}
	if len(places) == 0 {
		return noEnvironment(env, l.Envs())
	}
	return strings.Join(places, ", nor")
}

func (l *layered) byPath(env, fullPath string) (_ File, first error) {
	for _, layer := range l.layers {
		file, err := layer.byPath(env, fullPath)
		if err == nil {
			return file, nil
		}
		first = cmp.Or(first, err)
	}
	return File{}, cmp.Or(first, notFound(fullPath, ""))
}
