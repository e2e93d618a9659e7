package minion

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"goproxy/internal/parallel"
	"goproxy/proxy"
	"goproxy/value"
)

const (
	// maxMineUpdates is how many devices update the mine at once.
	maxMineUpdates = 8
	// mineRetry is how soon an update that has failed is made again, unless the interval is shorter.
	mineRetry = 5 * time.Minute
)

// mineUpdater runs mine.update on each device when it is added, and then at intervals.
// As in Salt, those runs are in no history.
type mineUpdater struct {
	*minion
	interval time.Duration // zero for never
	slots    parallel.Slots

	mu     sync.Mutex
	timers map[string]*time.Timer // of each device's next update
}

// add updates a device's mine now, and from then on until ctx ends.
func (m *mineUpdater) add(ctx context.Context, id string) {
	if m.intervalOf(ctx, id) > 0 {
		m.schedule(ctx, id, 0)
	}
}

// schedule sets the time of a device's next update. Only its first has no delay.
func (m *mineUpdater) schedule(ctx context.Context, id string, delay time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if timer := m.timers[id]; timer != nil {
		timer.Stop()
	}
	m.timers[id] = time.AfterFunc(delay, func() {
		if ctx.Err() != nil || m.slots.Acquire(ctx) != nil {
			return
		}
		defer m.slots.Release()
		next := m.update(ctx, id)
		if delay == 0 { // devices that start together must not stay in step
			next = 1 + rand.N(next)
		}
		m.schedule(ctx, id, next)
	})
}

// drain waits for the updates under way, once their context has ended. It keeps every slot, so that no other starts.
func (m *mineUpdater) drain() {
	for range maxMineUpdates {
		m.slots <- struct{}{}
	}
}

// update returns how long it is until the next one.
func (m *mineUpdater) update(ctx context.Context, id string) time.Duration {
	interval := m.intervalOf(ctx, id)
	if interval == 0 { // since a reload
		return mineRetry
	}
	if !slices.Contains(m.client.IDs(), id) || !m.mayHaveFunctions(id) {
		return interval
	}
	err := m.Service.Runtime().Device(id).Run(ctx, proxy.Request{Function: "mine.update", User: "mine_interval", ShowSecrets: m.ShowSecrets}).Err
	if err == nil || ctx.Err() != nil {
		return interval
	}
	if m.ShowSecrets { // and so the error is not masked
		err = errUnshown
	}
	m.Service.Report(id, fmt.Errorf("the mine is not updated: %w", err))
	return min(interval, mineRetry)
}

// intervalOf heeds a device's own settings. If those are wrong, each of its jobs says so.
func (m *mineUpdater) intervalOf(ctx context.Context, id string) time.Duration {
	shared := m.Service.Runtime().Snapshot()
	if own, err := shared.ForDevice(ctx, id, func(string) {}); err == nil && own != shared {
		if settings, err := own.Config().Minion(); err == nil {
			return settings.Startup.MineInterval
		}
	}
	return m.interval
}

var errUnshown = errors.New("call mine.update to see why")

// mayHaveFunctions spares the devices that have nothing for the mine.
func (m *mineUpdater) mayHaveFunctions(id string) bool {
	const key = "mine_functions"
	pillar := m.client.Cached(id).Pillar()
	handedDown, _ := pillar.Get("master").(*value.Dict)
	cfg := m.Service.Runtime().Snapshot().Config()
	own, _ := cfg.OwnKeys(id)
	return pillar == nil || slices.ContainsFunc([]*value.Dict{own, cfg.Opts, pillar, handedDown},
		func(source *value.Dict) bool { return value.Truth(source.Get(key)) })
}
