// Package ansible reads a static Ansible inventory, with the result that ansible-inventory --list gives.
//
// [Read] takes the files as they are, and [Files.Parse] makes sense of them. What only Ansible can
// evaluate, such as a script, a template or vault text, is an error or an [Unknown], and never a value.
package ansible

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// Limits on an inventory. Each file may be as large as one of the configuration.
const (
	// MaxFiles is how many files and folders it may have, and MaxSize how many bytes in all.
	MaxFiles = 200_000
	MaxSize  = 256 << 20
	// MaxHosts is how many hosts it may have, and MaxGroups how many groups.
	MaxHosts  = 100_000
	MaxGroups = 20_000
	// MaxMembers is how many hosts its groups may have in all, counting those of their children.
	MaxMembers = 2_000_000
	// MaxDepth is how deeply groups, folders and INI values may nest.
	MaxDepth = 100
)

const (
	groupVarsDir = "group_vars"
	hostVarsDir  = "host_vars"
)

// Files are those of one inventory, as they were read.
type Files struct {
	// Paths are the files and the folders that hold them, absolute.
	Paths []string
	// Digest is the same for two copies of the inventory.
	Digest string

	sources             []file
	groupVars, hostVars map[string][]file // by the name of the group or the host
}

type file struct {
	// name is the path within the inventory's folder, and shown the one for messages.
	name, shown, text string
	err               error
}

func (f file) at(line int) templates.Position {
	return templates.Position{File: f.shown, Line: max(line, 1)}
}

func errorAt(at templates.Position, format string, args ...any) error {
	return &templates.Error{Position: at, Err: fmt.Errorf(format, args...)}
}

// fileReader gathers an inventory's files, and remembers the first fault that concerns them all.
type fileReader struct {
	dir, workingDir string
	paths           []string
	all             []file
	size            int
	err             error
}

// Read reads the inventory file or folder at an absolute path, with its group_vars and host_vars.
// Beside an error it returns the paths that it has got to.
func Read(path string) (*Files, error) {
	r := &fileReader{dir: filepath.Dir(path)}
	r.workingDir, _ = os.Getwd() // without it, messages show absolute paths
	f := &Files{}
	if isDir(path) {
		r.dir = path
		f.sources = r.folder(path, 0, isSource)
		r.checkINI(f.sources)
	} else {
		f.sources = []file{r.file(path)}
	}
	f.groupVars, f.hostVars = r.vars(groupVarsDir), r.vars(hostVarsDir)
	digest := sha256.New()
	for _, file := range r.all {
		text := strings.ReplaceAll(file.text, "\r\n", "\n")
		fmt.Fprintf(digest, "%q %t %d\n%s", file.name, file.err == nil, len(text), text)
	}
	f.Paths, f.Digest = r.paths, fmt.Sprintf("%.12x", digest.Sum(nil))
	return f, r.err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isSource reports whether Ansible takes an entry of the inventory's folder for a part of the inventory.
func isSource(name string, _ bool) bool {
	skipped := []string{".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}
	return !slices.Contains(skipped, filepath.Ext(name)) && name != groupVarsDir && name != hostVarsDir && name != "vars_plugins"
}

// varsEndings are those of files with variables, in the order in which Ansible looks for them.
func varsEndings() []string { return []string{"", ".yml", ".yaml", ".json"} }

func holdsVars(name string, isFolder bool) bool {
	ending := filepath.Ext(name)
	return ending == "" || !isFolder && slices.Contains(varsEndings(), ending)
}

// checkINI refuses a folder that gives other hosts under an older Ansible, unless that would find none.
func (r *fileReader) checkINI(sources []file) {
	isINI := func(f file) bool { return filepath.Ext(f.name) == ".ini" }
	if i := slices.IndexFunc(sources, isINI); i >= 0 && slices.ContainsFunc(sources, func(f file) bool { return !isINI(f) }) {
		r.fail(errorAt(sources[i].at(1), "in a folder, Ansible reads a file that ends in .ini only from version 2.19; drop that ending, or move the file away"))
	}
}

func (r *fileReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *fileReader) note(path string) {
	if r.paths = append(r.paths, path); len(r.paths) > MaxFiles {
		r.fail(&value.LimitError{Limit: "number of files in an Ansible inventory", Max: MaxFiles})
	}
}

func (r *fileReader) file(path string) file {
	r.note(path)
	name, _ := filepath.Rel(r.dir, path)
	f := file{name: filepath.ToSlash(name), shown: tree.ShortPath(r.workingDir, path)}
	if r.err != nil {
		return f
	}
	if f.text, f.err = fileio.ReadText(path, config.MaxFileSize); f.err != nil {
		f.err = errorAt(f.at(1), "this file of the Ansible inventory cannot be read: %w", f.err)
	} else {
		f.err = tree.CheckConflicts(f.shown, f.text)
	}
	if r.size += len(f.text); r.size > MaxSize {
		r.fail(&value.LimitError{Limit: "size of an Ansible inventory in bytes", Max: MaxSize})
	}
	r.all = append(r.all, f)
	return f
}

// list returns a folder's entries by name, less hidden ones and backups.
func (r *fileReader) list(dir string) []os.DirEntry {
	if r.note(dir); r.err != nil {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.fail(fmt.Errorf("the folder %s cannot be read: %w", tree.ShortPath(r.workingDir, dir), fileio.WithoutPath(err)))
	}
	return slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") || strings.HasSuffix(e.Name(), "~") })
}

func leadsToDir(path string, e os.DirEntry) bool {
	return e.IsDir() || !e.Type().IsRegular() && isDir(path)
}

// folder returns the wanted files at every depth, in Ansible's order.
func (r *fileReader) folder(dir string, depth int, wanted func(name string, isFolder bool) bool) (files []file) {
	if depth > MaxDepth {
		r.fail(&value.LimitError{Limit: "nesting of folders in an Ansible inventory", Max: MaxDepth})
	}
	for _, e := range r.list(dir) {
		path := filepath.Join(dir, e.Name())
		switch isFolder := leadsToDir(path, e); {
		case !wanted(e.Name(), isFolder):
		case isFolder:
			files = append(files, r.folder(path, depth+1, wanted)...)
		default:
			files = append(files, r.file(path))
		}
	}
	return files
}

// vars returns the files of each entry of group_vars or host_vars. Any entry may
// be somebody's, since a host's name can end in anything.
func (r *fileReader) vars(name string) map[string][]file {
	dir, byEntry := filepath.Join(r.dir, name), map[string][]file{}
	if !isDir(dir) {
		return nil
	}
	for _, e := range r.list(dir) {
		if path := filepath.Join(dir, e.Name()); leadsToDir(path, e) {
			byEntry[e.Name()] = r.folder(path, 0, holdsVars)
		} else {
			byEntry[e.Name()] = []file{r.file(path)}
		}
	}
	return byEntry
}

// filesOf returns the files with a host's or a group's variables. Only the first entry that Ansible finds counts.
func filesOf(byEntry map[string][]file, name string) []file {
	for _, ending := range varsEndings() {
		if files, found := byEntry[name+ending]; found {
			return files
		}
	}
	return nil
}
