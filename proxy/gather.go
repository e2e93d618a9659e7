package proxy

import (
	"context"

	"goproxy/netconfig"
)

// Gatherer stands in for the device in a job that collects config instead of loading it.
type Gatherer interface {
	// Begin tells which state the next loads come from.
	Begin(stateID string)
	// Load takes what a real run would load now. The result has a diff if that would
	// change the config. What it cannot take gives [netconfig.ErrNotDraftable].
	Load(ctx context.Context, load Load) (netconfig.Result, error)
	// Config returns the running config as it would be after the loads so far.
	Config(ctx context.Context) (string, error)
}

// Load is a change, and when a real run would commit it.
type Load struct {
	netconfig.Change
	// Hold leaves the commit to a later load, and Later to the clock.
	Hold, Later bool
}

// Gathering returns a view of the job that changes nothing, and hands gatherer the
// config that a real run would load. Its templates are not told of a dry run, and
// views that are narrowed from it gather nothing. None of them reports a diff.
func (j *Job) Gathering(gatherer Gatherer) *Job {
	view := j.AsReadOnly()
	view.gatherer, view.drafting, view.testing, view.opts = gatherer, true, false, nil
	return view
}

// Gatherer returns what loads must go to, or nil if this view is not [Job.Gathering].
func (j *Job) Gatherer() Gatherer { return j.gatherer }
