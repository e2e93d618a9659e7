// Package tree holds Salt's file roots or pillar roots as an immutable
// snapshot, so that a job sees none of the edits made while it runs.
//
// No name leads outside the roots. A file that cannot be read or decoded is an
// error only for whoever asks for it. Only the error for a file that is simply
// not there wraps [fs.ErrNotExist]: one that may be there is never passed over.
package tree

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// AnyEnv names the root that serves every environment which has no root of
// its own. In that root's folders it stands for the environment's name.
const AnyEnv = "__env__"

// Base is Salt's default environment. An empty name stands for it.
const Base = "base"

// Roots are the environments of a tree, in the configuration's order.
type Roots []Root

// Root is one environment.
type Root struct {
	Env     string
	Folders []string // paths or globs; the first folder that has a file wins
}

// File is the text of one file.
type File struct {
	Env      string
	Name     string // within the environment, such as "ntp/init.sls"
	Path     string // what messages show
	FullPath string // absolute
	Text     string // in UTF-8, with no byte order mark, and with LF for CRLF
	Style    Style
}

// Style is what was taken out of a file's text.
type Style struct {
	Marked bool // a UTF-8 byte order mark
	CRLF   bool
}

const byteOrderMark = "\ufeff"

// Apply returns text as an editor would save it in this style.
func (s Style) Apply(text string) string {
	if s.CRLF && !strings.Contains(text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if s.Marked {
		text = byteOrderMark + text
	}
	return text
}

// Snapshot is the content of some roots at one moment. It is safe for
// concurrent use. The slices that it returns must not be changed.
type Snapshot struct {
	named   []string // the environments that the roots name
	envs    map[string]*environment
	folders map[string]*folder // by absolute path
	served  *served            // if it is set, it stands in for the rest
}

// Envs returns the environments that the roots name, apart from [AnyEnv].
func (s *Snapshot) Envs() []string {
	if s.served != nil {
		return slices.DeleteFunc(slices.Clone(s.served.envs()), func(env string) bool { return env == AnyEnv })
	}
	return s.named
}

// HasEnv reports whether some root serves env.
func (s *Snapshot) HasEnv(env string) bool {
	if s.served != nil {
		return slices.Contains(s.served.envs(), cmp.Or(env, Base)) || slices.Contains(s.served.envs(), AnyEnv)
	}
	return s.environment(env) != nil
}

// Names returns the names of the files in env, sorted.
func (s *Snapshot) Names(env string) []string { return s.index(env).files }

// Dirs returns the names of the folders in env, sorted.
func (s *Snapshot) Dirs(env string) []string { return s.index(env).dirs }

// SLSNames returns the dotted names of the SLS files in env, sorted.
func (s *Snapshot) SLSNames(env string) []string { return s.index(env).sls }

// HasFile reports whether name is one of [Snapshot.Names].
func (s *Snapshot) HasFile(env, name string) bool {
	_, found := slices.BinarySearch(s.Names(env), name)
	return found
}

// HasDir reports whether name is one of [Snapshot.Dirs].
func (s *Snapshot) HasDir(env, name string) bool {
	_, found := slices.BinarySearch(s.Dirs(env), name)
	return found
}

// HasLinks reports whether there is a symbolic link within the roots.
func (s *Snapshot) HasLinks() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.folders)), func(f *folder) bool { return f.hasLinks })
}

// AnyText reports whether the text of some file passes a test.
func (s *Snapshot) AnyText(test func(text string) bool) bool {
	return slices.ContainsFunc(slices.Concat(s.Envs(), []string{AnyEnv}), func(env string) bool {
		return slices.ContainsFunc(s.Names(env), func(name string) bool {
			file, _ := s.Read(env, name) // whoever needs a broken file is told
			return test(file.Text)
		})
	})
}

// Read returns the file of a name such as "ntp/map.jinja".
func (s *Snapshot) Read(env, name string) (File, error) {
	return s.first(env, name)
}

