package fleet

import (
	"context"
	"errors"
	"fmt"

	"goproxy/internal/jobs"
	"goproxy/proxy"
)

// This file holds what the runner does for a job that a durable queue keeps.
// Such a job is recorded once, and then started for some of its devices at a time.

// ErrStopping is why a daemon that is shutting down runs nothing more.
var ErrStopping = errors.New("the proxy is shutting down")

// staysQueued reports whether a run that has not been made is left for another attempt, instead of ending with an outcome.
func (o Order) staysQueued(outcome jobs.Outcome, why error) bool {
	return o.Stored && errors.Is(why, ErrStopping) || o.Retried && outcome != jobs.Skipped
}

// awaitDevice returns why a run that can be retried should not start now.
func (x *execution) awaitDevice(ctx context.Context, device string) error {
	if function, _ := x.Runtime.Table().Entry(proxy.FunctionKind, x.order.Function); !x.order.Retried || function.Standalone {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.stopped, cancel)()
	return x.Runtime.Device(device).Reach(ctx, x.snapshot)
}

// Prepare returns the errors that [Runner.Start] would, and otherwise the settled selection. It starts nothing.
func (r *Runner) Prepare(ctx context.Context, order Order, selection Selection) (Selection, error) {
	err := order.check()
	if err == nil {
		selection, err = ResolveTargets(ctx, r.Runtime, order.Target, order.Parallel, selection)
	}
	if err == nil {
		_, err = groupsOf(ctx, r.Runtime, selection.IDs, order.NeverTogether)
	}
	return selection, err
}

// Entry returns the history's record of the job that an order is part of.
func (r *Runner) Entry(order Order) jobs.Job {
	job := (&execution{Runner: r, Job: &Job{JID: order.PartOf}, order: order, snapshot: r.Runtime.Snapshot()}).entry()
	job.Stored = order.Stored
	return job
}

// Outcome is that of the device's run, which is never made.
func (u Undecided) Outcome() jobs.Outcome {
	if u.unreachable {
		return jobs.Unreachable
	}
	return jobs.Failed
}

// StopsOnFailure reports whether devices that fail can keep the others from starting.
func (o Order) StopsOnFailure() bool { return o.failureLimit() > 0 || o.HasWaves() }

// After returns the order for a job's remaining devices, given those that have failed, or why they must not start.
func (o Order) After(failed []string) (Order, error) {
	switch {
	case len(failed) == 0 || !o.StopsOnFailure():
		return o, nil
	case len(failed) >= o.MaxFailures || o.canaries() > 0 || len(o.NeverTogether) > 0:
		return o, fmt.Errorf("the roll-out was stopped by %s", failed[0])
	}
	o.MaxFailures -= len(failed)
	return o, nil
}
