package external

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/internal/parallel"
)

// Feed is one place that data is fetched from, as status and the metrics show it. It is safe for concurrent use.
type Feed struct {
	// Name holds no credential, and no other feed has it.
	Name string
	Polling

	turn parallel.Slots // full during a fetch

	mu     sync.Mutex
	status Status
	began  time.Time // the last fetch that ended
}

// Polling says how a feed is kept current. With the zero value, each job asks for itself.
type Polling struct {
	// Interval is the time between two fetches of a daemon.
	Interval time.Duration
	// AtStart has a command fetch before its first job too.
	AtStart bool
	// Update brings the source up to date, for the views that follow. It must end by itself, and is not called twice at once.
	Update func(context.Context) (revision string, err error)
}

// Status is how a feed has fared.
type Status struct {
	// Revision is that of the last success, if the source names any, and Fetched its time.
	Revision string
	Fetched  time.Time
	// Err is that of the last attempt, and Tried its time. Failures counts those in a row.
	Err      error
	Tried    time.Time
	Failures int
	// LastErr is that of the last attempt that failed, at LastErrAt.
	LastErr   error
	LastErrAt time.Time
}

// AddFeed returns a new feed. A name that is taken gets a number.
func (h *Host) AddFeed(name string, polling Polling) *Feed {
	f := &Feed{Name: name, Polling: polling, turn: make(parallel.Slots, 1)}
	for n := 2; slices.ContainsFunc(h.feeds, func(other *Feed) bool { return other.Name == f.Name }); n++ {
		f.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	h.feeds = append(h.feeds, f)
	return f
}

// Fetch calls Update, if there is one, and records how that went. Callers that come together share one call.
func (f *Feed) Fetch(ctx context.Context) error {
	asked := time.Now()
	if f.Update == nil {
		return nil
	}
	if err := f.turn.Acquire(ctx); err != nil {
		return err
	}
	defer f.turn.Release()
	if f.began.After(asked) {
		return f.Status().Err
	}
	began := time.Now()
	revision, err := f.update(ctx)
	if ctx.Err() != nil && err != nil { // one caller's end is no failure of the source
		return err
	}
	f.began = began
	f.Record(revision, err)
	return err
}

func (f *Feed) update(ctx context.Context) (_ string, err error) {
	defer func() { // no job is there to catch it, and a daemon must outlive what a server sends
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: internal error, please report it: %v", f.Name, cause)
		}
	}()
	return f.Update(ctx)
}

// Record notes the outcome of an attempt.
func (f *Feed) Record(revision string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &f.status
	if s.Err, s.Tried = err, time.Now(); err != nil {
		s.LastErr, s.LastErrAt, s.Failures = err, s.Tried, s.Failures+1
		return
	}
	s.Revision, s.Fetched, s.Failures = revision, s.Tried, 0
}

// Status returns how the feed has fared.
func (f *Feed) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}
