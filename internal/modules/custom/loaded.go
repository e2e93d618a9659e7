package custom

import (
	"errors"
	"fmt"
	"sync"
	"weak"

	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
)

// loadedFiles are the files of the tree that were read at start-up.
type loadedFiles []tree.File

// changedIn returns a check that a snapshot has these very files, so that no job mixes two revisions.
func (l loadedFiles) changedIn(filesOf func(*source.Snapshot) *tree.Snapshot) func(*source.Snapshot) error {
	var (
		mu      sync.Mutex
		last    weak.Pointer[tree.Snapshot]
		verdict error
	)
	return func(snapshot *source.Snapshot) error {
		files := filesOf(snapshot)
		mu.Lock()
		defer mu.Unlock()
		if last.Value() != files {
			last, verdict = weak.Make(files), l.compare(files)
		}
		return verdict
	}
}

func (l loadedFiles) compare(files *tree.Snapshot) error {
	for _, loaded := range l {
		switch now, err := files.Read(loaded.Env, loaded.Name); {
		case errors.Is(err, tree.ErrFetch):
			return err
		case err != nil || now.Text != loaded.Text:
			return fmt.Errorf("%s has changed since goproxy started, and modules load only then; restart the daemon", loaded.Path)
		}
	}
	return nil
}
