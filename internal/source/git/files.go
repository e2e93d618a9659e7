package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"goproxy/internal/salt/tree"
	"goproxy/value"
)

// maxLinks is how many symbolic links one name may lead through.
const maxLinks = 100

// files is the [tree.Commit] of one remote and environment.
type files struct {
	copy             *localCopy
	label            string // such as "states@master"
	root, mountpoint string
	// entersLinks is set for git_pillar, where Salt reads a checkout. Its gitfs follows only links to files.
	entersLinks bool

	commit string // empty if there is none
	top    plumbing.Hash
	fault  error
	// spared is a name that is not there, whatever the fault.
	spared string
}

// open returns the files under the root of a ref that resolve has found.
func (p pinned) open(ref string, hash plumbing.Hash, f files) *files {
	f.copy, f.label = p.copy, p.label+"@"+ref
	commit, err := p.copy.commit(hash)
	if err != nil {
		f.fault, f.spared = p.errorf("cannot be read at '%s': %v", ref, err), ""
		return &f
	}
	if commit == nil {
		f.fault = p.errorf("has a tag '%s' that is no commit", ref)
		return &f
	}
	f.commit, f.top = commit.Hash.String(), commit.TreeHash
	switch entry, err := f.lookup(f.root); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		f.fault, f.spared = p.errorf("cannot be read at '%s': %v", ref, err), ""
	case err != nil || entry.Mode != filemode.Dir:
		f.fault = p.errorf("has no folder '%s' at '%s': correct its root", f.root, ref)
	}
	return &f
}

// lacking returns files that cannot be had.
func (p pinned) lacking(ref string, fault error, f files) *files {
	f.label, f.fault, f.spared = p.label+"@"+ref, fault, ""
	return &f
}

func (f *files) Fault() error { return f.fault }

func (f *files) Path(name string) string {
	inside, _ := f.unmount(name)
	return path.Join(f.label, inside)
}

// unmount returns the path that a name has in the commit, and whether it has one.
func (f *files) unmount(name string) (string, bool) {
	if f.mountpoint == "" {
		return path.Join(f.root, name), true
	}
	if rest, ok := strings.CutPrefix(name, f.mountpoint+"/"); ok {
		return path.Join(f.root, rest), true
	}
	return f.root, false
}

// file returns the entry of a file.
func (f *files) file(name string) (none object.TreeEntry, _ error) {
	inside, isMounted := f.unmount(name)
	switch {
	case !isMounted, f.fault != nil && name == f.spared:
		return none, fs.ErrNotExist
	case f.fault != nil:
		return none, f.fault
	}
	entry, err := f.lookup(inside)
	if err == nil && (entry.Mode == filemode.Dir || entry.Mode == filemode.Submodule) {
		return none, fs.ErrNotExist
	}
	return entry, err
}

func (f *files) Mode(name string) (tree.Mode, error) {
	entry, err := f.file(name)
	return tree.Mode(entry.Mode), err
}

func (f *files) Read(name string) ([]byte, error) {
	entry, err := f.file(name)
	if err != nil {
		return nil, err
	}
	raw, err := f.copy.blob(entry.Hash)
	if bytes.HasPrefix(raw, []byte("version https://git-lfs.github.com/spec/")) {
		return nil, errors.New("it is kept in Git LFS, which goproxy does not fetch; commit the file itself")
	}
	return raw, err
}

// lookup returns what is at a path of the commit, after any links.
func (f *files) lookup(name string) (object.TreeEntry, error) {
	for links, isLinked := 0, false; links <= maxLinks; links++ {
		entry, at, rest, err := f.descend(name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && isLinked:
			return entry, fmt.Errorf("it is a symbolic link to %s, which the commit lacks", name)
		case err != nil || entry.Mode != filemode.Symlink:
			return entry, err
		case rest != "" && !f.entersLinks && !isLinked:
			return entry, fs.ErrNotExist
		}
		target, err := f.copy.blob(entry.Hash)
		if err != nil {
			return entry, err
		}
		name, isLinked = path.Join(path.Dir(at), string(target), rest), isLinked || rest == ""
		if bytes.HasPrefix(target, []byte("/")) || name == ".." || strings.HasPrefix(name, "../") {
			return entry, fmt.Errorf("the symbolic link %s leads out of the repository", at)
		}
	}
	return object.TreeEntry{}, errors.New("it is in a loop of symbolic links")
}

// descend follows a clean path to its end or to the first link. It returns that entry, its path, and what is left.
func (f *files) descend(name string) (entry object.TreeEntry, at, rest string, _ error) {
	entry = object.TreeEntry{Mode: filemode.Dir, Hash: f.top}
	for rest = name; rest != "" && rest != "." && entry.Mode != filemode.Symlink; {
		if entry.Mode != filemode.Dir {
			return entry, at, rest, fs.ErrNotExist
		}
		entries, err := f.copy.folder(entry.Hash)
		if err != nil {
			return entry, at, rest, err
		}
		step, after, _ := strings.Cut(rest, "/")
		found, ok := entries[step]
		if !ok {
			return entry, at, rest, fs.ErrNotExist
		}
		entry, at, rest = found, path.Join(at, step), after
	}
	return entry, at, rest, nil
}

func (f *files) List() (names, dirs []string, _ error) {
	if f.fault != nil {
		return nil, nil, nil //nolint:nilerr // Fault tells the jobs of this environment, and an error would fail all others
	}
	root, err := f.lookup(f.root)
	if err != nil {
		return nil, nil, err
	}
	l := lister{files: f}
	if f.mountpoint != "" {
		l.dirs = []string{f.mountpoint}
	}
	err = l.enter("", []plumbing.Hash{root.Hash})
	return l.names, l.dirs, err
}

// lister gathers the names under a root.
type lister struct {
	*files
	names, dirs []string
}

// enter lists a folder. entered are the trees from the root down to that.
func (l *lister) enter(dir string, entered []plumbing.Hash) error {
	const maxDepth = 200
	if len(entered) > maxDepth {
		return &value.LimitError{Limit: "depth of folders", Max: maxDepth}
	}
	entries, err := l.copy.folder(entered[len(entered)-1])
	if err != nil {
		return err
	}
	for name, entry := range entries {
		if len(l.names)+len(l.dirs) >= tree.MaxEntries {
			return &value.LimitError{Limit: "number of files and folders", Max: tree.MaxEntries}
		}
		name = path.Join(dir, name)
		if entry.Mode == filemode.Symlink && l.entersLinks {
			// A broken link is listed as a file, for its reader to report.
			if target, err := l.lookup(path.Join(l.root, name)); err == nil && !slices.Contains(entered, target.Hash) {
				entry = target
			}
		}
		switch entry.Mode {
		case filemode.Submodule:
		case filemode.Dir:
			l.dirs = append(l.dirs, path.Join(l.mountpoint, name))
			if err := l.enter(name, append(entered, entry.Hash)); err != nil {
				return err
			}
		default:
			l.names = append(l.names, path.Join(l.mountpoint, name))
		}
	}
	return nil
}
