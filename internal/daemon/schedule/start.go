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

// slot is the state of one entry on one device.
type slot struct {
	entry   *entry    // nil while there is none that may run
	timing  string    // of its latest entry
	origin  time.Time // of its intervals
	last    time.Time // up to which nothing is due
	due     time.Time // zero for never
	atStart bool      // it is due by run_on_start
	retryAt time.Time
	running int
}

// advance makes the slot due at its first time after a given one.
func (sl *slot) advance(after time.Time) {
	sl.last, sl.atStart, sl.retryAt = after, false, time.Time{}
	if sl.due = sl.entry.timing.next(sl.origin, after); !sl.due.IsZero() {
		sl.due = sl.due.Add(sl.entry.splay.draw())
	}
}

// wait returns how long after a given moment the slot is to start, or else [poll].
func (sl *slot) wait(from time.Time) time.Duration {
	if sl.due.IsZero() {
		return poll
	}
	return max(sl.due.Sub(from), sl.retryAt.Sub(from))
}

// activeRun is one job for an entry.
type activeRun struct {
	entry *entry
	ids   []string
	slots map[string]*slot // by device
	job   *job.Job
}

// reap removes the runs that have ended, and reports whether all have.
func (a activeRun) reap() bool {
	for {
		select {
		case run, more := <-a.job.Results:
			if !more {
				return true
			}
			a.slots[run.Device].running--
		default:
			return false
		}
	}
}

// startDue starts what was due at a given moment, with one job for equal entries.
func (s *scheduler) startDue(ctx context.Context, ids []string, at time.Time) {
	s.active = slices.DeleteFunc(s.active, activeRun.reap)
	due := map[string]activeRun{}
	for _, id := range ids {
		for _, sl := range s.devices[id].slots {
			if sl.wait(at) > 0 {
				continue
			}
			why := sl.whyNotStarting()
			if err := s.SaltProxy(id); err != nil {
				why = err.Error()
			}
			if why != "" {
				s.reportLeftOut(id, sl.entry, sl.due, why)
				sl.advance(now())
				continue
			}
			run, ok := due[sl.entry.work]
			if !ok {
				run = activeRun{entry: sl.entry, slots: map[string]*slot{}}
			}
			run.ids, run.slots[id] = append(run.ids, id), sl
			due[sl.entry.work] = run
		}
	}
	for _, work := range slices.Sorted(maps.Keys(due)) {
		s.submit(ctx, due[work])
	}
}

func (s *scheduler) reportLeftOut(id string, e *entry, due time.Time, why string) {
	s.Report(id, fmt.Errorf("schedule '%s': the run of %s is left out, since %s", e.name, due.Format(time.DateTime), why))
}

// whyNotStarting says why a slot that is due must not start, if it must not.
func (sl *slot) whyNotStarting() string {
	switch {
	case sl.running >= sl.entry.maxRunning:
		return "an earlier one has not ended"
	case sl.entry.timing.punctual && now().Sub(sl.due) > maxLateness:
		return "its time is long past"
	}
	return ""
}

func (s *scheduler) submit(ctx context.Context, run activeRun) {
	began := now()
	spec := job.Spec{
		Request: proxy.Request{Function: run.entry.function, Args: run.entry.args, Returners: run.entry.returners, User: proxy.ScheduleUser + run.entry.name},
		Here:    true, Target: job.Target{IDs: run.ids},
	}
	if run.entry.returned {
		s.returnToMaster(&spec, run.entry.cached)
	}
	if s.ownership != nil {
		spec.Starting = s.recordFirings(run, began)
	}
	var err error
	if run.job, err = s.Submit(ctx, spec); err != nil { // and so nothing has run
		if ctx.Err() == nil && !errors.Is(err, job.ErrStopping) {
			s.Report("", fmt.Errorf("schedule '%s' could not start, and will be tried again: %w", run.entry.name, err))
		}
		for _, sl := range run.slots {
			sl.retryAt = now().Add(submitRetry)
		}
		return
	}
	s.active = append(s.active, run)
	for _, sl := range run.slots {
		sl.running++
		if began.Before(sl.due) { // the clock has just been set back
			began = sl.due
		}
		sl.advance(began)
	}
}

// untilDue returns how long it is until anything is due on some devices, or else [poll].
func (s *scheduler) untilDue(ids []string) time.Duration {
	wait, from := poll, now()
	for _, id := range ids {
		for _, sl := range s.devices[id].slots {
			wait = min(wait, sl.wait(from))
		}
	}
	return wait
}
