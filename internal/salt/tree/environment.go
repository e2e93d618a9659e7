package tree

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/fileio"
)

// environment is a stack of folders, of which the first to have a file wins.
type environment struct {
	folders []*folder
	index   func() index
}

// index lists an environment. Each list is sorted.
type index struct {
	files, dirs, sls []string
}

func newEnvironment(folders []*folder) *environment {
	e := &environment{folders: folders}
	e.index = sync.OnceValue(e.list)
	return e
}

func (e *environment) list() index {
	var x index
	for _, f := range e.folders {
		isUnlisted := func(name string) bool { return f.unlisted[name] }
		x.files = append(x.files, slices.DeleteFunc(slices.Collect(maps.Keys(f.files)), isUnlisted)...)
		x.dirs = append(x.dirs, slices.DeleteFunc(slices.Clone(f.dirs), isUnlisted)...)
	}
	return x.completed()
}

// completed returns the index of these files and folders.
func (x index) completed() index {
	for _, name := range x.files {
		if stem, ok := strings.CutSuffix(name, ".sls"); ok {
			x.sls = append(x.sls, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	return index{files: sortedSet(x.files), dirs: sortedSet(x.dirs), sls: sortedSet(x.sls)}
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Clip(slices.Compact(names))
}

// lookup returns the entry of a file in the first folder that has one, or nil.
func (e *environment) lookup(name string) *entry {
	for _, f := range e.folders {
		if found := f.lookup(name); found != nil {
			return found
		}
	}
	return nil
}

// describe names the folders for a message.
func (e *environment) describe() string {
	if len(e.folders) == 0 {
		return "no folder"
	}
	shown := make([]string, len(e.folders))
	for i, f := range e.folders {
		shown[i] = f.shown
		if f.real == "" {
			shown[i] += ", which does not exist"
		}
	}
	return strings.Join(shown, "; ")
}

// folder is the content of one folder of the roots, by slash-separated name.
type folder struct {
	path  string // absolute, as configured
	real  string // with symbolic links resolved; empty if there is no such folder
	shown string

	files      map[string]*entry
	dirs       []string
	unreadable map[string]*entry // what can be neither read nor entered; these are not listed
	unlisted   map[string]bool   // the files and dirs that can be read, and are not listed either
	hasLinks   bool
	linkedDirs map[string]bool // the symbolic links that lead to a folder
	isFile     bool            // something else stands in the folder's place

	listed   sync.Once
	children map[string][]Child // see [Folder.Children]
}

// lookup returns the entry of a file, or of the unreadable folder on the way to it, or nil.
func (f *folder) lookup(name string) *entry {
	if found, ok := f.files[name]; ok {
		return found
	}
	for {
		if entry, ok := f.unreadable[name]; ok || name == "." {
			return entry
		}
		name = path.Dir(name)
	}
}

// nameOf returns the name that an absolute path has in the folder.
func (f *folder) nameOf(fullPath string) (string, bool) {
	name, ok := fileio.Within(f.path, fullPath)
	if !ok {
		name, ok = fileio.Within(f.real, fullPath)
	}
	return filepath.ToSlash(name), ok
}

func (f *folder) equal(other *folder) bool {
	sameFault := func(a, b *entry) bool { return a.err.Error() == b.err.Error() }
	sameFile := func(a, b *entry) bool { return a == b || a.err != nil && b.err != nil && sameFault(a, b) }
	return f.path == other.path && f.real == other.real && f.hasLinks == other.hasLinks && f.isFile == other.isFile && maps.Equal(f.linkedDirs, other.linkedDirs) &&
		slices.Equal(f.dirs, other.dirs) && maps.Equal(f.unlisted, other.unlisted) &&
		maps.EqualFunc(f.files, other.files, sameFile) && maps.EqualFunc(f.unreadable, other.unreadable, sameFault)
}

// ShortPath returns an absolute path as people like to read it: relative to
// the working directory if it lies under that.
func ShortPath(workingDir, fullPath string) string {
	if relative, ok := fileio.Within(workingDir, fullPath); ok && filepath.Dir(workingDir) != workingDir {
		return relative
	}
	return fullPath
}

// ShortPathHere is [ShortPath] from the present working directory.
func ShortPathHere(fullPath string) string {
	workingDir, _ := os.Getwd() // without it, messages show absolute paths
	return ShortPath(workingDir, fullPath)
}
