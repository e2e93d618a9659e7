package lazy

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"goproxy/internal/parallel"
)

// failureTTL is how long a failure is repeated without a new attempt. It
// keeps a source that is down from being asked once for each device.
const failureTTL = 2 * time.Second

// Cache remembers one value for each key. Concurrent askers share one fetch.
// The zero cache is ready to use, and never forgets a value.
type Cache[K comparable, V any] struct {
	Limit int // if not 0, the number of keys at which it starts afresh

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	value atomic.Pointer[V]

	turn     parallel.Slots // full while someone fetches; guards what follows
	failure  error
	failedAt time.Time
}

// Get returns the value of key. fetch must not ask this cache for anything.
func (m *Cache[K, V]) Get(ctx context.Context, key K, fetch func() (V, error)) (none V, _ error) {
	e := m.entry(key)
	if known := e.value.Load(); known != nil {
		return *known, nil
	}
	if err := e.turn.Acquire(ctx); err != nil {
		return none, err
	}
	defer e.turn.Release()
	if known := e.value.Load(); known != nil {
		return *known, nil
	}
	if e.failure != nil && time.Since(e.failedAt) < failureTTL {
		return none, e.failure
	}
	v, err := fetch()
	switch {
	case err == nil:
		e.value.Store(&v)
	case ctx.Err() == nil: // one job's cancellation is no failure of the next
		e.failure, e.failedAt = err, time.Now()
	}
	return v, err
}

// Cached returns the value of key, or nil if none has been fetched.
func (m *Cache[K, V]) Cached(key K) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.entries[key]; ok {
		return e.value.Load()
	}
	return nil
}

// IsEmpty reports whether no key has been asked for.
func (m *Cache[K, V]) IsEmpty() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.entries) == 0
}

func (m *Cache[K, V]) entry(key K) *entry[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.entries[key]
	if !ok {
		if m.entries == nil || len(m.entries) == m.Limit {
			m.entries = map[K]*entry[V]{}
		}
		e = &entry[V]{turn: make(parallel.Slots, 1)}
		m.entries[key] = e
	}
	return e
}
