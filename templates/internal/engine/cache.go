package engine

import "sync"

const (
	generationSize = 8 << 20 // bytes of source in each of a cache's two generations
	entrySize      = 1 << 10 // what an entry counts for besides its source
)

// Cache holds what has been made from texts, such as compiled templates. It keeps two generations:
// when the young one is full the old one is dropped, and with it whatever has not been used since
// the last time. The zero value is ready, and safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]entry[V]
	size       int // of young
}

type entry[V any] struct {
	get  func() (V, error)
	size int
}

// Get returns the result of compile for a key whose source has the given size. Callers
// that ask for one key at the same time share one call.
func (c *Cache[K, V]) Get(key K, size int, compile func(K) (V, error)) (V, error) {
	c.mu.Lock()
	e, ok := c.find(key)
	if !ok {
		e = entry[V]{compileOnce(key, compile), size}
		c.add(key, e)
	}
	c.mu.Unlock()
	return e.get()
}

// Lookup returns what [Cache.Put] has stored for key, if it is still there.
func (c *Cache[K, V]) Lookup(key K) (v V, ok bool) {
	c.mu.Lock()
	e, ok := c.find(key)
	c.mu.Unlock()
	if !ok {
		return v, false
	}
	v, err := e.get()
	return v, err == nil
}

// Put stores v in the place of whatever key had.
func (c *Cache[K, V]) Put(key K, size int, v V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, entry[V]{func() (V, error) { return v, nil }, size})
}

func (c *Cache[K, V]) find(key K) (entry[V], bool) {
	if e, ok := c.young[key]; ok {
		return e, true
	}
	e, ok := c.old[key]
	if ok {
		c.add(key, e)
	}
	return e, ok
}

func (c *Cache[K, V]) add(key K, e entry[V]) {
	if c.young == nil || c.size > generationSize {
		c.old, c.young, c.size = c.young, map[K]entry[V]{}, 0
	}
	c.young[key] = e
	c.size += e.size + entrySize
}

// compileOnce stands apart so that a hit does not move the key to the heap.
func compileOnce[K, V any](key K, compile func(K) (V, error)) func() (V, error) {
	return sync.OnceValues(func() (V, error) { return compile(key) })
}
