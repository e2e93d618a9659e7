package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"goproxy/internal/queue"
	"goproxy/internal/statedir"
)

const (
	repeatKind, repeatVersion = "webhook-deliveries", 1
	// keptKeys is how many of the latest keys are remembered at least.
	keptKeys = 10_000
)

// repeats remembers which job each request's key has started.
type repeats struct {
	store queue.Store
	keep  int
	locks [64]sync.Mutex
	// untilCount is how many more keys may be added before they are counted again.
	untilCount atomic.Int64
}

func (r *repeats) record(key string) statedir.Record[string] {
	return statedir.On[string](r.store, repeatKind, key, repeatVersion)
}

// lock has a repeat wait until the first request is decided.
func (r *repeats) lock(key string) (unlock func()) {
	if key == "" {
		return func() {}
	}
	lock := &r.locks[xxhash.Sum64String(key)%uint64(len(r.locks))]
	lock.Lock()
	return lock.Unlock
}

// find returns the job that a key has started, or "".
func (r *repeats) find(key string) (jid string, err error) {
	if key == "" {
		return "", nil
	}
	if jid, _, err = r.record(key).Read(); errors.Is(err, statedir.ErrDamaged) {
		return "", r.record(key).Delete()
	}
	return jid, err
}

// remember notes that a key has started a job, and returns the first job that it has started.
func (r *repeats) remember(key, jid string) (first string, err error) {
	if key == "" {
		return jid, nil
	}
	r.untilCount.Add(-1)
	if first, err = r.find(key); first != "" || err != nil {
		return first, err
	}
	first, err = r.record(key).Create(jid)
	return cmp.Or(first, jid), err
}

// prune forgets the oldest keys, once there are a tenth too many. After an error the next round does.
func (r *repeats) prune(ctx context.Context) {
	if r.untilCount.Load() >= 0 {
		return
	}
	r.untilCount.Store(int64(r.keep / 20))
	keys, _ := r.store.Keys(repeatKind)
	if len(keys) <= r.keep+r.keep/10 {
		return
	}
	jids := make(map[string]string, len(keys))
	for _, key := range keys {
		var err error
		if jids[key], err = r.find(key); err != nil || ctx.Err() != nil {
			return
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(jids[a], jids[b]) })
	for _, key := range keys[:len(keys)-r.keep] {
		if r.store.Unsynced().Delete(repeatKind, key) != nil || ctx.Err() != nil {
			return
		}
	}
}
