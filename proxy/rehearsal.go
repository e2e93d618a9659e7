package proxy

import (
	"context"
	"errors"

	"goproxy/internal/salt/state"
	"goproxy/netconfig"
)

// inState returns the view of the call for one state.
func (c *Call) inState(st state.Call) *Call {
	view := *c
	if view.stateID = st.ID; view.step == "" {
		view.step = st.Tag()
	}
	return &view
}

// Step returns the [state.Call.Tag] of the outermost state that is running, or "".
func (c *Call) Step() string { return c.step }

// WithOthers returns a view of the call, for a state run, that can tell what all the device's states render.
// A run within another goes by the outer one's.
func (c *Call) WithOthers(others netconfig.Rehearsal) *Call {
	if c.others != nil {
		return c
	}
	view := *c
	view.others = others
	return &view
}

// Others is the [netconfig.Rehearsal] of the state run under way.
func (c *Call) Others(ctx context.Context, hasLoaded func(step string) bool) ([]netconfig.Claim, error) {
	if c.others == nil {
		return nil, errors.New("only within a state run can goproxy tell what the device's other states render")
	}
	return c.others(ctx, hasLoaded)
}

// AsRehearsal returns a view of the call that changes and commits nothing, and whose loads are told that the device has their text.
func (c *Call) AsRehearsal() *Call {
	view := c.AsReadOnly()
	view.rehearsal, view.planning = new([]netconfig.Claim), false
	return view
}

// RehearseState runs a state in such a view, whatever its guards and requisites say, and returns what it would load.
func (c *Call) RehearseState(ctx context.Context, st state.Call) ([]netconfig.Claim, state.Result) {
	view := c.AsRehearsal()
	if err := st.FillSlots(ctx, view); err != nil {
		return nil, state.Result{Comment: "a slot failed: " + err.Error()}
	}
	result := view.RunState(ctx, st)
	return *view.rehearsal, result
}

// Rehearse takes a claim in place of its load, and reports true, within a rehearsal.
func (c *Call) Rehearse(claim netconfig.Claim) bool {
	if c.rehearsal != nil {
		*c.rehearsal = append(*c.rehearsal, claim)
	}
	return c.rehearsal != nil
}
