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
)

// rehearsal finds out what the device's states render: those of its highstate, and any others of the run.
type rehearsal struct {
	scope
	run    *state.Program
	onlyID string

	listed bool
	steps  []rehearsedStep
	err    error
}

type rehearsedStep struct {
	state.Call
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
	if !r.listed {
		r.listed, r.err = true, r.list(ctx)
	}
	if r.err != nil {
		return nil, r.err
	}
	for i := range r.steps {
		step := &r.steps[i]
		if hasLoaded(step.Tag()) {
			all = append(all, netconfig.Claim{Step: step.Tag()})
			continue
		}
		if !step.done {
			step.done = true
			step.claims, step.err = r.rehearse(ctx, step)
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
	inRun := map[string]bool{}
	for st := range r.run.Steps() {
		inRun[st.Tag()] = r.onlyID == "" || st.ID == r.onlyID
	}
	programs := []*state.Program{r.run}
	if !r.isHighstate {
		highstate, err := r.highstate(ctx)
		if err != nil {
			return fmt.Errorf("the device's highstate does not compile: %s", strings.Join(messages(err), "; "))
		}
		programs = append(highstate, r.run)
	}
	listed := map[string]bool{}
	for _, program := range programs {
		for st := range program.Steps() {
			if !listed[st.Tag()] {
				listed[st.Tag()], r.steps = true, append(r.steps, rehearsedStep{Call: st, elsewhere: !inRun[st.Tag()]})
			}
		}
	}
	return nil
}

// highstate compiles the top file's states in the run's environment or, if that gives the device none, in the usual one.
func (r *rehearsal) highstate(ctx context.Context) ([]*state.Program, error) {
	for _, env := range slices.Compact([]string{r.topEnv, r.call.Config().SaltEnv}) {
		s := newScope(r.call.AsRehearsal(), env)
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

func (r *rehearsal) rehearse(ctx context.Context, step *rehearsedStep) ([]netconfig.Claim, error) {
	entry, err := r.call.Entry(proxy.StateKind, step.Function)
	if err == nil && (entry.Effect == proxy.Reads || !entry.Has(proxy.Gathers)) {
		return nil, nil
	}
	claims, result := r.call.RehearseState(ctx, step.Call)
	if result.Outcome == state.Failed {
		return nil, fmt.Errorf("the state '%s' did not render: %s", step.ID, result.Comment)
	}
	for i := range claims {
		claims[i].Elsewhere = step.elsewhere
	}
	return claims, nil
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
