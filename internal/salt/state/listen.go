package state

import (
	"context"

	"goproxy/value"
)

// listeners works out, after a run, whose handlers its changes call for.
type listeners struct {
	*runner
	due     []*step
	fired   map[selector]bool
	isDue   map[*step]bool
	changed map[selector]bool // remembers hasChanged
	unknown []selector
}

// runListeners calls mod_watch once for each state that listens to one that
// changed. As in Salt, it does so even after failhard ended the run.
func (r *runner) runListeners(ctx context.Context, steps []*step) {
	l := listeners{runner: r, fired: map[selector]bool{}, isDue: map[*step]bool{}, changed: map[selector]bool{}}
	for _, s := range steps {
		self := target{selector: selector{s.module, s.id}}
		for _, t := range s.targets(listen) {
			l.connect(self, t)
		}
		if c := s.clause(listenIn()); c != nil {
			for _, t := range c.targets {
				l.connect(t, self)
			}
		}
	}
	r.halted = false
	defer r.conclude(ctx)
	for _, s := range l.due {
		if handler := s.handler(); !r.halted {
			handler.id = "listener_" + s.id
			r.record(ctx, handler, r.performer.perform(ctx, handler, runReason{}))
		}
	}
	for _, s := range l.unknown {
		l.reportUnknown(s)
	}
}

func (l *listeners) connect(listener, speaker target) {
	if !l.hasChanged(speaker) || l.fired[listener.selector] {
		return
	}
	l.fired[listener.selector] = true
	for _, s := range l.find(listener) {
		if !l.isDue[s] {
			l.isDue[s] = true
			l.due = append(l.due, s)
		}
	}
}

func (l *listeners) hasChanged(t target) bool {
	changed, known := l.changed[t.selector]
	if !known {
		for _, s := range l.find(t) {
			final := l.progress[s.index].final
			changed = changed || final != nil && final.changed()
		}
		l.changed[t.selector] = changed
	}
	return changed
}

// find notes a target that matches nothing. listen takes no globs, no SLS and
// no "id:", and Salt passes over a bare ID that it cannot find.
func (l *listeners) find(t target) (steps []*step) {
	if t.bare || t.module != anyModule {
		steps = l.index.exact(t.selector)
	}
	if len(steps) == 0 && !t.bare {
		l.unknown = append(l.unknown, t.selector)
	}
	return steps
}

func (l *listeners) reportUnknown(s selector) {
	tag := "Listen_Error_|-listen_" + s.name + "_|-listen_" + s.module + "_|-Listen_Error"
	if l.results.Has(tag) {
		return
	}
	l.publish(tag, Failed, value.NewDict(
		"comment", "Referenced state "+s.module+": "+s.name+" does not exist",
		"name", "listen_"+s.module+":"+s.name,
		"result", false,
		"changes", &value.Dict{},
		"__run_num__", l.takeNumber(),
	))
}
