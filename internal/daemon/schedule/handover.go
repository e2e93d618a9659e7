package schedule

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"goproxy/internal/daemon"
	"goproxy/internal/parallel"
)

// atOnce is how many devices' clocks are read or written together.
const atOnce = 32

// ownerFunc is [daemon.Cluster.Ownership].
type ownerFunc func(id string) (daemon.Ownership, bool)

// takeOver reads the clocks of the devices whose leases are new. It returns those
// of the managed devices that can have runs now, and whether others soon may.
func (s *scheduler) takeOver(ctx context.Context, managed []string, at time.Time) (ids []string, unsure bool) {
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	for _, id := range managed {
		ownership, ok := s.ownership(id)
		if !ok || ctx.Err() != nil {
			unsure = true
			continue
		}
		ids = append(ids, id)
		old := s.devices[id]
		if old != nil && old.ownership == ownership && (old.clocks != nil || at.Before(old.retryAt)) {
			continue
		}
		d := newTimetable(at)
		d.ownership, s.devices[id] = ownership, d
		reading.Go(func() error {
			var err error
			if d.clocks, err = readClocks(ownership, id); err != nil {
				if d.fault, d.retryAt = err.Error(), now().Add(submitRetry); old == nil || old.fault != d.fault {
					s.Report(id, fmt.Errorf("no scheduled job runs on this device, since it might repeat one: %w", err))
				}
			}
			return nil
		})
	}
	_ = reading.Wait()
	return slices.DeleteFunc(ids, func(id string) bool { return s.devices[id].clocks == nil }), unsure
}

// recordFirings returns a [job.Spec.Starting] that records a run's firing on
// each device as its run begins. So one that never begins is left to the next owner.
func (s *scheduler) recordFirings(run activeRun, at time.Time) func(context.Context, string) error {
	record := make(map[string]func(context.Context) error, len(run.slots))
	for id, sl := range run.slots {
		clocks, fired := s.devices[id].clocks, sl.clock()
		if fired.Last, fired.AtStart = at.UTC(), false; at.Before(sl.due) {
			fired.Last = sl.due.UTC()
		}
		record[id] = func(ctx context.Context) error { return clocks.fire(ctx, run.entry.name, fired) }
	}
	return func(ctx context.Context, id string) error { return record[id](ctx) }
}

// storeClocks records what has changed other than by a firing: entries that have
// come or gone, and runs that were left out or cancelled.
func (s *scheduler) storeClocks(ctx context.Context, ids []string) {
	parallel.Each(ids, atOnce, func(id string) {
		d := s.devices[id]
		// A run that was skipped because the device is on its way out is still due.
		if ownership, ok := s.ownership(id); !ok || ownership != d.ownership || !d.unreadSince.IsZero() || ctx.Err() != nil {
			return
		}
		if err := d.clocks.change(d.setClocks); err != nil && ctx.Err() == nil {
			s.Report(id, err)
		}
	})
}

func (d *timetable) setClocks(all map[string]clock) {
	for name, c := range all {
		// A new owner may be unable to read pillar at first, which is no reason to forgo a run.
		if sl := d.slots[name]; sl == nil && d.fault == "" || sl != nil && sl.entry == nil {
			c.Off = true
			all[name] = c
		}
	}
	for name, sl := range d.slots {
		if sl.entry != nil && sl.running == 0 {
			all[name] = sl.clock()
		}
	}
}
