package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
)

// Server has files that are kept elsewhere, such as on a Salt master. Its methods
// are called from many goroutines, and must end by themselves.
type Server interface {
	Envs() ([]string, error)
	// List returns the names of an environment's files, and of its folders.
	List(env string) (files, dirs []string, err error)
	// Fetch returns a file. Its error wraps [fs.ErrNotExist] only if there surely is none.
	Fetch(env, name string) ([]byte, error)
	// Mode is Fetch for a file's mode.
	Mode(env, name string) (Mode, error)
}

// ErrFetch marks a file that a server has not given, as opposed to one that is no text.
var ErrFetch = errors.New("cannot be fetched")

// Served returns a snapshot of a server's files. It asks for each file and each
// list when that is first needed, and never again.
func Served(server Server) *Snapshot {
	s := &served{server: server}
	s.envs = sync.OnceValue(func() []string {
		envs, err := server.Envs()
		s.note(err)
		return envs
	})
	return &Snapshot{s}
}

// served is the store of a [Server].
type served struct {
	server   Server
	envs     func() []string
	indexes  sync.Map // of func() index, by environment
	files    sync.Map // of func() (File, error), by environment and name
	modes    sync.Map // likewise, of func() (Mode, error)
	unlisted atomic.Pointer[error]
}

func (s *served) Envs() []string {
	return slices.DeleteFunc(slices.Clone(s.envs()), func(env string) bool { return env == AnyEnv })
}

func (s *served) HasEnv(env string) bool {
	return slices.Contains(s.envs(), cmp.Or(env, Base)) || slices.Contains(s.envs(), AnyEnv)
}

func (s *served) Err() error {
	if err := s.unlisted.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *served) note(err error) {
	if err != nil {
		s.unlisted.CompareAndSwap(nil, new(fmt.Errorf("the files cannot be listed: %w", err)))
	}
}

func (s *served) index(env string) index {
	list, _ := s.indexes.LoadOrStore(env, sync.OnceValue(func() index {
		files, dirs, err := s.server.List(env)
		s.note(err)
		return index{files: files, dirs: dirs}.completed()
	}))
	return list.(func() index)()
}

func (s *served) find(env, name string) (File, error) {
	fetch, _ := s.files.LoadOrStore([2]string{env, name}, sync.OnceValues(func() (File, error) { return s.fetch(env, name) }))
	return fetch.(func() (File, error))()
}

func (*served) searchedIn(env string) string {
	return fmt.Sprintf(" in environment %q on the master", env)
}

func (*served) byPath(_, fullPath string) (File, error) {
	return File{}, fmt.Errorf("%s is not one of the master's files: use salt://, or add its folder to local_dirs", fullPath)
}

func (s *served) fetch(env, name string) (File, error) {
	url := "salt://" + name
	raw, err := s.server.Fetch(env, name)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, fs.ErrNotExist
	} else if err != nil {
		return File{}, fmt.Errorf("%s %w: %w", url, ErrFetch, err)
	}
	c := decode(url, raw)
	if c.err != nil {
		return File{}, c.err
	}
	return File{Env: env, Name: name, Path: url, FullPath: "/" + env + "/" + name, Text: c.text, Style: c.style}, nil
}
