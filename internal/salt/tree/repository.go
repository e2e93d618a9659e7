package tree

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"goproxy/internal/lazy"
)

// Repository has files in commits, one for each environment. Nothing in it changes.
type Repository struct {
	// Envs are its environments, sorted. There may be thousands, so Named are those that the configuration spells out.
	Envs, Named []string
	// Open returns an environment's commit, or nil. It may have one for a name that Envs lacks.
	Open func(env string) Commit
}

// Commit is the files of one environment. It is safe for concurrent use.
type Commit interface {
	// Fault tells why files that the configuration promises are missing, if they are. It then lists none.
	Fault() error
	// List returns the names of the files and of the folders, in any order.
	List() (files, dirs []string, err error)
	// Read returns a file. Its error is [fs.ErrNotExist] itself only if there is none.
	Read(name string) ([]byte, error)
	// Mode is Read for a file's mode.
	Mode(name string) (Mode, error)
	// Path returns what messages show for a name, or for "." the whole.
	Path(name string) string
}

// Committed returns a snapshot of a repository. It reads each commit, list and file when that is first needed.
func Committed(r Repository) *Snapshot { return &Snapshot{&committed{repository: r}} }

// committed is the store of a [Repository].
type committed struct {
	repository Repository
	opened     sync.Map // of func() *commitEnv, by environment
	unlisted   atomic.Pointer[error]
}

// commitEnv is what has been read of a commit.
type commitEnv struct {
	Commit
	index   func() index
	files   sync.Map // of func() *content, by name
	digests sync.Map // of [sha256.Size]byte, by name
}

func (c *committed) environment(env string) *commitEnv {
	open, known := c.opened.Load(env)
	if !known {
		open, _ = c.opened.LoadOrStore(env, sync.OnceValue(func() *commitEnv { return c.open(env) }))
	}
	return open.(func() *commitEnv)()
}

func (c *committed) open(env string) *commitEnv {
	e := &commitEnv{Commit: c.repository.Open(env)}
	if e.Commit == nil {
		return nil
	}
	e.index = sync.OnceValue(func() index {
		files, dirs, err := e.List()
		if err != nil {
			c.unlisted.CompareAndSwap(nil, new(fmt.Errorf("the files of %s cannot be listed: %w", e.Path("."), err)))
		}
		return index{files: files, dirs: dirs}.completed()
	})
	return e
}

func (c *committed) Envs() []string { return c.repository.Envs }

func (c *committed) HasEnv(env string) bool {
	_, found := slices.BinarySearch(c.repository.Envs, cmp.Or(env, Base))
	return found
}

func (c *committed) Err() error {
	if err := c.unlisted.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *committed) index(env string) index {
	if e := c.environment(env); e != nil {
		return e.index()
	}
	return index{}
}

func (c *committed) find(env, name string) (File, error) {
	e := c.environment(env)
	if e == nil {
		return File{}, fs.ErrNotExist
	}
	read, known := e.files.Load(name)
	if !known {
		read, _ = e.files.LoadOrStore(name, sync.OnceValue(func() *content { return e.read(name) }))
	}
	found := read.(func() *content)()
	if found.err != nil {
		return File{}, found.err
	}
	return File{Env: env, Name: name, Path: e.Path(name), FullPath: "/" + env + "/" + name, Text: found.text, Style: found.style}, nil
}

func (e *commitEnv) read(name string) *content {
	switch raw, err := e.Read(name); {
	case err == nil:
		return decode(e.Path(name), raw)
	case err == fs.ErrNotExist, errors.Is(err, e.Fault()): //nolint:errorlint // as [Commit] says
		return &content{err: err}
	default: // what it wraps must not pass for a file that is not there
		return &content{err: fmt.Errorf("%s cannot be read: %s", e.Path(name), err.Error())}
	}
}

// digest is [entry.digest]. It keeps no text.
func (e *commitEnv) digest(name string) (hash [sha256.Size]byte) {
	if known, ok := e.digests.Load(name); ok {
		return known.([sha256.Size]byte)
	}
	if found := e.read(name); found.err == nil {
		hash = sha256.Sum256([]byte(found.text))
	}
	e.digests.Store(name, hash)
	return hash
}

func (c *committed) searchedIn(env string) string {
	if e := c.environment(env); e != nil {
		return fmt.Sprintf(" in environment %q (looked in %s)", env, e.Path("."))
	}
	return noEnvironment(env, c.Envs())
}

func (*committed) byPath(_, fullPath string) (File, error) {
	return File{}, fmt.Errorf("%s is outside the roots, and goproxy reads no other files: use salt:// for one in git", fullPath)
}

// commit returns what a layer has for env, if it is a repository that has anything.
func (s *Snapshot) commit(env string) *commitEnv {
	if c, ok := s.store.(*committed); ok {
		return c.environment(env)
	}
	return nil
}

// Fault tells why env lacks files that the configuration promises, as when a branch is gone.
// Its lists must then not be used.
func (s *Snapshot) Fault(env string) error {
	for _, layer := range s.layers() {
		if e := layer.commit(cmp.Or(env, Base)); e != nil && e.Fault() != nil {
			return e.Fault()
		}
	}
	return nil
}

// EnvsInUse is [Snapshot.Envs] without the branches and tags that neither the configuration
// nor base's top file names. top is that file's name.
func (s *Snapshot) EnvsInUse(top string) []string { return s.envsNamed(top, (*Snapshot).Envs) }

// EnvsWithCode is [Snapshot.EnvsInUse] for loading modules. A server's environments may be unreviewed branches, so they must be named too.
func (s *Snapshot) EnvsWithCode(top string) []string {
	return s.envsNamed(top, func(layer *Snapshot) []string {
		if _, isServed := layer.store.(*served); isServed {
			return []string{Base}
		}
		return layer.Envs()
	})
}

func (s *Snapshot) envsNamed(top string, envsOf func(layer *Snapshot) []string) []string {
	used := map[string]bool{}
	for _, layer := range s.layers() {
		named := envsOf(layer)
		if c, ok := layer.store.(*committed); ok {
			named = c.repository.Named
		}
		for _, env := range named {
			used[env] = true
		}
	}
	envs := slices.Clone(s.Envs())
	isUnused := func(env string) bool { return !used[env] }
	if top != "" && slices.ContainsFunc(envs, isUnused) {
		file, _ := s.Read(Base, top) // whoever needs a broken file is told
		for _, key := range keyInTop().FindAllStringSubmatch(file.Text, -1) {
			used[key[1]] = true
		}
	}
	return slices.DeleteFunc(envs, isUnused)
}

// keyInTop finds "ENV:" and "- ENV: SLS", among other keys.
var keyInTop = lazy.Regexp(`(?m)^[ -]*['"]?([^\s'":#]+)['"]? *:`)
