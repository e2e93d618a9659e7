package fleet

import (
	"context"
	"errors"

	"goproxy/internal/job"
	"goproxy/proxy"
)

// This file holds what the runner does for a job that a durable queue keeps.
// Such a job is recorded once, and then started for some of its devices at a time.

// staysQueued reports whether a run that has not been made is left for another attempt, instead of ending with an outcome.
func staysQueued(o job.Spec, outcome job.Outcome, why error) bool {
	return o.Stored && errors.Is(why, job.ErrStopping) || o.Retried && outcome != job.Skipped
}

// awaitDevice returns why a run that can be retried should not start now.
func (x *execution) awaitDevice(ctx context.Context, device string) error {
	if function, _ := x.Runtime.Table().Entry(proxy.FunctionKind, x.order.Function); !x.order.Retried || function.Standalone {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.Stopped(), cancel)()
	return x.Runtime.Device(device).Reach(ctx, x.snapshot)
}

// Prepare returns the errors that [Runner.Start] would, and otherwise the settled selection. It starts nothing.
func (r *Runner) Prepare(ctx context.Context, spec job.Spec, selection Selection) (Selection, error) {
	err := spec.Check()
	if err == nil {
		selection, err = ResolveTargets(ctx, r.Runtime, spec.Expr, spec.Parallel, selection)
	}
	if err == nil {
		_, err = groupsOf(ctx, r.Runtime, selection.IDs, spec.NeverTogether)
	}
	return selection, err
}

// Entry returns the history's record of the job that an order is part of.
func (r *Runner) Entry(spec job.Spec) job.Record {
	record := (&execution{Runner: r, Job: &job.Job{JID: spec.PartOf}, order: spec, snapshot: r.Runtime.Snapshot()}).entry()
	record.Stored = spec.Stored
	return record
}

// Outcome is that of the device's run, which is never made.
func (u Undecided) Outcome() job.Outcome {
	if u.unreachable {
		return job.Unreachable
	}
	return job.Failed
}
