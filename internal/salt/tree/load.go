package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goproxy/internal/salt/data"
)

// Load takes a snapshot of roots. It reuses what it can of previous, which may
// be nil, and returns previous itself if nothing has changed. A folder that
// does not exist is empty.
func Load(ctx context.Context, roots Roots, previous *Snapshot) (*Snapshot, error) {
	return loadWith(ctx, scanner{}, roots, previous)
}

func loadWith(ctx context.Context, sc scanner, roots Roots, previous *Snapshot) (*Snapshot, error) {
	paths, err := expand(roots)
	if err != nil {
		return nil, err
	}
	sc.workingDir, _ = os.Getwd() // without it, messages show absolute paths
	sc.started = time.Now()
	d := &disk{envs: map[string]*environment{}, folders: map[string]*folder{}}
	for _, root := range roots {
		if root.Env != AnyEnv {
			d.named = append(d.named, root.Env)
		}
	}
	for _, env := range slices.Sorted(maps.Keys(paths)) {
		var folders []*folder
		for _, path := range paths[env] {
			if d.folders[path] == nil {
				d.folders[path] = sc.addFolder(path)
			}
			folders = append(folders, d.folders[path])
		}
		d.envs[env] = newEnvironment(folders)
	}
	if err := sc.scan(ctx, previous.onDisk()); err != nil {
		return nil, err
	}
	if previous != nil && d.equal(previous.onDisk()) {
		return previous, nil
	}
	return &Snapshot{d}, nil
}

func (d *disk) equal(other *disk) bool {
	samePath := func(a, b *folder) bool { return a.path == b.path }
	sameStack := func(a, b *environment) bool { return slices.EqualFunc(a.folders, b.folders, samePath) }
	return slices.Equal(d.named, other.named) &&
		maps.EqualFunc(d.envs, other.envs, sameStack) &&
		maps.EqualFunc(d.folders, other.folders, (*folder).equal)
}

// expand returns the absolute folders of each environment, including those
// environments that [AnyEnv] finds on disk.
func expand(roots Roots) (map[string][]string, error) {
	patterns := map[string][]string{}
	for _, root := range roots {
		patterns[root.Env] = root.Folders
	}
	if templates, ok := patterns[AnyEnv]; ok {
		for _, env := range discoverEnvs(templates) {
			if _, named := patterns[env]; named {
				continue
			}
			for _, template := range templates {
				patterns[env] = append(patterns[env], strings.ReplaceAll(template, AnyEnv, env))
			}
		}
		patterns[AnyEnv] = slices.DeleteFunc(slices.Clone(templates), func(template string) bool {
			return strings.Contains(template, AnyEnv)
		})
	}
	paths := make(map[string][]string, len(patterns))
	for env, folders := range patterns {
		paths[env] = nil
		for _, pattern := range folders {
			full, err := filepath.Abs(pattern)
			if err != nil {
				return nil, fmt.Errorf("the root %s: %w", pattern, err)
			}
			paths[env] = append(paths[env], Glob(full)...)
		}
	}
	return paths, nil
}

// discoverEnvs returns the names that lead to a folder when put for [AnyEnv].
func discoverEnvs(templates []string) []string {
	var envs []string
	for _, template := range templates {
		before, after, ok := strings.Cut(template, AnyEnv)
		if !ok {
			continue
		}
		_, prefix := filepath.Split(before)
		suffix, _, _ := strings.Cut(filepath.ToSlash(after), "/")
		for _, match := range Glob(before + "*" + suffix) {
			envs = append(envs, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(match), prefix), suffix))
		}
	}
	return sortedSet(envs)
}

// Glob returns the paths that match pattern, sorted. As in Python, a wildcard
// passes over hidden names. A path that exists as written, or that has no
// wildcard, is returned as it is.
func Glob(pattern string) []string {
	if !data.IsGlob(pattern) {
		return []string{pattern}
	}
	if _, err := os.Lstat(pattern); err == nil {
		return []string{pattern}
	}
	dir, last := filepath.Split(filepath.Clean(pattern))
	var matches []string
	for _, parent := range Glob(filepath.Clean(dir)) {
		// A folder that cannot be listed is returned whole, for its reader to report.
		children, err := os.ReadDir(parent)
		if errors.Is(err, fs.ErrPermission) {
			matches = append(matches, filepath.Join(parent, last))
		}
		for _, child := range children {
			name := child.Name()
			if name == last || data.Glob(last, name) && (name[0] != '.' || last[0] == '.') {
				matches = append(matches, filepath.Join(parent, name))
			}
		}
	}
	return matches
}
