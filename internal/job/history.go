package job

import (
	"context"
	"errors"
)

// History is where jobs are recorded: a [Store], whose methods give the contract,
// or a cluster's.
type History interface {
	Accept(ctx context.Context, record Record, devices []string) error
	Join(ctx context.Context, record Record, devices []string) (fresh []string, err error)
	// Start may also return [ErrElsewhere]. Finish must follow unless it fails.
	Start(ctx context.Context, jid, device string) error
	Finish(ctx context.Context, run DeviceResult) error
	Sync()

	Jobs(ctx context.Context, filter Filter) ([]Record, error)
	Runs(ctx context.Context, filter Filter) ([]DeviceResult, error)
	Latest(ctx context.Context) (map[string]Latest, error)

	Rest()
	Close() error
}

// ErrElsewhere means that a run is not this process's to make.
var ErrElsewhere = errors.New("another instance of the cluster has this device")

// After returns what is last seen of a device once a run has ended on it.
func (l Latest) After(run DeviceResult) Latest {
	if run.Outcome == Skipped {
		return l
	}
	l.JID, l.Function, l.Outcome, l.Started = run.JID, run.Function, run.Outcome, run.Started
	if drift, seen, tells := run.drift(); tells {
		l.Drift, l.DriftSeen = drift, seen
	}
	return l
}
