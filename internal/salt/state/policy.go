package state

import (
	"fmt"
	"slices"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/value"
)

// policy is what a device's settings say about which functions may run at all.
type policy struct {
	// disabled holds the globs of the grain state_runs_disabled.
	disabled []string
	// conditions says, for each key of global_state_conditions, whether the
	// device matches any of its targets.
	conditions map[string]bool
}

func (p *problems) readPolicy(r *render.Renderer) policy {
	var rules policy
	for _, glob := range asList(r.Grains.Get("state_runs_disabled")) {
		rules.disabled = append(rules.disabled, value.Str(glob))
	}
	for _, settings := range []*value.Dict{r.Opts, r.Grains, r.Pillar} {
		if conditions, ok := settings.Get("global_state_conditions").(*value.Dict); ok {
			rules.conditions = p.matchConditions(r, conditions)
			break
		}
	}
	return rules
}

func (p *problems) matchConditions(r *render.Renderer, conditions *value.Dict) map[string]bool {
	met := map[string]bool{}
	for key, targets := range conditions.All() {
		for _, expression := range asList(targets) {
			matches, err := r.Subject().Match("compound", value.Str(expression))
			if err != nil {
				p.errorf(nil, "global_state_conditions: %w", err)
			}
			met[value.Str(key)] = met[value.Str(key)] || matches
		}
	}
	return met
}

// asList reads a setting that may be None, one value or a list.
func asList(v any) []any {
	if items, ok := value.Items(v); ok || v == nil {
		return items
	}
	return []any{v}
}

// allows reports whether the step has no global condition, or meets one.
func (p policy) allows(s *step) bool {
	if len(p.conditions) == 0 {
		return true
	}
	allowed := true
	for _, key := range []string{"*", s.module, s.fullName()} {
		if met, applies := p.conditions[key]; met {
			return true
		} else if applies {
			allowed = false
		}
	}
	return allowed
}

// disabledBy returns the glob that disables a step, or "".
func (p policy) disabledBy(s *step) string {
	for _, glob := range p.disabled {
		if data.Glob(glob, s.fullName()) {
			return glob
		}
	}
	return ""
}

func (p policy) enabled(steps []*step) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return p.disabledBy(s) != "" })
}

// reportDisabled fails the disabled states, ahead of all others.
func (r *runner) reportDisabled() {
	for _, s := range r.program.steps {
		if glob := r.program.policy.disabledBy(s); glob != "" {
			r.publish(s.tag(), Failed, value.NewDict(
				"changes", &value.Dict{},
				"result", false,
				"comment", fmt.Sprintf(`The state function "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`, s.fullName(), glob),
				"__run_num__", r.takeNumber(),
				"__sls__", s.sls,
			))
		}
	}
}
