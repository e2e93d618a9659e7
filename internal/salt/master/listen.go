package master

import (
	"context"
	"crypto/sha256"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
)

// longestPause is the most time between two attempts to reach a master that is down.
const longestPause = 5 * time.Second

// Listener hears of what happens between the ids and the masters. Its functions
// are called from many goroutines, and must not block.
type Listener struct {
	// Job is given each publish that is the master's own, and new. Whom it is for
	// is the listener's to decide.
	Job func(Publication)
	// Changed is told when an id's state with a master changes.
	Changed func(id string, status Status)
	// Refused is told of a publish that was not believed.
	Refused func(error)
}

// Listen keeps the enrolled ids signed in and subscribed, until ctx ends.
func (c *Client) Listen(ctx context.Context, listener Listener) {
	var keepers sync.WaitGroup
	for _, l := range c.links {
		keepers.Go(func() { (&keeper{link: l, Listener: listener, feeds: map[string]*feed{}}).run(ctx) })
	}
	keepers.Wait()
}

// keeper keeps the ids of one link signed in and subscribed.
type keeper struct {
	*link
	Listener
	reading sync.WaitGroup
	copies  copies

	feedsMu sync.Mutex
	feeds   map[string]*feed // by id; over ZeroMQ all ids share the one under ""
}

func (k *keeper) run(ctx context.Context) {
	defer k.reading.Wait()
	pause := retryAfter
	for {
		var next <-chan time.Time
		if k.tendAll(ctx) {
			pause = retryAfter
		} else {
			// At random, or many processes would come back to a restarted master in step.
			next = time.After(min(pause+rand.N(pause/2), k.client.settings.AcceptanceWait))
			pause = min(2*pause, longestPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-k.wakeup:
		case <-next:
		}
	}
}

// tendAll reports whether every id has joined.
func (k *keeper) tendAll(ctx context.Context) bool {
	ids := k.client.IDs()
	k.dropFeedsBut(ids)
	return !slices.Contains(parallel.Map(ids, k.client.settings.Connections, func(id string) bool {
		err := k.tend(ctx, k.member(id))
		if ctx.Err() == nil {
			k.setStatus(id, err)
		}
		return err == nil
	}), false)
}

func (k *keeper) tend(ctx context.Context, m *member) error {
	f := k.feedOf(m.id)
	t, err := m.ticketAfter(ctx, f.lost())
	if err != nil {
		return err
	}
	return f.subscribe(ctx, t)
}

func (k *keeper) feedOf(id string) *feed {
	if k.client.settings.Transport == wire.ZeroMQ {
		id = ""
	}
	k.feedsMu.Lock()
	defer k.feedsMu.Unlock()
	if k.feeds[id] == nil {
		k.feeds[id] = &feed{keeper: k}
	}
	return k.feeds[id]
}

func (k *keeper) dropFeedsBut(ids []string) {
	ids = slices.Sorted(slices.Values(ids))
	k.feedsMu.Lock()
	defer k.feedsMu.Unlock()
	for id, f := range k.feeds {
		if _, enrolled := slices.BinarySearch(ids, id); id != "" && !enrolled {
			f.close()
			delete(k.feeds, id)
		}
	}
}

func (k *keeper) setStatus(id string, fault error) {
	m := k.member(id)
	k.mu.Lock()
	old := m.status
	m.status = Status{Address: k.addresses[k.current], State: stateOf(fault), Since: old.Since}
	if fault != nil {
		m.status.Error = fault.Error()
	}
	changed := m.status.State != old.State || m.status.Address != old.Address
	if changed {
		m.status.Since = time.Now()
	}
	status := m.status
	k.mu.Unlock()
	if changed {
		k.Changed(id, status)
	}
}

var errReplayed = errors.New("it is not newer than the last one, so someone may be replaying it")

// copies remembers the latest publishes, since over TCP each id gets its own copy.
type copies struct {
	mu            sync.Mutex
	recent, older map[[sha256.Size]byte]bool
}

func (c *copies) isFirst(digest [sha256.Size]byte) bool {
	const kept = 2000
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent[digest] || c.older[digest] {
		return false
	}
	if c.recent == nil || len(c.recent) == kept {
		c.recent, c.older = map[[sha256.Size]byte]bool{}, c.recent
	}
	c.recent[digest] = true
	return true
}
