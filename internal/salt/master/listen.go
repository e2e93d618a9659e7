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

// Listener receives publishes, and changes in the ids' states. Its functions
// are called from many goroutines, and must not block.
type Listener struct {
	// Job is given each publish that is the master's own, and new. Whom it is for
	// is the listener's to decide.
	Job func(Publication)
	// Changed is called when an id's state with a master changes.
	Changed func(id string, status Status)
	// Refused is called for a publish that fails authentication.
	Refused func(error)
}

// Listen keeps the client's ids signed in and subscribed, until ctx ends.
func (c *Client) Listen(ctx context.Context, listener Listener) {
	parallel.Each(c.links, len(c.links), func(l *link) {
		(&reauthLoop{link: l, Listener: listener, feeds: map[string]*feed{}}).run(ctx)
	})
}

// reauthLoop keeps the ids of one link signed in and subscribed.
type reauthLoop struct {
	*link
	Listener
	reading sync.WaitGroup
	copies  seenPublishes

	feedsMu sync.Mutex
	feeds   map[string]*feed // by id; over ZeroMQ all ids share the one under ""
}

func (r *reauthLoop) run(ctx context.Context) {
	defer r.reading.Wait()
	pause := retryAfter
	for {
		var next <-chan time.Time
		if r.joinAll(ctx) {
			pause = retryAfter
		} else {
			// At random, or many processes would come back to a restarted master in step.
			next = time.After(min(pause+rand.N(pause/2), r.client.settings.AcceptanceWait))
			pause = min(2*pause, longestPause)
		}
		if !r.wakeup.Wait(ctx, next) {
			return
		}
	}
}

// joinAll reports whether every id has joined.
func (r *reauthLoop) joinAll(ctx context.Context) bool {
	ids := r.client.IDs()
	r.dropFeedsBut(ids)
	return !slices.Contains(parallel.Map(ids, r.client.settings.Connections, func(id string) bool {
		err := r.join(ctx, r.member(id))
		if ctx.Err() == nil {
			r.setStatus(id, err)
		}
		return err == nil
	}), false)
}

func (r *reauthLoop) join(ctx context.Context, m *member) error {
	f := r.feedOf(m.id)
	auth, err := m.sessionAfter(ctx, f.lost())
	if err != nil {
		return err
	}
	return f.subscribe(ctx, auth)
}

func (r *reauthLoop) feedOf(id string) *feed {
	if r.client.settings.Transport == wire.ZeroMQ {
		id = ""
	}
	r.feedsMu.Lock()
	defer r.feedsMu.Unlock()
	if r.feeds[id] == nil {
		r.feeds[id] = &feed{reauthLoop: r}
	}
	return r.feeds[id]
}

func (r *reauthLoop) dropFeedsBut(ids []string) {
	ids = slices.Sorted(slices.Values(ids))
	r.feedsMu.Lock()
	defer r.feedsMu.Unlock()
	for id, f := range r.feeds {
		if _, isWanted := slices.BinarySearch(ids, id); id != "" && !isWanted {
			f.close()
			delete(r.feeds, id)
		}
	}
}

func (r *reauthLoop) setStatus(id string, fault error) {
	m := r.member(id)
	r.mu.Lock()
	old := m.status
	m.status = Status{Address: r.addresses[r.current], State: stateOf(fault), Since: old.Since}
	if fault != nil {
		m.status.Error = fault.Error()
	}
	changed := m.status.State != old.State || m.status.Address != old.Address
	if changed {
		m.status.Since = time.Now()
	}
	status := m.status
	r.mu.Unlock()
	if changed {
		r.Changed(id, status)
	}
}

var errReplayed = errors.New("it is not newer than the last one, so someone may be replaying it")

// seenPublishes remembers the latest publishes, since over TCP each id gets its own copy.
type seenPublishes struct {
	mu            sync.Mutex
	recent, older map[[sha256.Size]byte]bool
}

func (c *seenPublishes) isFirst(digest [sha256.Size]byte) bool {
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
