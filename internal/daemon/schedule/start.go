package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"goproxy/internal/job"
	"goproxy/proxy"
)

const (
	// submitRetry is how soon a job that was not taken is submitted again.
	submitRetry = 30 * time.Second
	// maxLateness is how long after its time a punctual entry may still start, and
	// any entry under a new owner.
	maxLateness = 5 * time.Minute
)

// slot is where one entry stands on one device.
type slot struct {
	entry   *entry    // nil while there is none that may run
	timing  string    // of its latest entry
	origin  time.Time // of its intervals
	last    time.Time // up to which it has been seen to
	due     time.Time // zero for never
	atStart bool      // it is due by run_on_start
	retryAt time.Time
	running int
}

// advance makes the slot due at its first time after a given one.
func (p *slot) advance(after time.Time) {
	p.last, p.atStart, p.retryAt = after, false, time.Time{}
	if p.due = p.entry.timing.next(p.origin, after); !p.due.IsZero() {
		p.due = p.due.Add(p.entry.splay.draw())
	}
}

// wait returns how long after a given moment the slot is to start, or else [poll].
func (p *slot) wait(from time.Time) time.Duration {
	if p.due.IsZero() {
		return poll
	}
	return max(p.due.Sub(from), p.retryAt.Sub(from))
}

// flight is one job for an entry.
type flight struct {
	entry *entry
	ids   []string
	slots map[string]*slot // by device
	job   *job.Job
}

// land counts out the runs that have ended, and reports whether all have.
func (f flight) land() bool {
	for {
		select {
		case run, more := <-f.job.Results:
			if !more {
				return true
			}
			f.slots[run.Device].running--
		default:
			return false
		}
	}
}

// startDue starts what was due at a given moment, with one job for equal entries.
func (s *scheduler) startDue(ctx context.Context, ids []string, at time.Time) {
	s.flights = slices.DeleteFunc(s.flights, flight.land)
	due := map[string]flight{}
	for _, id := range ids {
		for _, place := range s.devices[id].slots {
			if place.wait(at) > 0 {
				continue
			}
			why := place.obstacle()
			if err := s.SaltProxy(id); err != nil {
				why = err.Error()
			}
			if why != "" {
				s.reportLeftOut(id, place.entry, place.due, why)
				place.advance(now())
				continue
			}
			f, ok := due[place.entry.work]
			if !ok {
				f = flight{entry: place.entry, slots: map[string]*slot{}}
			}
			f.ids, f.slots[id] = append(f.ids, id), place
			due[place.entry.work] = f
		}
	}
	for _, work := range slices.Sorted(maps.Keys(due)) {
		s.submit(ctx, due[work])
	}
}

func (s *scheduler) reportLeftOut(id string, e *entry, due time.Time, why string) {
	s.Report(id, fmt.Errorf("schedule '%s': the run of %s is left out, since %s", e.name, due.Format(time.DateTime), why))
}

// obstacle says why a slot that is due must not start, if it must not.
func (p *slot) obstacle() string {
	switch {
	case p.running >= p.entry.maxRunning:
		return "an earlier one has not ended"
	case p.entry.timing.punctual && now().Sub(p.due) > maxLateness:
		return "its time is long past"
	}
	return ""
}

func (s *scheduler) submit(ctx context.Context, f flight) {
	began := now()
	spec := job.Spec{
		Here: true, Target: job.Target{IDs: f.ids}, Function: f.entry.function, Args: f.entry.args,
		Returners: f.entry.returners, User: proxy.ScheduleUser + f.entry.name,
	}
	if f.entry.returned {
		s.follow(&spec, f.entry.cached)
	}
	if s.custody != nil {
		spec.Starting = s.recordFirings(f, began)
	}
	var err error
	if f.job, err = s.Submit(ctx, spec); err != nil { // and so nothing has run
		if ctx.Err() == nil && !errors.Is(err, job.ErrStopping) {
			s.Report("", fmt.Errorf("schedule '%s' could not start, and will be tried again: %w", f.entry.name, err))
		}
		for _, place := range f.slots {
			place.retryAt = now().Add(submitRetry)
		}
		return
	}
	s.flights = append(s.flights, f)
	for _, place := range f.slots {
		place.running++
		if began.Before(place.due) { // the clock has just been set back
			began = place.due
		}
		place.advance(began)
	}
}

// untilDue returns how long it is until anything is due on some devices, or else [poll].
func (s *scheduler) untilDue(ids []string) time.Duration {
	wait, from := poll, now()
	for _, id := range ids {
		for _, place := range s.devices[id].slots {
			wait = min(wait, place.wait(from))
		}
	}
	return wait
}
