package queue

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"goproxy/internal/statedir"
)

// Folder is the [Store] in a state folder. An owner is a file that its process keeps locked.
type Folder struct {
	statedir.Dir
	// configDir is in our lock files, since several configurations may share a state folder.
	configDir string

	mu    sync.Mutex
	own   map[string]string       // by kind
	locks map[string]*flock.Flock // by path
}

// InFolder returns the store of a configuration. It touches nothing.
func InFolder(stateDir, configDir string) *Folder {
	return &Folder{Dir: statedir.Dir(stateDir), configDir: configDir, own: map[string]string{}, locks: map[string]*flock.Flock{}}
}

func (f *Folder) lockPath(kind, owner string) string {
	return filepath.Join(string(f.Dir), kind, owner+".lock")
}

// Owner is [Store.Owner]. It takes a new name if the state folder has been deleted.
func (f *Folder) Owner(kind string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if path := f.lockPath(kind, f.own[kind]); f.locks[path] != nil && exists(path) {
		return f.own[kind], nil
	}
	owner := rand.Text()
	path := f.lockPath(kind, owner)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	f.sweep(kind)
	lock := flock.New(path)
	err := os.WriteFile(path, []byte(f.configDir), 0o600)
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		_ = os.Remove(path)
		return "", err
	}
	f.own[kind], f.locks[path] = owner, lock
	return owner, nil
}

// Adopt is [Store.Adopt]. It leaves another configuration's entries to that one, unless its folder is gone.
func (f *Folder) Adopt(kind, owner string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := f.lockPath(kind, owner)
	if f.locks[path] != nil {
		return true, nil
	}
	configDir, _ := os.ReadFile(path) // without it, any may adopt
	theirs, theirErr := os.Stat(string(configDir))
	if ours, err := os.Stat(f.configDir); theirErr == nil && (err != nil || !os.SameFile(theirs, ours)) {
		return false, nil
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if locked {
		f.locks[path] = lock
	}
	return locked, err
}

// Release is [Store.Release].
func (f *Folder) Release(kind, owner string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := f.lockPath(kind, owner)
	if lock := f.locks[path]; lock != nil {
		if !f.hasEntries(kind, owner) {
			_ = os.Remove(path) // or else sweep does
		}
		_ = lock.Close()
		delete(f.locks, path)
	}
}

func (f *Folder) hasEntries(kind, owner string) bool {
	keys, err := f.Keys(kind)
	return err != nil || slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(key, "-"+owner) })
}

// sweep deletes the lock files and the unfinished writes that killed processes have left.
func (f *Folder) sweep(kind string) {
	const minAge = time.Hour // far more than a new file takes to be locked, or moved into place
	dir := filepath.Join(string(f.Dir), kind)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		if info, err := file.Info(); err != nil || time.Since(info.ModTime()) < minAge {
			continue
		}
		lock := flock.New(filepath.Join(dir, file.Name()))
		if isFree, _ := lock.TryLock(); isFree && !f.hasEntries(kind, strings.TrimSuffix(file.Name(), ".lock")) {
			_ = os.Remove(lock.Path())
		}
		_ = lock.Close()
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
