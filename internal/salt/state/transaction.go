package state

import (
	"context"
	"slices"
)

// Transaction gathers the config that a run's states load. A state whose config waits in it
// has a provisional result; see [Result.Update].
type Transaction interface {
	// Defers reports whether a state function can use [Call.MayDefer].
	Defers(function string) bool
	// Sync finds out what the gathered loads would change, and Commit makes that change.
	Sync(ctx context.Context)
	Commit(ctx context.Context)
	// Drop gives up what has been gathered and refuses later loads, since a state has failed.
	Drop(ctx context.Context, stateID string)
	// Admit lets run load config although a state has failed.
	Admit(run func())
	// Err returns why the transaction was last dropped, or nil.
	Err() error
}

// provisional is a step whose result may still change.
type provisional struct {
	step   *step
	report *report
	number int
}

// defers reports whether a step can run without knowing what came of the loads before it.
func (r *runner) defers(s *step, needs []need) bool {
	heeds := func(n need) bool { return n.kind != require }
	return r.options.Transaction != nil && r.options.Transaction.Defers(s.fullName()) &&
		!s.args.Has("retry") && !slices.ContainsFunc(needs, heeds)
}

// catchUp makes the results that a step depends on as sure as it needs them to be.
func (r *runner) catchUp(ctx context.Context, needs []need) {
	if len(r.provisional) == 0 {
		return
	}
	r.sync(ctx)
	// An estimate may show a change where the device only spells a line otherwise, so onchanges cannot go by it.
	if slices.ContainsFunc(needs, func(n need) bool {
		r.unfinished(n.group)
		return n.kind.heedsChanges() && n.seen.has(sawEstimate)
	}) {
		r.commit(ctx)
	}
}

func (k kind) heedsChanges() bool {
	return k == watch || k == watchAny || k == onchanges || k == onchangesAny
}

// rescues reports whether a step runs because of a failure: by onfail, or by the changes of such a step.
func rescues(needs []need) bool {
	return slices.ContainsFunc(needs, func(n need) bool {
		return n.kind == onfail || n.kind == onfailAny || n.kind == onfailAll || n.kind.heedsChanges() && n.seen.has(sawRescue)
	})
}

func hasFault(needs []need) bool {
	return slices.ContainsFunc(needs, func(n need) bool { return n.seen.has(sawFault) })
}

func (r *runner) sync(ctx context.Context) {
	if len(r.provisional) > 0 {
		r.options.Transaction.Sync(ctx)
		r.refresh()
	}
}

func (r *runner) commit(ctx context.Context) {
	if r.options.Transaction != nil {
		r.options.Transaction.Commit(ctx)
		r.refresh()
	}
}

// refresh brings the provisional results up to date, and with them what the requisites see.
func (r *runner) refresh() {
	r.forgetProvisional()
	r.provisional = slices.DeleteFunc(r.provisional, func(p provisional) bool {
		if p.report.Result = p.report.Update(); p.report.NotMade && p.step.function != "mod_watch" {
			// It may have run before a state that it requires was known to have failed.
			if needs, _ := r.needsOf(p.step, false); r.decide(needs) == blocked && hasFault(needs) {
				*p.report = *r.passOver(p.step, blocked, needs)
			}
		}
		r.results.Set(p.step.tag(), p.report.view(p.step, p.number))
		r.noteFailure(p.step, p.report)
		return p.report.Update == nil
	})
}

// forgetProvisional has the groups that have seen a provisional result sum up their steps again.
func (r *runner) forgetProvisional() {
	for _, g := range r.provisionalGroups {
		*g = group{groupKey: g.groupKey, steps: g.steps}
	}
	r.provisionalGroups = nil
}

// conclude commits, and then runs the states that onfail, or onchanges on such a state, passed over before the commit failed.
func (r *runner) conclude(ctx context.Context) {
	if r.options.BeforeCommit != nil {
		r.options.BeforeCommit()
	}
	for again := r.options.Transaction != nil; again; {
		if !r.options.Nested {
			r.commit(ctx)
		}
		r.sync(ctx) // what is not committed yet must have its result all the same
		again = false
		for _, s := range r.finished {
			if own := &r.progress[s.index]; own.final != nil && own.final.skipped && !own.final.cancelled && r.failed && !r.halted {
				if needs, _ := r.needsOf(s, false); r.decide(needs) == proceed && rescues(needs) {
					own.final, again, r.groups = nil, true, map[groupKey]*group{}
					r.run(ctx, s)
				}
			}
		}
	}
}

// notMadeDuring returns the report of a step whose guards or slots have read the device, if the commit
// that came before that has failed. Their answer is then void, and the failure is not the step's own.
func (e *executor) notMadeDuring(evaluate func()) *report {
	if e.transaction == nil {
		evaluate()
		return nil
	}
	before := e.transaction.Err()
	evaluate()
	if err := e.transaction.Err(); err != before { //nolint:errorlint // each failure is a new error
		return &report{Result: Result{Comment: err.Error(), NotMade: true}, skipWatch: true}
	}
	return nil
}
