package state

import (
	"context"
	"slices"
	"strings"

	"goproxy/value"
)

// performer carries out steps. The runner decides which, and when.
type performer interface {
	// canWatch reports whether a module has a mod_watch.
	canWatch(module string) bool
	perform(ctx context.Context, s *step, why runReason) *report
}

// runReason is why a step is performed.
type runReason struct {
	testRun    bool     // only to learn whether it would change anything
	handler    bool     // as the second call of a watch, whose guards have passed
	watched    []string // the watched states that changed
	mayDefer   bool     // see [Call.MayDefer]
	diffUnused bool     // see [Call.DiffUnused]
}

// progress is how far one step has got.
type progress struct {
	final, testRun  *report
	running, trying bool  // it is waiting for its requisites, in earnest or as a test run
	waitsFor        *step // the gap on which its course turns, if there is one
	diffUnused      bool
}

// runner is one run of a program.
type runner struct {
	program   *Program
	performer performer
	options   RunOptions
	index     *index
	groups    map[groupKey]*group
	progress  []progress // by step.index

	finished   []*step
	results    *value.Dict
	nextNumber int
	failed     bool
	halted     bool // by failhard

	provisional       []provisional
	provisionalGroups []*group
}

// newRunner returns a runner whose requisites can find the given steps.
func newRunner(p *Program, steps []*step, performer performer) *runner {
	return &runner{
		program:   p,
		performer: performer,
		index:     newIndex(steps),
		groups:    map[groupKey]*group{},
		progress:  make([]progress, len(p.steps)),
		results:   &value.Dict{},
	}
}

func (r *runner) runAll(ctx context.Context, steps []*step) {
	for _, s := range steps {
		if !r.halted && r.progress[s.index].final == nil {
			r.run(ctx, s)
		}
	}
}

// run takes a step to its final result, after its requisites. It leaves alone
// a step that must wait for the state whose prereq is being tried.
func (r *runner) run(ctx context.Context, s *step) {
	needs, missing := r.needsOf(s, false)
	if missing != "" {
		r.finish(ctx, s, verdict(Failed, missing))
		return
	}
	if r.isHeldBack(needs) {
		return
	}
	own := &r.progress[s.index]
	own.running = true
	r.await(ctx, s, needs)
	own.running = false
	defers := r.defers(s, needs)
	if !defers {
		r.catchUp(ctx, needs)
	}
	if r.halted || own.final != nil {
		return
	}
	if ctx.Err() != nil {
		r.finish(ctx, s, cancelled(ctx))
		return
	}
	decision := r.decide(needs)
	perform := func() {
		var final *report
		if decision == react {
			final = r.performWatching(ctx, s, needs)
		} else {
			final = r.performer.perform(ctx, s, runReason{mayDefer: defers, diffUnused: own.diffUnused})
		}
		final.rescued = rescues(needs)
		r.finish(ctx, s, final)
	}
	switch own.waitsFor = gapAmong(needs); {
	case own.waitsFor != nil:
		r.finish(ctx, s, r.performAfterGap(ctx, s, needs, decision, own.waitsFor))
	case decision != proceed && decision != react:
		r.finish(ctx, s, r.passOver(s, decision, needs))
	case r.options.Transaction != nil && rescues(needs):
		r.options.Transaction.Admit(perform)
	default:
		perform()
	}
}

// try finds out, by a dry run, whether the target of a prereq would change
// anything. Its own requisites run in earnest first.
func (r *runner) try(ctx context.Context, s *step) {
	own := &r.progress[s.index]
	needs, missing := r.needsOf(s, true)
	if missing != "" {
		own.testRun = verdict(Failed, missing)
		r.takeNumber()
		return
	}
	// Salt lets only the requisites that had already run stop a test run.
	r.sync(ctx)
	early := r.decide(needs)
	if early != undecided && early != proceed && early != react {
		r.finish(ctx, s, r.passOver(s, early, needs))
		if early == blocked || early == unneeded {
			own.testRun = own.final
		}
		return
	}
	own.trying = true
	r.await(ctx, s, needs)
	own.trying = false
	r.sync(ctx)
	if r.halted || own.final != nil {
		return
	}
	own.testRun = r.performer.perform(ctx, s, runReason{testRun: true})
	if early == undecided && r.decide(needs) == react && !own.testRun.changed() {
		own.testRun.Outcome = Pending
	}
}

