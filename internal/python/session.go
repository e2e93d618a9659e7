package python

import (
	"context"
	"sync"
	"time"

	"goproxy/templates"
	"goproxy/value"
)

// Lane is the queue in which a session waits for its worker.
type Lane int

const (
	// Job is for a job's function. It has its device's lock first, or calls [Session.Lend] while it waits for that.
	Job Lane = iota
	// Brief is for grains, pillar and returners, which jobs wait for.
	Brief
)

// lendAfter is how long a session waits for something else before another may start a worker in its place.
const lendAfter = time.Second

// Session is one device's one phase of one job. It belongs to one goroutine. The methods
// that end or pause it also take a nil session.
type Session struct {
	pool    *Pool
	ctx     context.Context //nolint:containedctx // templates ask for names and attributes without one
	slots   chan struct{}   // nil if it needs none
	hasSlot bool
	worker  *worker // nil until Python is needed, and after its end
	loaded  map[*Module]verdict
}

// verdict is what a module's __virtual__ has said.
type verdict struct {
	names  []string
	reason string
	err    error // asking again would hang again
}

type briefKey struct{}

// Begin returns a session, which the caller must end, and the context for what runs within it. It starts nothing.
func (p *Pool) Begin(ctx context.Context, lane Lane) (context.Context, *Session) {
	s := &Session{pool: p, ctx: ctx, slots: p.jobs}
	switch {
	case ctx.Value(briefKey{}) != nil:
		s.slots = nil // the outer session may hold the very slot that this one would wait for
	case lane == Brief:
		s.slots, ctx = p.brief, context.WithValue(ctx, briefKey{}, true)
	}
	return ctx, s
}

// Context returns the context that the session began with.
func (s *Session) Context() context.Context { return s.ctx }

// End ends the worker, unless a call is under way. If the session is used again, it gets a new one.
func (s *Session) End() {
	if s == nil {
		return
	}
	if s.worker != nil {
		if len(s.worker.calls) > 0 {
			return
		}
		s.worker.end(errGone)
		s.worker = nil
	}
	s.release()
}

// Lend gives up the session's slot if the wait that follows is long, since whoever is waited for may need it.
// The worker stays. resume must be called after the wait.
func (s *Session) Lend() (resume func()) {
	if s == nil || !s.hasSlot {
		return func() {}
	}
	release := sync.OnceFunc(s.release)
	timer := time.AfterFunc(lendAfter, release)
	return func() {
		if !timer.Stop() {
			release() // which waits for the timer's own call
		}
	}
}

func (s *Session) release() {
	if s.hasSlot {
		s.hasSlot = false
		<-s.slots
	}
}

// ready returns a live worker.
func (s *Session) ready(ctx context.Context, host Host) (*worker, error) {
	if s.worker != nil && s.worker.ended == nil {
		return s.worker, nil
	}
	if s.slots != nil && !s.hasSlot {
		select {
		case s.slots <- struct{}{}:
			s.hasSlot = true
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	forked, err := s.pool.fork(ctx)
	if err != nil {
		return nil, err
	}
	s.worker = newWorker(s, forked, host)
	return s.worker, nil
}

// Run makes a call. If that ends the worker, the session's next call gets a new one.
func (s *Session) Run(ctx context.Context, host Host, r Request) (any, error) {
	at := templates.Position{File: r.Text.File()}
	if r.Function != nil {
		at = r.Function.At
	}
	w, err := s.ready(ctx, host)
	if err != nil {
		return nil, placed(err, at)
	}
	verb, body := "text", value.Tuple{at.File, r.Text.Text, r.Entry}
	if r.Function != nil {
		verb, body = "call", value.Tuple{r.Function.Module.number, r.Function.Name}
	} else {
		w.texts[at.File] = true
	}
	body = append(body, value.Tuple(r.Args.Positional), pairsOf(r.Args.Keywords), pairsOf(r.Globals))
	result, err := w.call(ctx, host, r.Variables, verb, body...)
	return result, placed(err, at)
}

// Load returns a module's names on the session's device. If it has none, reason may tell why.
func (s *Session) Load(ctx context.Context, host Host, m *Module) (names []string, reason string, _ error) {
	if !m.Varies {
		return m.Names, "", nil
	}
	if known, isKnown := s.loaded[m]; isKnown {
		return known.names, known.reason, known.err
	}
	if s.loaded == nil {
		s.loaded = map[*Module]verdict{}
	}
	s.loaded[m] = verdict{reason: "its __virtual__ has not returned yet"} // it may ask for itself
	var answer any
	w, err := s.ready(ctx, host)
	if err == nil {
		answer, err = w.call(ctx, host, nil, "load", m.number)
	}
	found := verdict{err: placed(err, templates.Position{File: m.Shown})}
	if parts, _ := answer.(value.Tuple); err == nil {
		found.names, found.reason = value.Strs(value.Members(parts[0])), s.pool.unhide(value.Str(parts[1]))
	}
	s.loaded[m] = found
	return s.Load(ctx, host, m)
}

// HasRetcode reports whether a function has set __context__['retcode'], by which Salt tells that a job has failed.
func (s *Session) HasRetcode(ctx context.Context, host Host) (bool, error) {
	if s.worker == nil {
		return false, nil
	}
	answer, err := s.worker.call(ctx, host, nil, "retcode")
	return answer == true, err
}

func pairsOf(d *value.Dict) value.Tuple {
	parts, _ := value.Parts(d)
	return parts
}
