package fleet

import (
	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/proxy"
)

// sealed returns the order such that, if some devices follow a plan, no other is changed without one.
func sealed(s job.Spec) job.Spec {
	for _, own := range s.Each {
		if s.Function == rollout.ApplyFunction && own.Has("plan") && !s.Args.Keywords.Has("plan") {
			s.Args.Keywords = s.Args.Keywords.Copy()
			s.Args.Keywords.Set("plan", rollout.NotPlanned)
		}
	}
	return s
}

// canaries returns how many devices must be changed well before the others start.
func canariesOf(s job.Spec) int {
	if s.Canary == 0 && s.Mode == proxy.Real && rollout.Verifies(s.Function, s.Args) {
		return 1
	}
	return s.Canary
}

// failureLimit returns after how many failed devices no more start, or 0.
func failureLimit(s job.Spec) int {
	if s.MaxFailures == 0 && s.Mode == proxy.Real && (s.HasWaves() || rollout.Verifies(s.Function, s.Args)) {
		return 1
	}
	return s.MaxFailures
}
