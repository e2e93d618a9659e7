package state

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"goproxy/internal/salt/render"
	"goproxy/internal/salt/top"
	"goproxy/value"
)

// Program is a compiled run. It never changes, and may be run many times.
type Program struct {
	steps      []*step // sorted by order
	emptyFiles []string
	policy     policy
	blank      bool
}

// CompileOptions adjust [Compile].
type CompileOptions struct {
	// Exclude holds further entries of exclude: SLS names, {sls: NAME} or {id: ID}.
	Exclude []any
}

// Compile reads the matched SLS files and makes a program of them.
func Compile(ctx context.Context, r *render.Renderer, matches []top.Match, options CompileOptions) (_ *Program, err error) {
	defer value.Recover(&err)
	for _, m := range matches {
		if err := r.Files.Fault(m.Env); err != nil {
			return nil, err
		}
	}
	source, err := Read(ctx, r, matches)
	if err = cmp.Or(r.Files.Err(), err); err != nil {
		return nil, err
	}
	p := problems{warn: r.Warn}
	program := &Program{
		steps:      p.expand(p.link(source, options.Exclude)),
		emptyFiles: source.emptyFiles,
		policy:     p.readPolicy(r),
		blank:      len(source.declarations)+len(source.exclusions)+len(options.Exclude) == 0,
	}
	if err := p.err(); err != nil {
		return nil, err
	}
	return program, nil
}

// Single makes a program of one state that is in no file, as state.single
// does. Its requisites, having nothing to name, are dropped.
func Single(r *render.Renderer, env, function, name string, args *value.Dict) (_ *Program, err error) {
	defer value.Recover(&err)
	s := &step{settings: settings{args: &value.Dict{}}, slsRef: slsRef{env: env}, id: name, name: name}
	var dotted bool
	if s.module, s.function, dotted = strings.Cut(function, "."); !dotted {
		return nil, fmt.Errorf("'%s' is not a state function, which is written MODULE.FUNCTION", function)
	}
	p := problems{warn: r.Warn}
	p.parseSettings(&s.settings, name, args, nil)
	s.clauses = nil
	program := &Program{steps: []*step{s}, policy: p.readPolicy(r)}
	if err := p.err(); err != nil {
		return nil, err
	}
	return program, nil
}

// IsBlank reports whether the files held nothing at all.
func (p *Program) IsBlank() bool { return p.blank }

// HasID reports whether the program has a state of this ID.
func (p *Program) HasID(id string) bool {
	return slices.ContainsFunc(p.steps, func(s *step) bool { return s.id == id })
}

// HasArgument reports whether any state has a true value for an argument.
func (p *Program) HasArgument(name string) bool {
	return slices.ContainsFunc(p.steps, func(s *step) bool { return value.Truth(s.args.Get(name)) })
}

// Steps yields every state in the order in which a run would reach it, with
// requisites followed. It calls nothing, so it also yields the states that a run
// would skip, other than those which a flag in onlyif or unless turns off, and it
// leaves slots as they are written. DryRun is set for a state that says test: True.
func (p *Program) Steps() iter.Seq[Call] {
	return func(yield func(Call) bool) {
		r := newRunner(p, p.steps, orderOnly{})
		r.options.DryRun = true // so that failhard drops nothing
		r.runAll(context.Background(), p.steps)
		for _, s := range r.finished {
			if !s.isOff() && !yield(s.call()) {
				return
			}
		}
	}
}

// orderOnly is the performer for which every state succeeds without running.
type orderOnly struct{}

func (orderOnly) canWatch(string) bool { return false }

func (orderOnly) perform(context.Context, *step, runReason) *report {
	return &report{Result: Result{Outcome: Succeeded}}
}

// RunOptions adjust [Program.Run].
type RunOptions struct {
	// DryRun makes every call a dry run.
	DryRun bool
	// Planning is for a run whose states take effect later, all at once, and never if they
	// are left pending. What depends on such a state is left pending too, and retry is ignored.
	Planning bool
	// Transaction, if it is set, gathers the states' loads. Nested leaves its commit to an outer run.
	Transaction Transaction
	Nested      bool
	// BeforeCommit, if it is set, is called once the states have run.
	BeforeCommit func()
	// FailHard ends the run at the first failed state that does not opt out.
	FailHard bool
	// OnlyID, if set, runs just the states of this ID and their requisites.
	OnlyID string
	// Rehearsal, if set, stands in for the run's functions in a step that alone
	// is a dry run, so that its guards and slots cannot write either.
	Rehearsal Functions
	// Announce, if it is set, is given the result of each state that has fire_event, and the name for its event.
	Announce func(name string, result *value.Dict)
}

// Run runs the program, and returns each state's result in Salt's shape and
// whether none failed. Once ctx ends no state starts, and those left fail.
func (p *Program) Run(ctx context.Context, functions Functions, options RunOptions) (results *value.Dict, ok bool) {
	steps := p.policy.enabled(p.steps)
	r := newRunner(p, steps, &executor{
		functions: functions, rehearsal: options.Rehearsal, policy: p.policy,
		dryRun: options.DryRun, noRetry: options.Planning, transaction: options.Transaction,
	})
	r.options = options
	r.reportDisabled()
	if options.Planning && !options.Nested { // whoever starts a nested run may read its results
		r.markUnusedDiffs(steps)
	}
	chosen := steps
	if options.OnlyID != "" {
		chosen = slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.id != options.OnlyID })
	}
	r.runAll(ctx, chosen)
	if r.conclude(ctx); options.OnlyID == "" {
		r.runListeners(ctx, steps)
	}
	if options.Planning {
		r.closeGaps(steps)
	}
	return r.results, !r.failed
}
