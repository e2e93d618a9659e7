package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// ErrHistory marks an order that was refused because it could not be recorded.
var ErrHistory = errors.New("nothing was run, since the job history cannot be written")

// Runner carries out orders. Every job takes this way, wherever it came from.
type Runner struct {
	Runtime *proxy.Runtime
	// History may be nil, and then nothing is recorded.
	History job.History
	// Around, if it is set, stands around each device's run, which it may make
	// elsewhere instead. It must then see to that run's record.
	Around func(ctx context.Context, spec job.Spec, jid, device string, run func() job.DeviceResult) job.DeviceResult
	// InCluster is set if Around leaves each run to the device's owner.
	InCluster bool
	// Functions, in a daemon, is the digest of the Starlark files that it was started with. It then checks [job.Spec.Expect].
	Functions string
	// Ended, if it is set, is told of each run as it ends.
	Ended func(job.DeviceResult)
}

// Start records an order for the selected devices, and starts it. The job ends
// early if ctx does. After an error nothing has run. Unless the order is offline,
// the selection is settled first: see [ResolveTargets].
func (r *Runner) Start(ctx context.Context, spec job.Spec, selection Selection) (*job.Job, error) {
	function, err := r.Runtime.Table().Entry(proxy.FunctionKind, spec.Function)
	if err = cmp.Or(err, spec.Check()); err != nil {
		return nil, err
	}
	x := &execution{Runner: r, order: spec.WithDefaults(function), snapshot: r.Runtime.Snapshot(), recorded: r.History != nil && spec.Mode != proxy.Offline}
	x.mayWrite = spec.Mode == proxy.Real && function.Effect != proxy.Reads
	if x.mayWrite && selection.NamesControl() {
		// In Salt this would reach the control proxy alone, and change no switch.
		return nil, fmt.Errorf("'%s' is a deltaproxy's control proxy; to change all of its devices, add --target '*'", selection.controls[0])
	}
	if x.snapshot, err = r.snapshotFor(spec, x.snapshot); err != nil {
		return nil, err
	}
	if r.InCluster {
		selection, err = r.settleByOwners(ctx, spec, selection)
	} else if spec.Mode != proxy.Offline {
		selection, err = ResolveTargets(ctx, r.Runtime, spec.Expr, spec.Parallel, selection)
	}
	if err != nil {
		return nil, err
	}
	if x.groups, err = groupsOf(ctx, r.Runtime, selection.IDs, spec.NeverTogether); err != nil {
		return nil, err
	}
	x.Job = &job.Job{JID: spec.PartOf, Devices: selection.All()}
	if spec.JID != "" {
		selection.IDs, err = x.join(ctx, selection.IDs)
	} else {
		err = x.accept(ctx)
	}
	if err != nil {
		return nil, err
	}
	x.Job, ctx = job.New(ctx, x.JID, selection.All())
	x.DescribeTree = x.snapshot.DescribeTree
	go x.spread(ctx, selection)
	return x.Job, nil
}

// RunPart makes one device's run of the job that an order is part of. The run is
// still queued if it has turned out to be another instance's.
func (r *Runner) RunPart(ctx context.Context, spec job.Spec, device string) job.DeviceResult {
	x := &execution{Runner: r, order: spec, recorded: true, mayWrite: true}
	x.Job, ctx = job.New(ctx, spec.PartOf, nil)
	defer x.End()
	var err error
	if x.snapshot, err = r.Runtime.Refresh(ctx); err == nil {
		x.snapshot, err = r.snapshotFor(spec, x.snapshot)
	}
	if err != nil {
		return x.without(ctx, device, job.Failed, fmt.Errorf("not started: %w", err))
	}
	return x.runOn(ctx, device)
}

func (r *Runner) snapshotFor(spec job.Spec, snapshot *source.Snapshot) (*source.Snapshot, error) {
	if r.Functions == "" { // this is the command itself
		return snapshot, nil
	}
	return snapshot.For(spec.Expect, r.Functions)
}

// execution is a job as its runner sees it.
type execution struct {
	*Runner
	*job.Job
	order    job.Spec
	snapshot *source.Snapshot
	recorded bool
	mayWrite bool               // and so must not run without a record
	groups   map[string][]group // by device
	failures int
	// cleanRuns counts the runs that succeeded before the first that was started and failed.
	cleanRuns int
	hasFailed bool
}

// accept gives the job its id, and puts it in the history before anything runs.
func (x *execution) accept(ctx context.Context) error {
	for x.JID == "" {
		if x.JID = x.Runtime.NewID(); !x.recorded {
			break
		}
		if err := x.History.Accept(ctx, x.entry(), x.Devices); errors.Is(err, job.ErrTaken) {
			x.JID = "" // by another process, in the same microsecond
		} else if err != nil && x.mayWrite {
			return fmt.Errorf("%w: %w", ErrHistory, err)
		}
	}
	return nil
}

