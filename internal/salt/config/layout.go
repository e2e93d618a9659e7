package config

import (
	"path/filepath"
	"slices"

	"goproxy/internal/pyregexp"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
)

// Layout returns where the files are that a job renders from. With withConfig,
// the configuration's own files are among them.
func (c *Config) Layout(withConfig bool) tree.Layout {
	layout := tree.Layout{FileRoots: c.FileRoots, PillarRoots: c.PillarRoots, Ignore: c.ignore, StateDir: c.StateDir, Quiet: c.quiet}
	if _, roster := c.Roster(); roster != "" {
		layout.Others = []string{roster}
	}
	for i := 0; withConfig && i < len(c.Files); i++ {
		if path, err := filepath.Abs(c.Files[i]); err == nil {
			layout.Others = append(layout.Others, path)
		}
	}
	return layout
}

// fileIgnore reads file_ignore_glob and file_ignore_regex. It returns nil if they are empty.
func (d *decoder) fileIgnore() func(path string) bool {
	globs := d.list("file_ignore_glob")
	var patterns []*pyregexp.Regexp
	for _, pattern := range d.list("file_ignore_regex") {
		if re, err := pyregexp.Compile(pattern, 0); err == nil { // Salt skips the others too
			patterns = append(patterns, re)
		}
	}
	if len(globs)+len(patterns) == 0 {
		return nil
	}
	return func(path string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return data.Glob(glob, path) }) ||
			slices.ContainsFunc(patterns, func(re *pyregexp.Regexp) bool { found, _ := re.Search(path); return found != nil })
	}
}
