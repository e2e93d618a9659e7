package state

import (
	"context"
	"slices"

	"goproxy/value"
)

// A gap is a step that a run with [RunOptions.Planning] leaves pending, and that
// a real run would carry out. No step whose course turns on a gap may take effect.

func (r *runner) isGap(s *step) bool {
	final := r.progress[s.index].final
	return r.options.Planning && final != nil && final.Outcome == Pending && !s.isDryRun()
}

// gapBehind returns the gap that a finished step is, or waits for however indirectly, or nil.
func (r *runner) gapBehind(s *step) *step {
	if waitsFor := r.progress[s.index].waitsFor; waitsFor != nil || !r.isGap(s) {
		return waitsFor
	}
	return s
}

func gapAmong(needs []need) *step {
	for _, n := range needs {
		if n.gap != nil && !n.byTestRun {
			return n.gap
		}
	}
	return nil
}

func dependsOn(gap *step) string { return "it depends on " + gap.id + ", which cannot be planned" }

// performAfterGap leaves a step pending, unless it has nothing to do.
func (r *runner) performAfterGap(ctx context.Context, s *step, needs []need, decision decision, gap *step) *report {
	watchesGap := func(n need) bool { return (n.kind == watch || n.kind == watchAny) && n.seen.has(sawPending) }
	switch {
	case decision == blocked, decision == unneeded, decision == undecided:
		return r.passOver(s, decision, needs)
	case decision == proceed && !slices.ContainsFunc(needs, watchesGap):
		// A failure may be only for want of the gap.
		if testRun := r.performer.perform(ctx, s, runReason{testRun: true}); testRun.Outcome == Succeeded || testRun.cancelled {
			return testRun
		}
	}
	return verdict(Pending, dependsOn(gap))
}

// closeGaps corrects, after a run, the results of the steps that came before a gap and counted on it.
func (r *runner) closeGaps(steps []*step) {
	for _, s := range steps {
		if gap := r.gapIn(s.targets(prereq)); gap != nil && r.succeeded(s) && r.progress[s.index].final.changed() {
			r.correct(s, Failed, "it prepares for "+gap.id+", which cannot be planned; "+
				"apply the two without a roll-out, or leave them out with exclude=")
		}
		if gap := r.gapIn(s.targets(listen)); gap != nil {
			r.missHandler(s, gap)
		}
		if c := s.clause(listenIn()); c != nil && r.isGap(s) {
			for _, t := range c.targets {
				for _, listener := range r.index.exact(t.selector) {
					r.missHandler(listener, r.gapBehind(s))
				}
			}
		}
	}
}

// gapIn returns the gap for which one of some targets is pending, or nil.
func (r *runner) gapIn(targets []target) *step {
	for _, t := range targets {
		g := r.group(groupKey{selector: t.selector})
		if r.unfinished(g); g.seen.has(sawPending) && g.gap != nil {
			return g.gap
		}
	}
	return nil
}

// missHandler marks a listener whose handler a gap might have called for.
func (r *runner) missHandler(listener, gap *step) {
	if r.succeeded(listener) && !r.progress[listener.index].final.changed() && r.performer.canWatch(listener.module) {
		r.correct(listener, Pending, dependsOn(gap))
	}
}

func (r *runner) succeeded(s *step) bool {
	final := r.progress[s.index].final
	return final != nil && final.Outcome == Succeeded
}

func (r *runner) correct(s *step, outcome Outcome, comment string) {
	result, _ := r.results.Get(s.tag()).(*value.Dict)
	result.Update(value.NewDict("result", outcome.value(), "comment", comment))
	r.publish(s.tag(), outcome, result)
}
