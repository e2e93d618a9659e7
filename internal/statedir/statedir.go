// Package statedir keeps small records on disk, private to the user.
//
// A record is a JSON file that carries its format's version. It is replaced
// atomically, so a reader finds the old record or the new one and never a part.
package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// ErrDamaged marks a record that cannot be understood.
var ErrDamaged = errors.New("the file is damaged")

// Record is the place of one record of type T.
type Record[T any] struct {
	path    string
	version int
}

// Open names the record of a kind that is kept for key, which may be any text.
// It touches no file.
func Open[T any](stateDir, kind, key string, version int) Record[T] {
	return Record[T]{path: filepath.Join(stateDir, kind, url.QueryEscape(key)+".json"), version: version}
}

// Path returns the record's file, for messages.
func (r Record[T]) Path() string { return r.path }

// Keys lists the keys that have a record of a kind.
func Keys(stateDir, kind string) ([]string, error) {
	files, err := os.ReadDir(filepath.Join(stateDir, kind))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var keys []string
	for _, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), ".json")
		if key, err := url.QueryUnescape(name); isRecord && err == nil {
			keys = append(keys, key)
		}
	}
	return keys, err
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the record, and whether there is one.
func (r Record[T]) Read() (data T, found bool, err error) {
	raw, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return data, false, nil
	}
	if err != nil {
		return data, false, err
	}
	var stored envelope[json.RawMessage]
	if json.Unmarshal(raw, &stored) != nil || stored.Version < 1 {
		return data, false, fmt.Errorf("%s: %w", r.path, ErrDamaged)
	}
	if stored.Version > r.version {
		return data, false, fmt.Errorf("%s was written by a newer goproxy (format %d; this one reads %d)", r.path, stored.Version, r.version)
	}
	if json.Unmarshal(stored.Data, &data) != nil {
		return data, false, fmt.Errorf("%s: %w", r.path, ErrDamaged)
	}
	return data, true, nil
}

// Write replaces the record. It survives a power cut once Write has returned.
func (r Record[T]) Write(data T) error {
	return r.place(data, os.Rename)
}

// Create writes the record unless there is one, and returns the one that stands.
// Of several processes that race, all get the same.
func (r Record[T]) Create(data T) (T, error) {
	if err := r.place(data, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return data, err
	}
	data, _, err := r.Read()
	return data, err
}

// Delete removes the record, if there is one.
func (r Record[T]) Delete() error {
	err := os.Remove(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return syncDir(filepath.Dir(r.path))
}

// place writes data to a temporary file, and moves that into place.
func (r Record[T]) place(data T, move func(from, to string) error) error {
	raw, err := json.Marshal(envelope[T]{Version: r.version, Data: data})
	if err != nil {
		return err
	}
	dir := filepath.Dir(r.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(raw)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := move(file.Name(), r.path); err != nil {
		return err
	}
	return syncDir(dir)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
