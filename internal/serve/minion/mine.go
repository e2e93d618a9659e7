package minion

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"goproxy/proxy"
	"goproxy/value"
)

const (
	// maxMining is how many devices update the mine at once.
	maxMining = 8
	// mineRetry is how soon an update that has failed is made again, unless the interval is shorter.
	mineRetry = 5 * time.Minute
)

// miner runs mine.update on each device when it is added, and then at intervals.
// As in Salt, those runs are in no history.
type miner struct {
	*minion
	interval time.Duration // zero for never
	nudges   nudges

	mu  sync.Mutex
	due map[string]time.Time
}

func newMiner(m *minion, interval time.Duration) *miner {
	return &miner{minion: m, interval: interval, nudges: make(nudges, 1), due: map[string]time.Time{}}
}

func (m *miner) add(id string) {
	if m.interval > 0 {
		m.plan(id, time.Time{})
	}
}

// plan sets when a device is next due. The zero time is for its first update.
func (m *miner) plan(id string, due time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.due[id] = due
	m.nudges.send()
}

// next returns the device that is due first, if there is any.
func (m *miner) next() (first string, due time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, at := range m.due {
		if first == "" || at.Before(due) {
			first, due = id, at
		}
	}
	return first, due
}

// take leaves a device out of the plan while its update is under way.
func (m *miner) take(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.due, id)
}

func (m *miner) run(ctx context.Context) {
	var updates sync.WaitGroup
	defer updates.Wait()
	turns := make(chan struct{}, maxMining)
	for {
		var fallsDue <-chan time.Time
		id, due := m.next()
		if id != "" {
			fallsDue = time.After(time.Until(due))
		}
		select {
		case <-ctx.Done():
			return
		case <-m.nudges:
		case <-fallsDue:
			m.take(id)
			turns <- struct{}{} // the updates end with ctx
			updates.Go(func() {
				defer func() { <-turns }()
				wait := m.update(ctx, id)
				if due.IsZero() { // devices that start together are not to stay in step
					wait = 1 + rand.N(wait)
				}
				m.plan(id, time.Now().Add(wait))
			})
		}
	}
}

// update returns how long it is until the next one.
func (m *miner) update(ctx context.Context, id string) time.Duration {
	if !slices.Contains(m.client.IDs(), id) || !m.mayHaveFunctions(id) {
		return m.interval
	}
	err := m.Service.Runtime().Device(id).Run(ctx, proxy.Request{Function: "mine.update", User: "mine_interval", ShowSecrets: m.ShowSecrets}).Err
	if err == nil || ctx.Err() != nil {
		return m.interval
	}
	if m.ShowSecrets { // and so the error is not masked
		err = errUnshown
	}
	m.Service.Report(id, fmt.Errorf("the mine is not updated: %w", err))
	return min(m.interval, mineRetry)
}

var errUnshown = errors.New("call mine.update to see why")

// mayHaveFunctions spares the devices that have nothing for the mine.
func (m *miner) mayHaveFunctions(id string) bool {
	const key = "mine_functions"
	pillar := m.client.Cached(id).Pillar()
	handedDown, _ := pillar.Get("master").(*value.Dict)
	return pillar == nil || slices.ContainsFunc([]*value.Dict{m.Service.Runtime().Snapshot().Config().Opts, pillar, handedDown},
		func(source *value.Dict) bool { return value.Truth(source.Get(key)) })
}
