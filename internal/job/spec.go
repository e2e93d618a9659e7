package job

import (
	"context"
	"fmt"

	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// Spec asks for one function to be run on some devices.
type Spec struct {
	Target
	Strategy
	Function    string
	Args        value.Args
	Mode        proxy.Mode
	ShowSecrets bool
	// Each has keywords for single devices, which go over those of Args.
	Each map[string]*value.Dict
	// Expect is what the command that has sent the order would run it on, if one has.
	Expect source.Digests
	// User is who or what asks, for the history.
	User string
	// Returners hear of each result, beside those that the configuration names.
	Returners []string
	// PartOf, if it is set, is the id of a job that another process on this state
	// folder has recorded, and of which this order is a part.
	PartOf string
	// JID, if it is set, is the id that the job was given elsewhere. A device that
	// has had a job of this id is left out.
	JID string
	// Here keeps the runs in this process, which skips the devices that another
	// instance of its cluster has. That one gives such an order itself.
	Here bool
	// Stored marks a part of a job that a durable queue keeps. A run that a shutdown keeps from starting stays queued.
	Stored bool
	// Retried also leaves a run queued whose device is not up, or that cannot be recorded. Nothing has then been sent.
	Retried bool
	// Admit, if it is set, is asked when a device's turn comes. It returns the
	// context for that device's run, or why the device is skipped.
	Admit func(ctx context.Context, device string) (context.Context, error)
	// Starting, if it is set, is called once nothing else can keep a device's run from
	// being made here. An error skips the run.
	Starting func(ctx context.Context, device string) error
	// Ran, if it is set, is told of each run that has been made here, with its
	// arguments as the history has them. It must not block.
	Ran func(DeviceResult)
}

// For returns the order as one device gets it.
func (s Spec) For(device string) Spec {
	if own := s.Each[device]; own != nil {
		s.Args.Keywords = s.Args.Keywords.Copy()
		s.Args.Keywords.Update(own)
	}
	s.Each = nil
	return s
}

// TargetFor returns who the order is for. Unless its function only reads, a target
// must match on fresh grains, and in a dry run too, which shows what a real one would do.
func (s Spec) TargetFor(table *proxy.Table) Target {
	function, _ := table.Entry(proxy.FunctionKind, s.Function) // an unknown one is refused later
	s.Fresh = function.Effect != proxy.Reads && s.Mode != proxy.Offline
	return s.Target
}

// NotPlanned stands for the fingerprint of a device that a plan does not cover.
const NotPlanned = "none"

// WithDefaults returns the spec with what a roll-out's arguments imply. If some devices
// follow a plan, no other is changed without one, and a verified change has a canary.
func (s Spec) WithDefaults(function proxy.Entry) Spec {
	if !function.RollsOut {
		return s
	}
	for _, own := range s.Each {
		if own.Has("plan") && !s.Args.Keywords.Has("plan") {
			s.Args.Keywords = s.Args.Keywords.Copy()
			s.Args.Keywords.Set("plan", NotPlanned)
		}
	}
	if s.Mode == proxy.Real && value.Truth(s.Args.Keywords.Get("verify")) {
		s.Canary = max(s.Canary, 1)
	}
	return s
}

// FailureLimit returns after how many failed devices no more start, or 0.
func (s Spec) FailureLimit() int {
	if s.MaxFailures == 0 && s.Mode == proxy.Real && s.HasWaves() {
		return 1
	}
	return s.MaxFailures
}

// StopsOnFailure reports whether devices that fail can keep the others from starting.
func (s Spec) StopsOnFailure() bool { return s.MaxFailures > 0 || s.HasWaves() }

// After returns the spec for a job's remaining devices, given those that have failed, or why they must not start.
func (s Spec) After(failed []string) (Spec, error) {
	switch {
	case len(failed) == 0 || !s.StopsOnFailure():
		return s, nil
	case len(failed) >= s.MaxFailures || s.Canary > 0 || len(s.NeverTogether) > 0:
		return s, fmt.Errorf("the roll-out was stopped by %s", failed[0])
	}
	s.MaxFailures -= len(failed)
	return s, nil
}