// await runs or tries, depth first, whatever a step still needs.
func (r *runner) await(ctx context.Context, s *step, needs []need) {
	for _, n := range needs {
		for _, other := range r.unfinished(n.group) {
			switch theirs := &r.progress[other.index]; {
			case theirs.final != nil, n.byTestRun && theirs.testRun != nil:
			case n.byTestRun && !theirs.trying:
				r.try(ctx, other)
			case !n.byTestRun && !theirs.running:
				r.run(ctx, other)
			case n.byTestRun, len(other.targets(prerequired)) == 0:
				r.finish(ctx, s, circular())
			}
			if r.halted || r.progress[s.index].final != nil {
				return
			}
		}
	}
}

// isHeldBack reports whether a state that must run before this one, because of
// a prereq, is still making up its mind.
func (r *runner) isHeldBack(needs []need) bool {
	isRunning := func(s *step) bool { return r.progress[s.index].running }
	return slices.ContainsFunc(needs, func(n need) bool {
		return n.kind == prerequired && slices.ContainsFunc(r.unfinished(n.group), isRunning)
	})
}

// performWatching performs a step whose watch fired, and then its module's
// handler if the step itself changed nothing.
func (r *runner) performWatching(ctx context.Context, s *step, needs []need) *report {
	first := r.performer.perform(ctx, s, runReason{})
	if first.changed() || first.skipWatch {
		return first
	}
	why := runReason{handler: true}
	for _, n := range needs {
		if n.kind == watch {
			for range 1 + n.echoes {
				why.watched = append(why.watched, n.changed...)
			}
		}
	}
	second := r.performer.perform(ctx, s.handler(), why)
	second.earlierCalls += 1 + first.earlierCalls
	return second
}

// handler returns the step that calls mod_watch for s.
func (s *step) handler() *step {
	handler := *s
	handler.settings = settings{args: s.args.Copy()}
	handler.args.Set("sfun", s.function)
	handler.function = "mod_watch"
	return &handler
}

// passOver returns the report of a step that its requisites keep from running.
func (r *runner) passOver(s *step, why decision, needs []need) *report {
	switch why {
	case blocked:
		if testRun := r.progress[s.index].testRun; testRun != nil {
			return &report{Result: Result{Outcome: testRun.Outcome, Comment: testRun.Comment, Extra: testRun.Extra}, skipWatch: testRun.skipWatch}
		}
		rep := verdict(Failed, "One or more requisite failed: "+strings.Join(failures(needs), ", "))
		rep.NotMade = !hasFault(needs)
		return rep
	case unneeded:
		return verdict(Succeeded, "No changes detected")
	case nothingFailed:
		return skipped("State was not run because onfail req did not change")
	case nothingChanged:
		return skipped("State was not run because none of the onchanges reqs changed")
	default:
		// Its requisites cannot all come before it. Salt gives the next state the same number.
		stuck := circular()
		stuck.sharesNumber = true
		return stuck
	}
}

// finish records a step's result.
func (r *runner) finish(ctx context.Context, s *step, final *report) {
	r.progress[s.index].final = final
	r.finished = append(r.finished, s)
	r.record(ctx, s, final)
}

func (r *runner) record(ctx context.Context, s *step, final *report) {
	r.nextNumber += final.earlierCalls
	r.results.Set(s.tag(), final.view(s, r.nextNumber))
	if final.Update != nil {
		r.provisional = append(r.provisional, provisional{s, final, r.nextNumber})
	}
	if !final.sharesNumber {
		r.takeNumber()
	}
	if r.noteFailure(s, final); final.Outcome == Failed && r.options.Transaction != nil {
		r.options.Transaction.Drop(ctx, s.id)
		r.refresh()
	}
	r.announce(ctx, s)
}

func (r *runner) noteFailure(s *step, final *report) {
	failHard := r.options.FailHard
	if own, ok := s.args.Lookup("failhard"); ok {
		failHard = value.Truth(own)
	}
	if final.Outcome == Failed {
		r.failed = true
		r.halted = r.halted || failHard && !final.cancelled && !final.NotMade && !r.options.DryRun
	}
}

func (r *runner) publish(tag string, outcome Outcome, result *value.Dict) {
	r.results.Set(tag, result)
	r.failed = r.failed || outcome == Failed
}

func (r *runner) announce(ctx context.Context, s *step) {
	name := s.args.Get("fire_event")
	if r.options.Announce == nil || !value.Truth(name) {
		return
	}
	if name == true {
		name = s.name
	}
	r.commit(ctx) // an event cannot be taken back
	result, _ := r.results.Get(s.tag()).(*value.Dict)
	r.options.Announce(value.Str(name), result)
}

func (r *runner) takeNumber() int {
	r.nextNumber++
	return r.nextNumber - 1
}
