// Package statedir keeps small records: on disk, private to the user, or on
// another [Store].
//
// A record is JSON that carries its format's version. It is replaced atomically,
// so a reader finds the old record or the new one and never a part.
package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
)

// ErrDamaged marks a record that cannot be understood.
var ErrDamaged = errors.New("the file is damaged")

// Store keeps records by kind and key, which may be any text. Its methods take no context, so each must have its own timeout.
type Store interface {
	// Get returns an error that wraps [fs.ErrNotExist] if there is no such record.
	Get(kind, key string) ([]byte, error)
	// Put replaces a record. It survives a power cut once Put has returned.
	Put(kind, key string, raw []byte) error
	// Delete removes a record, if there is one.
	Delete(kind, key string) error
	Keys(kind string) ([]string, error)
	// Place says where a record is, for messages.
	Place(kind, key string) string
}

// Creator is a [Store] on which processes can race for a record.
type Creator interface {
	Store
	// Create is Put, unless there is a record.
	Create(kind, key string, raw []byte) error
}

// Record is the place of one record of type T.
type Record[T any] struct {
	store     Store
	kind, key string
	// version is the format that is written. All from oldest up to that can be read.
	oldest, version int
}

// On returns a handle to the record of a kind and key in a store. It does no I/O.
func On[T any](store Store, kind, key string, version int) Record[T] {
	return Record[T]{store: store, kind: kind, key: key, oldest: 1, version: version}
}

// Path returns where the record is: in a [Dir], its file.
func (r Record[T]) Path() string { return r.store.Place(r.kind, r.key) }

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the record, and whether there is one.
func (r Record[T]) Read() (data T, found bool, err error) {
	return r.decode(r.store.Get(r.kind, r.key))
}

// decode parses the result of [Store.Get].
func (r Record[T]) decode(raw []byte, err error) (data T, found bool, _ error) {
	if errors.Is(err, fs.ErrNotExist) {
		return data, false, nil
	}
	if err != nil {
		return data, false, err
	}
	var stored envelope[json.RawMessage]
	if json.Unmarshal(raw, &stored) != nil || stored.Version < 1 {
		return data, false, fmt.Errorf("%s: %w", r.Path(), ErrDamaged)
	}
	if stored.Version > r.version {
		return data, false, fmt.Errorf("%s was written by a newer goproxy (format %d; this one reads %d)", r.Path(), stored.Version, r.version)
	}
	if stored.Version < r.oldest {
		return data, false, fmt.Errorf("%s was written by a goproxy from before the first release (format %d; this one reads %d and later): "+
			"let that goproxy finish its work, and then delete the file", r.Path(), stored.Version, r.oldest)
	}
	if json.Unmarshal(stored.Data, &data) != nil {
		return data, false, fmt.Errorf("%s: %w", r.Path(), ErrDamaged)
	}
	return data, true, nil
}

func (r Record[T]) encode(data T) ([]byte, error) {
	return json.Marshal(envelope[T]{Version: r.version, Data: data})
}

// Write replaces the record. It survives a power cut once Write has returned.
func (r Record[T]) Write(data T) error {
	raw, err := r.encode(data)
	if err != nil {
		return err
	}
	return r.store.Put(r.kind, r.key, raw)
}

// Create writes the record unless there is one, and returns the stored one.
// Of several processes that race, all get the same. Only a [Creator] can do that.
func (r Record[T]) Create(data T) (T, error) {
	store, ok := r.store.(Creator)
	if !ok {
		return data, errors.ErrUnsupported
	}
	raw, err := r.encode(data)
	if err == nil {
		err = store.Create(r.kind, r.key, raw)
	}
	if err != nil {
		return data, err
	}
	data, _, err = r.Read()
	return data, err
}

// Delete removes the record, if there is one.
func (r Record[T]) Delete() error { return r.store.Delete(r.kind, r.key) }
