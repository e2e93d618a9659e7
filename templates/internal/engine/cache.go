package engine

import "sync"

const (
	generationSize = 8 << 20 // bytes of source in each of a cache's two generations
	entrySize      = 1 << 10 // what an entry counts for besides its source
)

// Cache holds compiled templates. It keeps two generations: when the young one is full the
// old one is dropped, and with it whatever has not been used since the last time.
// The zero value is ready, and safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]func() (V, error)
	size       int // of young
}

// Get returns the result of compile for a key whose source has the given size. Callers
// that ask for one key at the same time share one call.
func (c *Cache[K, V]) Get(key K, size int, compile func(K) (V, error)) (V, error) {
	return c.entry(key, size, compile)()
}

func (c *Cache[K, V]) entry(key K, size int, compile func(K) (V, error)) func() (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.young[key]; ok {
		return entry
	}
	entry, ok := c.old[key]
	if !ok {
		entry = compileOnce(key, compile)
	}
	if c.young == nil || c.size > generationSize {
		c.old, c.young, c.size = c.young, map[K]func() (V, error){}, 0
	}
	c.young[key] = entry
	c.size += size + entrySize
	return entry
}

// compileOnce stands apart so that a hit does not move the key to the heap.
func compileOnce[K, V any](key K, compile func(K) (V, error)) func() (V, error) {
	return sync.OnceValues(func() (V, error) { return compile(key) })
}
