// Package fetch has what the external pillars share that ask a server or a command for each device.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"goproxy/internal/lazy"
	"goproxy/internal/parallel"
	"goproxy/internal/source/external"
)

// AtOnce is how many requests or processes one entry has at a time, for all jobs together.
const AtOnce = 8

// After maxSilences fetches in a row without an answer, a snapshot makes no other for silencePause.
// Otherwise each device of a fleet would wait for its own time-out.
const (
	maxSilences  = 2 * AtOnce
	silencePause = 30 * time.Second
)

var (
	errOfOne    = errors.New("the fault may be that of one device")
	errNoAnswer = errors.New("there was no answer")
)

// OfOne marks a fault that may be one device's alone, such as a 404.
func OfOne(err error) error { return fmt.Errorf("%w%.0w", err, errOfOne) }

// NoAnswer marks a time-out, or a server that cannot be reached.
func NoAnswer(err error) error { return fmt.Errorf("%w%.0w", err, errNoAnswer) }

// Source is one entry of ext_pillar.
type Source struct {
	feed  *external.Feed
	slots parallel.Slots
}

// NewSource adds a feed of that name.
func NewSource(h *external.Host, name string) Source {
	return Source{h.AddFeed(name, external.Polling{}), make(parallel.Slots, AtOnce)}
}

// Cache is a source within one snapshot. It is safe for concurrent use.
type Cache[V any] struct {
	Source
	known lazy.Cache[string, V]

	mu       sync.Mutex
	hasData  bool
	silences int // in a row
	silence  error
	silentAt time.Time
}

// Get returns what fetch has given for a key, which all callers share.
func (c *Cache[V]) Get(ctx context.Context, key string, fetch func() (V, error)) (V, error) {
	return c.known.Get(ctx, key, func() (none V, _ error) {
		if err := c.slots.Acquire(ctx); err != nil {
			return none, err
		}
		defer c.slots.Release()
		if err := c.outage(); err != nil {
			return none, err
		}
		v, err := fetch()
		if ctx.Err() == nil { // one job's end is no failure of the source
			c.record(err)
		}
		return v, err
	})
}

func (c *Cache[V]) outage() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.silences < maxSilences || time.Since(c.silentAt) > silencePause {
		return nil
	}
	return fmt.Errorf("it was not asked, after %d failures in a row: %w", maxSilences, c.silence)
}

// record leaves one device's fault out of the feed if another device has had its data.
func (c *Cache[V]) record(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, errNoAnswer) {
		c.silences, c.silence, c.silentAt = c.silences+1, err, time.Now()
	} else {
		c.silences = 0
	}
	if c.hasData = c.hasData || err == nil; !c.hasData || !errors.Is(err, errOfOne) {
		c.feed.Record("", err)
	}
}
