package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// rehearsal finds out what the device's states render: those of its highstate, and any others of the run.
type rehearsal struct {
	scope
	run    *state.Program
	onlyID string

	view  *proxy.Call // nil until the states are listed
	steps []rehearsedStep
	err   error
}

type rehearsedStep struct {
	state.Call
	name            string // see [proxy.StepOf]
	elsewhere, done bool
	claims          []netconfig.Claim
	err             error
}

// rehearsal does no work until a line seems stale, and none twice.
func (s scope) rehearsal(run *state.Program, onlyID string) netconfig.Rehearsal {
	return (&rehearsal{scope: s, run: run, onlyID: onlyID}).claims
}

// Claims rehearses a device's highstate, and the SLS files that mods names, if any.
func Claims(ctx context.Context, call *proxy.Call, saltenv, pillarenv string, mods any) ([]netconfig.Claim, error) {
	s := newScope(call, cmp.Or(saltenv, call.Config().SaltEnv))
	s.pillarenv = pillarenv
	named, err := s.inOneEnv().compile(ctx, s.named(names(mods)), nil)
	if err != nil {
		return nil, err
	}
	return s.rehearsal(named, "")(ctx, func(string) bool { return false })
}

func (r *rehearsal) claims(ctx context.Context, hasLoaded func(step string) bool) (all []netconfig.Claim, _ error) {
	if r.view == nil {
		r.view = r.call.AsRehearsal()
		r.err = r.list(ctx)
	}
	if r.err != nil {
		return nil, r.err
	}
	all = slices.Clone(r.view.Rehearsed()) // the loads of the SLS files' own Jinja
	for i := range r.steps {
		step := &r.steps[i]
		if entry, _ := r.view.Entry(proxy.StateKind, step.Function); entry.Has(proxy.Defers) && hasLoaded(step.name) {
			all = append(all, netconfig.Claim{Step: step.name})
			continue
		}
		if !step.done {
			step.done = true
			step.claims, step.err = r.view.RehearseState(ctx, step.Call)
			for i := range step.claims {
				step.claims[i].Step, step.claims[i].Elsewhere = step.name, step.elsewhere
			}
		}
		if step.err != nil {
			return nil, step.err
		}
		all = append(all, step.claims...)
	}
	return all, nil
}

// list puts the states in the order of the highstate.
func (r *rehearsal) list(ctx context.Context) error {
	var highstate []*state.Program
	if !r.isHighstate {
		var err error
		if highstate, err = r.highstate(ctx); err != nil {
			return fmt.Errorf("the device's highstate does not compile: %s", strings.Join(messages(err), "; "))
		}
	}
	unlisted := map[string]state.Call{}
	for st := range r.run.Steps() {
		unlisted[proxy.StepOf(st)] = st
	}
	addOwn := func(name string) {
		if st, ok := unlisted[name]; ok {
			r.steps = append(r.steps, rehearsedStep{Call: st, name: name, elsewhere: r.onlyID != "" && st.ID != r.onlyID})
			delete(unlisted, name)
		}
	}
	for _, program := range highstate {
		for st := range program.Steps() {
			name := proxy.StepOf(st)
			// In the highstate, another file may extend a state of the run.
			if own, inRun := unlisted[name]; !inRun || own.Env == st.Env && !value.Equal(own.Args, st.Args) {
				r.steps = append(r.steps, rehearsedStep{Call: st, name: "highstate " + name, elsewhere: true})
			}
			addOwn(name)
		}
	}
	for st := range r.run.Steps() {
		addOwn(proxy.StepOf(st))
	}
	return nil
}

// highstate compiles the top file's states in the run's environment or, if that gives the device none, in the usual one.
func (r *rehearsal) highstate(ctx context.Context) ([]*state.Program, error) {
	for _, env := range slices.Compact([]string{r.topEnv, r.call.Config().SaltEnv}) {
		s := newScope(r.view, env)
		s.setOption("pillarenv", r.pillarenv)
		matches, err := s.top(ctx)
		if err != nil {
			return nil, err
		}
		if len(matches) > 0 {
			program, err := s.compile(ctx, matches, nil)
			return []*state.Program{program}, err
		}
	}
	return nil, nil
}

// rehearseWithin stands in for a run that a rehearsed state starts, which would skip its guarded states.
func (s scope) rehearseWithin(ctx context.Context, program *state.Program) (any, error) {
	var all []netconfig.Claim
	for st := range program.Steps() {
		claims, err := s.call.RehearseState(ctx, st)
		if err != nil {
			return nil, err
		}
		all = append(all, claims...)
	}
	for _, claim := range all {
		s.call.Rehearse(claim)
	}
	return &value.Dict{}, nil
}

// noteWithheld tells of the stale lines that the run has left.
func (s scope) noteWithheld() {
	device, err := s.call.Loader()
	if err != nil {
		return
	}
	for _, line := range device.Withheld() {
		s.call.AddSecretsIn(line)
		s.call.Note(fmt.Sprintf("'%s' is stale, and stays until the other states that render lines beside it have run too", line))
	}
}
