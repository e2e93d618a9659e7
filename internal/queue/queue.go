// Package queue keeps work that goproxy has accepted until it is done, through
// restarts and outages: in the state folder, or in a cluster's NATS.
//
// Each entry is a record of its own, and belongs to the process that added it.
// Once that process has ended, exactly one other adopts the entry.
package queue

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"goproxy/internal/statedir"
)

// Store is a store that several processes share.
type Store interface {
	statedir.Creator
	// Unsynced returns the same store, with writes that survive the process but perhaps no power cut.
	Unsynced() statedir.Store
	// Owner returns the name under which this process adds entries of a kind. It has only letters and digits.
	Owner(kind string) (string, error)
	// Adopt takes over an owner's entries, and reports false while a live process has them.
	Adopt(kind, owner string) (bool, error)
	// Release gives up a name that Owner or Adopt has taken.
	Release(kind, owner string)
}

// Ref names an entry.
type Ref struct {
	// ID is when the entry was added, in microseconds, and gives the order.
	ID int64
	// Lane lets entries be grouped without being read. It has only letters and digits.
	Lane  string
	Owner string
}

func (r Ref) key() string { return fmt.Sprintf("%d-%s-%s", r.ID, r.Lane, r.Owner) }

func parseKey(key string) (_ Ref, ok bool) {
	parts := strings.Split(key, "-")
	id, err := strconv.ParseInt(parts[0], 10, 64)
	if err != nil || len(parts) != 3 {
		return Ref{}, false
	}
	ref := Ref{ID: id, Lane: parts[1], Owner: parts[2]}
	return ref, ref.key() == key
}

// Compare puts older entries first.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.ID, other.ID), strings.Compare(r.Owner, other.Owner))
}

// Age returns how long ago the entry was added.
func (r Ref) Age() time.Duration { return time.Since(time.UnixMicro(r.ID)) }

// Queue is the entries of one kind, as one process sees them. It is safe for concurrent use.
type Queue[T any] struct {
	store   Store
	kind    string
	version int

	scanning sync.Mutex

	mu     sync.Mutex
	lastID int64
	// ours has the owners whose entries are this process's: true for those that it has adopted.
	ours map[string]bool
	// undeleted are the entries that are done, and that the store has failed to delete.
	undeleted map[Ref]bool
}

// New names a queue whose entries have a version. It touches nothing. The caller must close it.
func New[T any](store Store, kind string, version int) *Queue[T] {
	return &Queue[T]{store: store, kind: kind, version: version, ours: map[string]bool{}, undeleted: map[Ref]bool{}}
}

// Next names a new entry. It comes after all that this queue has seen, also if the
// clock has been set back. After an error it has its place, but cannot be written.
func (q *Queue[T]) Next(lane string) (Ref, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	owner, err := q.store.Owner(q.kind)
	q.lastID, q.ours[owner] = max(q.lastID+1, time.Now().UnixMicro()), false
	return Ref{ID: q.lastID, Lane: lane, Owner: owner}, err
}

// Entry returns the place of an entry.
func (q *Queue[T]) Entry(ref Ref) statedir.Record[T] {
	return statedir.On[T](q.store, q.kind, ref.key(), q.version)
}

// unsynced is [Queue.Entry] without the wait for the disk.
func (q *Queue[T]) unsynced(ref Ref) statedir.Record[T] {
	return statedir.On[T](q.store.Unsynced(), q.kind, ref.key(), q.version)
}

// Remove deletes an entry. If the store fails, later scans try again.
func (q *Queue[T]) Remove(ref Ref) {
	err := q.unsynced(ref).Delete()
	q.mu.Lock()
	defer q.mu.Unlock()
	if delete(q.undeleted, ref); err != nil {
		q.undeleted[ref] = true
	}
}

// Others returns the entries that are not this process's, oldest first.
func (q *Queue[T]) Others() ([]Ref, error) {
	all, err := q.list()
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.DeleteFunc(all, func(ref Ref) bool { _, isOurs := q.ours[ref.Owner]; return isOurs }), err
}

func (q *Queue[T]) list() (all []Ref, err error) {
	keys, err := q.store.Keys(q.kind)
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, key := range keys {
		if ref, ok := parseKey(key); ok {
			all, q.lastID = append(all, ref), max(q.lastID, ref.ID)
		}
	}
	slices.SortFunc(all, Ref.Compare)
	return all, err
}

// Adopt takes over from the processes that have ended, and returns their entries,
// oldest first. It leaves alone an owner none of whose entries is wanted.
func (q *Queue[T]) Adopt(wanted func(Ref) bool) (adopted []Ref, err error) {
	q.scanning.Lock()
	defer q.scanning.Unlock()
	all, err := q.list()
	if err != nil {
		return nil, err
	}
	tried, taken := q.tidy(all), map[string]bool{}
	for _, ref := range all {
		if _, skip := tried[ref.Owner]; skip || !wanted(ref) {
			continue
		}
		ok, adoptErr := q.store.Adopt(q.kind, ref.Owner)
		if tried[ref.Owner], err = true, errors.Join(err, adoptErr); ok {
			taken[ref.Owner] = true
		}
	}
	if len(taken) == 0 {
		return nil, err
	}
	all, listErr := q.list() // an owner may have added more before it ended
	if listErr != nil {
		return nil, listErr
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.Copy(q.ours, taken)
	return slices.DeleteFunc(all, func(ref Ref) bool { return !taken[ref.Owner] }), err
}

// tidy deletes what is done, gives up the adopted owners that have no entry left, and returns a copy of ours.
func (q *Queue[T]) tidy(all []Ref) map[string]bool {
	q.mu.Lock()
	ours, undeleted := maps.Clone(q.ours), maps.Clone(q.undeleted)
	q.mu.Unlock()
	for ref := range undeleted {
		q.Remove(ref)
	}
	for owner, isAdopted := range ours {
		if isAdopted && !slices.ContainsFunc(all, func(ref Ref) bool { return ref.Owner == owner }) {
			q.store.Release(q.kind, owner)
			q.mu.Lock()
			delete(q.ours, owner)
			q.mu.Unlock()
		}
	}
	return ours
}

// Close leaves the remaining entries to another process.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for owner := range q.ours {
		q.store.Release(q.kind, owner)
	}
	clear(q.ours)
}
