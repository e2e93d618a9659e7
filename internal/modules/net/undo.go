package net

import (
	"context"
	"errors"
	"fmt"

	"goproxy/internal/jobs"
	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// undoFunctions keep or undo a commit, from any later job.
func undoFunctions() []proxy.Function {
	jid := value.Params{value.Required("jid")}
	return []proxy.Function{{
		Name: "confirm_commit", Doc: "Keep and save a commit that was made with revert_in or revert_at.",
		Params: jid, Effect: proxy.Writes, Settles: true, Run: settleFunction(confirm),
	}, {
		Name: "cancel_commit", Doc: "Drop a commit that was scheduled with commit_in or commit_at, or undo at once one that is waiting for confirmation.",
		Params: jid, Effect: proxy.Writes, Settles: true, BeforeContact: true, Run: settleFunction(cancel),
	}, {
		Name: "rollback", Doc: "Bring back and save the running config from before goproxy's last commit. " +
			"If others have changed the config since, that needs force=True.",
		Params: value.Params{value.Optional("force", false)}, Effect: proxy.Writes, Settles: true, Run: rollback,
	}}
}

// settler decides the fate of the commit with some id, and returns Salt's comment.
type settler func(ctx context.Context, job *proxy.Job, device *netconfig.Handle, id string) (string, error)

func confirm(ctx context.Context, job *proxy.Job, device *netconfig.Handle, id string) (string, error) {
	err := device.Confirm(ctx, id)
	if device.Saved() {
		job.ReportChange()
	}
	return fmt.Sprintf("Commit #%s confirmed.", id), err
}

func cancel(ctx context.Context, job *proxy.Job, device *netconfig.Handle, id string) (string, error) {
	if err := device.Lock(ctx); err != nil {
		return "", err
	}
	wasScheduled, err := jobs.ScheduledOn(job.Records(), job.ID()).Remove(id)
	if err == nil && wasScheduled {
		job.ReportChange()
	} else if err == nil {
		_, err = job.Track(ctx, func() error { return device.Revert(ctx, id) })
	}
	return fmt.Sprintf("Commit #%s cancelled.", id), err
}

func (settle settler) run(ctx context.Context, job *proxy.Job, id string) (comment string, ok bool) {
	device, err := job.Device()
	if err == nil {
		comment, err = settle(ctx, job, device, id)
	}
	switch {
	case errors.Is(err, netconfig.ErrNoCommit):
		job.Note(err.Error())
		return fmt.Sprintf("Unable to find commit #%s.", id), false
	case err != nil:
		return err.Error(), false
	}
	return comment, true
}

func settleFunction(settle settler) func(context.Context, *proxy.Job, value.Bound) (any, error) {
	return func(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
		comment, ok := settle.run(ctx, job, args.Text("jid"))
		result := value.NewDict("result", ok, "comment", comment)
		if !ok {
			return result, proxy.ErrFailed
		}
		return result, nil
	}
}

func settleState(verb string, settle settler) func(context.Context, *proxy.Job, proxy.StateCall) (state.Result, error) {
	return func(ctx context.Context, job *proxy.Job, call proxy.StateCall) (state.Result, error) {
		id := call.Text("name")
		if job.DryRun() {
			return state.Result{Outcome: state.Pending, Comment: fmt.Sprintf("It would %s commit #%s", verb, id)}, nil
		}
		comment, ok := settle.run(ctx, job, id)
		if !ok {
			return state.Result{Outcome: state.Failed, Comment: comment}, nil
		}
		return state.Result{Outcome: state.Succeeded, Comment: comment}, nil
	}
}

func rollback(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
	force, err := readSwitch("force", args.Get("force"))
	if err != nil {
		return nil, err
	}
	device, err := job.Device()
	if err != nil {
		return nil, err
	}
	_, err = job.Track(ctx, func() error { return device.Rollback(ctx, force) })
	return answer(nil, err)
}
