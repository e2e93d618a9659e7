package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"weak"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
	"goproxy/proxy"
)

// loadedFiles are the files that were read at start-up, by their tree: the file roots, or one of module_dirs.
type loadedFiles map[*tree.Snapshot][]tree.File

// check returns the checks that these very files are still there, so that no job mixes two revisions.
// more is a further check of the file roots, or nil.
func (l loadedFiles) check(at *source.Snapshot, filesOf func(*source.Snapshot) *tree.Snapshot, more func(*config.Config, *tree.Snapshot) error) *proxy.Loaded {
	var (
		mu      sync.Mutex
		last    weak.Pointer[tree.Snapshot]
		verdict error
		inTree  = l[filesOf(at)]
		inDirs  []tree.File
	)
	for from, files := range l {
		if from != filesOf(at) {
			inDirs = append(inDirs, files...)
		}
	}
	return &proxy.Loaded{
		InTree: func(snapshot *source.Snapshot) error {
			files := filesOf(snapshot)
			mu.Lock()
			defer mu.Unlock()
			if last.Value() != files {
				if last, verdict = weak.Make(files), compare(inTree, files); verdict == nil && more != nil {
					verdict = more(snapshot.Config(), files)
				}
			}
			return verdict
		},
		InDirs: checkDirs(at.Config().ModuleDirs, inDirs),
	}
}

// checkDirs looks at module_dirs afresh each time, since no snapshot follows them.
func checkDirs(dirs []string, loaded []tree.File) func() error {
	var mu sync.Mutex
	last := make([]*tree.Snapshot, len(dirs))
	return func() error {
		if len(loaded) == 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		for i, dir := range dirs {
			files, err := tree.Load(context.Background(), tree.Roots{{Env: tree.Base, Folders: []string{dir}}}, last[i])
			if err != nil {
				return err
			}
			last[i] = files
		}
		for _, file := range loaded {
			if !slices.ContainsFunc(last, func(files *tree.Snapshot) bool { return compare([]tree.File{file}, files) == nil }) {
				return errChanged(file.Path)
			}
		}
		return nil
	}
}

func compare(loaded []tree.File, files *tree.Snapshot) error {
	for _, file := range loaded {
		switch now, err := files.ReadAny(file.Env, file.Name); {
		case errors.Is(err, tree.ErrFetch):
			return err
		case err != nil || now.Text != file.Text:
			return errChanged(file.Path)
		}
	}
	return nil
}

func errChanged(path string) error {
	return fmt.Errorf("%s has changed since goproxy started, and modules load only then; restart the daemon", path)
}