// join puts a job that has its id in the history, and returns the devices that are yet to have it.
func (x *execution) join(ctx context.Context, devices []string) ([]string, error) {
	if x.JID = x.order.JID; !x.recorded {
		return devices, nil
	}
	fresh, err := x.History.Join(ctx, x.entry(), devices)
	switch {
	case err == nil:
		return fresh, nil
	case x.mayWrite:
		return nil, fmt.Errorf("%w: %w", ErrHistory, err)
	}
	return devices, nil
}

func (x *execution) entry() job.Record {
	return job.Record{JID: x.JID, Function: x.order.Function, User: x.order.User, DryRun: x.order.Mode != proxy.Real, Revision: x.snapshot.Revision().Commits}
}

func (x *execution) runOn(ctx context.Context, device string) job.DeviceResult {
	if x.order.Admit != nil {
		admitted, err := x.order.Admit(ctx, device)
		if err != nil {
			return x.without(ctx, device, job.Skipped, fmt.Errorf("not started: %w", err))
		}
		ctx = admitted
	}
	here := func() job.DeviceResult { return x.runHere(ctx, device) }
	if x.Around == nil {
		return here()
	}
	return x.Around(ctx, x.order.For(device), x.JID, device, here)
}

func (x *execution) runHere(ctx context.Context, device string) job.DeviceResult {
	request := proxy.Request{
		Function: x.order.Function, Args: x.order.For(device).Args, Mode: x.order.Mode, ShowSecrets: x.order.ShowSecrets,
		JID: x.JID, Snapshot: x.snapshot, User: x.order.User, Returners: x.order.Returners,
	}
	notUp := x.awaitDevice(ctx, device)
	if skipped, ok := x.skip(ctx, device); ok { // it has waited in Around
		return skipped
	} else if notUp != nil {
		return x.without(ctx, device, job.Unreachable, notUp)
	}
	var (
		lost   []string
		stored value.Args
	)
	if x.recorded {
		switch err := x.History.Start(context.WithoutCancel(ctx), x.JID, device); {
		case errors.Is(err, job.ErrElsewhere) && x.order.PartOf != "":
			return job.DeviceResult{JID: x.JID, Device: device, Outcome: job.Queued}
		case errors.Is(err, job.ErrElsewhere):
			return x.without(ctx, device, job.Skipped, fmt.Errorf("not started: %w", err))
		case err != nil && (x.mayWrite || x.order.Stored):
			return x.without(ctx, device, job.Failed, fmt.Errorf("%w: %w", ErrHistory, err))
		}
		request.Record = func(masked proxy.Result) { stored, lost = masked.Args, x.record(ctx, job.ResultOf(masked)) }
	}
	if x.order.Starting != nil {
		if err := x.order.Starting(ctx, device); err != nil {
			return x.without(ctx, device, job.Skipped, fmt.Errorf("not started: %w", err))
		}
	}
	run := job.ResultOf(x.Runtime.Device(device).Run(ctx, request))
	run.Notes = append(run.Notes, lost...)
	if x.order.Ran != nil {
		told := run
		told.Args = stored
		x.order.Ran(told)
	}
	return run
}

// skip ends a device's run before it starts, if the job has been stopped.
func (x *execution) skip(ctx context.Context, device string) (_ job.DeviceResult, skipped bool) {
	why := cmp.Or(context.Cause(x.Stopped()), context.Cause(ctx))
	if why == nil {
		return job.DeviceResult{}, false
	}
	return x.without(ctx, device, job.Skipped, fmt.Errorf("not started: %w", why)), true
}

// without ends a device's run without having run it.
func (x *execution) without(ctx context.Context, device string, outcome job.Outcome, why error) job.DeviceResult {
	run := job.DeviceResult{
		JID: x.JID, Device: device, Function: x.order.Function, User: x.order.User, DryRun: x.order.Mode != proxy.Real,
		Outcome: outcome, Started: time.Now(), Error: why.Error(),
	}
	if staysQueued(x.order, outcome, why) {
		run.Outcome = job.Queued
	} else if x.recorded {
		run.Notes = x.record(ctx, run)
	}
	return run
}

// record stores a run that is over, and returns a note if that fails.
func (x *execution) record(ctx context.Context, run job.DeviceResult) []string {
	function, _ := x.Runtime.Table().Entry(proxy.FunctionKind, run.Function)
	run.Highstate = function.Highstate
	if err := x.History.Finish(context.WithoutCancel(ctx), run); err != nil {
		return []string{"this result is missing from the job history: " + err.Error()}
	}
	return nil
}
