package schedule

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/statedir"
)

const clocksKind, clocksVersion = "schedule", 1

// clock is what a device's next owner must know of a slot. Its times are in UTC.
type clock struct {
	Timing string    `json:"timing"`
	Origin time.Time `json:"origin"`
	// Last is the time up to which nothing is due: that of the last firing, if there was one.
	Last time.Time `json:"last"`
	// AtStart is set until the run of run_on_start has begun.
	AtStart bool `json:"at_start,omitempty"`
	// Off is set while the entry is disabled or gone, and so misses nothing.
	Off bool `json:"off,omitempty"`
}

// clocksRecord is the stored form of a device's clocks.
type clocksRecord struct {
	FleetStart uint64           `json:"fleet_start"`
	Clocks     map[string]clock `json:"clocks"` // by entry
}

// clocks keeps one device's clocks in its cluster, under one lease. It is safe for concurrent use.
type clocks struct {
	ownership daemon.Ownership
	record    statedir.Record[clocksRecord]

	mu     sync.Mutex
	stored map[string]clock
}

// readClocks ignores what dates from before the fleet's latest start.
func readClocks(ownership daemon.Ownership, id string) (*clocks, error) {
	c := &clocks{ownership: ownership, record: statedir.On[clocksRecord](ownership, clocksKind, id, clocksVersion)}
	found, _, err := c.record.Read()
	if err != nil {
		return nil, err
	}
	if found.FleetStart >= ownership.FleetStart {
		c.stored = found.Clocks
	}
	return c, nil
}

// of returns an entry's stored clock. There is none outside a cluster, where c is nil.
func (c *clocks) of(name string) (_ clock, found bool) {
	if c == nil {
		return clock{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	stored, found := c.stored[name]
	return stored, found
}

// change stores what edit makes of the clocks, if that is anything new.
func (c *clocks) change(edit func(map[string]clock)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	edited := map[string]clock{}
	maps.Copy(edited, c.stored)
	if edit(edited); maps.Equal(edited, c.stored) {
		return nil
	}
	if err := c.record.Write(clocksRecord{FleetStart: c.ownership.FleetStart, Clocks: edited}); err != nil {
		return fmt.Errorf("the schedule's clocks could not be stored: %w", err)
	}
	c.stored = edited
	return nil
}

// fire records a firing. Without an error, every later owner will know of it.
func (c *clocks) fire(ctx context.Context, name string, fired clock) error {
	err := c.change(func(all map[string]clock) {
		if !all[name].Last.After(fired.Last) { // runs that overlap may start in any order
			all[name] = fired
		}
	})
	if err != nil {
		return err
	}
	return c.ownership.Await(ctx)
}

func (sl *slot) clock() clock {
	return clock{Timing: sl.timing, Origin: sl.origin.UTC(), Last: sl.last.UTC(), AtStart: sl.atStart}
}

// resume makes a new slot go on from a former owner's clock, as from a given
// moment. It returns the time of the first run that is too old to make up for, if any.
func (sl *slot) resume(c clock, since time.Time) (missed time.Time) {
	sameTiming := c.Timing == sl.timing
	if sameTiming {
		sl.origin = c.Origin.Local()
	}
	switch {
	case c.AtStart && !c.Off && sl.entry.runOnStart:
		sl.due, sl.atStart = since, true
		return missed
	case c.Off || !sameTiming:
		sl.advance(since)
		return missed
	}
	last := c.Last.Local()
	oldest := since.Add(-maxLateness - time.Duration(sl.entry.splay.end)*time.Second)
	if next := sl.entry.timing.next(sl.origin, last); !next.IsZero() && !next.After(oldest) {
		missed, last = next, oldest
	}
	if sl.advance(last); !sl.due.IsZero() && sl.due.Before(since) {
		sl.due = since
	}
	return missed
}