// SLS returns the file of a dotted name: a/b.sls for "a.b", or else a/b/init.sls.
func (s *Snapshot) SLS(env, sls string) (File, error) {
	stem := strings.ReplaceAll(sls, ".", "/")
	return s.first(env, stem+".sls", stem+"/init.sls")
}

// Open returns the file of a URL such as "salt://a/b" or "salt://a/b?saltenv=dev".
// It also takes an absolute path or a file:// URL that lies under the roots.
func (s *Snapshot) Open(env, url string) (File, error) {
	if name, ok := strings.CutPrefix(url, "salt://"); ok {
		name, _, _ = strings.Cut(name, "?env=") // an old form, which Salt ignores
		if name, other, ok := strings.Cut(name, "?saltenv="); ok {
			return s.Read(other, name)
		}
		return s.Read(env, name)
	}
	if local := strings.TrimPrefix(url, "file://"); filepath.IsAbs(local) {
		return s.local(env, filepath.Clean(local))
	}
	if scheme, _, ok := strings.Cut(url, "://"); ok {
		// The rest of the URL may hold a password.
		return File{}, fmt.Errorf("goproxy does not fetch %s:// URLs: put the file under the file roots and use salt://", scheme)
	}
	return File{}, fmt.Errorf("%q is neither a salt:// URL nor an absolute path", url)
}

// first returns the file of the first name that env has.
func (s *Snapshot) first(env string, names ...string) (File, error) {
	if env == "" {
		env = Base
	}
	if s.served != nil {
		return s.served.first(env, names)
	}
	e := s.environment(env)
	if e == nil {
		return File{}, &missingError{fmt.Sprintf("%s was not found: there is no environment %q (the roots have: %s)",
			names[0], env, strings.Join(s.named, ", "))}
	}
	for _, name := range names {
		clean, err := cleanName(name)
		if err != nil {
			return File{}, err
		}
		if found := e.lookup(clean); found != nil {
			return found.file(env, clean)
		}
	}
	return File{}, &missingError{fmt.Sprintf("%s was not found in environment %q (looked in %s)",
		strings.Join(names, " or "), env, e.describe())}
}

func cleanName(name string) (string, error) {
	clean := path.Clean(name)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("the name %q leads outside the roots", name)
	}
	return clean, nil
}

// local returns the file at an absolute path, as a file of env if it can be.
func (s *Snapshot) local(env, fullPath string) (File, error) {
	if env == "" {
		env = Base
	}
	if s.served != nil {
		return File{}, fmt.Errorf("%s is not one of the master's files: use salt://, or add its folder to local_dirs", fullPath)
	}
	for _, candidate := range slices.Concat([]string{env}, s.named) {
		e := s.environment(candidate)
		if e == nil {
			continue
		}
		for _, f := range e.folders {
			name, ok := f.nameOf(fullPath)
			if !ok {
				continue
			}
			if found := f.lookup(name); found != nil {
				return found.file(candidate, name)
			}
			return File{}, &missingError{fullPath + " was not found"}
		}
	}
	return File{}, fmt.Errorf("%s is outside the roots, and goproxy reads no other files: add its folder to the roots", fullPath)
}

func (s *Snapshot) environment(env string) *environment {
	if env == "" {
		env = Base
	}
	if e, ok := s.envs[env]; ok {
		return e
	}
	return s.envs[AnyEnv]
}

func (s *Snapshot) index(env string) index {
	if s.served != nil {
		return s.served.index(cmp.Or(env, Base))
	}
	if e := s.environment(env); e != nil {
		return e.index()
	}
	return index{}
}

// missingError is an [fs.ErrNotExist] that says where the file was looked for.
type missingError struct {
	message string
}

func (e *missingError) Error() string { return e.message }
func (e *missingError) Unwrap() error { return fs.ErrNotExist }
