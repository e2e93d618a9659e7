package proxy

import (
	"context"

	"goproxy/internal/salt/state"
	"goproxy/netconfig"
)

// Outlook is a device as it would be after the config that has been gathered so far.
type Outlook interface {
	// Config returns its running config.
	Config(ctx context.Context) (string, error)
	// Preview is a dry run on it. The result has a diff if the change would make one.
	Preview(ctx context.Context, change netconfig.Change) (netconfig.Result, error)
	// Differs reports whether it may be other than the device is now.
	Differs() bool
}

// Gatherer stands in for the device in a job that collects config instead of loading it.
type Gatherer interface {
	Outlook
	// Run runs a state that may write, and returns what the run is to take for its result.
	Run(stateID string, run func() state.Result) state.Result
	// Load takes what a real run would load now. The result has a diff if that would
	// change the config. What it cannot take gives [netconfig.ErrNotDraftable].
	Load(ctx context.Context, load Load) (netconfig.Result, error)
}

// Load is a change, and when a real run would commit it.
type Load struct {
	netconfig.Change
	// Hold leaves the commit to a later load, and Later to the clock.
	Hold, Later bool
	// Unheeded is set if nothing turns on whether the result has a diff.
	Unheeded bool
	// State names the state that makes the load, as its scheduled commits do. It is empty for a function.
	State string
}

// Gathering returns a view of the job that changes nothing, and hands gatherer the
// config that a real run would load. Its templates are not told of a dry run, and
// views that are narrowed from it gather nothing. None of them reports a diff.
func (c *Call) Gathering(gatherer Gatherer) *Call {
	view := c.AsReadOnly()
	view.gatherer, view.outlook, view.testing, view.opts = gatherer, gatherer, false, nil
	view.gatherDepth = c.depth
	return view
}

// Gatherer returns what loads must go to, or nil if this view is not [Call.Gathering].
func (c *Call) Gatherer() Gatherer { return c.gatherer }

// Outlook returns what stands in for the device's config in a view that is, or has
// been narrowed from, [Call.Gathering]. It is nil while the device itself will do.
func (c *Call) Outlook() Outlook {
	if c.outlook == nil || !c.outlook.Differs() {
		return nil
	}
	return c.outlook
}
