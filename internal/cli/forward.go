package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/serve/api"
	"goproxy/internal/source"
	"goproxy/proxy"
)

// forwarder sends a command's job to the daemons on this host.
type forwarder struct {
	*app
	rt      *proxy.Runtime
	history job.History
	running []daemon.Daemon
	holders holders
	expect  source.Digests
}

// errRunHere means that a daemon has certainly not run a job, and that the command may.
var errRunHere = errors.New("the command is to run the job itself")

// holdsTheFleet reports whether one daemon holds just the devices that a target would be tried on.
func (f forwarder) holdsTheFleet(ctx context.Context) bool {
	if len(f.running) != 1 {
		return false
	}
	ids, err := f.rt.Inventory(ctx)
	if err != nil || slices.ContainsFunc(ids, func(id string) bool { return f.holders[id] == nil }) {
		return false
	}
	return len(ids) == len(f.holders) || f.rt.Snapshot().Config().HasMaster() // a master may list more
}

// submit has a daemon run an order, if it has the command's configuration and functions.
func (f forwarder) submit(ctx context.Context, daemon *api.Client, spec job.Spec) (*job.Job, error) {
	needsDaemon := f.rt.Snapshot().Config().HasMaster() && !f.fromMaster // here it would run on the local roots
	function, _ := f.rt.Table().Entry(proxy.FunctionKind, spec.Function)
	if needsDaemon {
		if err := f.checkWhoseTree(f.rt, spec); err != nil {
			return nil, err
		}
	}
	isUrgent := function.Settles // it cannot wait for the daemon's restart
	if !needsDaemon || function.Effect != proxy.Reads && !isUrgent {
		spec.Expect = f.expect
	}
	running, err := daemon.Submit(ctx, spec, f.history)
	switch onlyReads := spec.Mode != proxy.Real || function.Effect == proxy.Reads; {
	case needsDaemon:
	case errors.Is(err, api.ErrNotTaken):
		return nil, errRunHere
	case errors.Is(err, source.ErrDiffers) && (onlyReads || isUrgent):
		f.warnOnce.Do(func() { f.warn("goproxy: note: this ran without the daemon, which would refuse a real run: %v", err) })
		return nil, errRunHere
	}
	if errors.Is(err, source.ErrDiffers) {
		err = fmt.Errorf("nothing was run, since %w", err)
	}
	return running, err
}

// around has a daemon make one device's run of a job that this process has recorded.
func (f forwarder) around(ctx context.Context, spec job.Spec, jid, device string, here func() job.DeviceResult) job.DeviceResult {
	daemon := f.holders[device]
	if daemon == nil {
		return here()
	}
	spec.Target, spec.Strategy, spec.PartOf = job.Target{IDs: []string{device}}, job.Strategy{}, jid
	running, err := f.submit(ctx, daemon, spec)
	switch {
	case err == nil:
		return <-running.Results
	case errors.Is(err, errRunHere):
		return here()
	}
	run := job.DeviceResult{
		JID: jid, Device: device, Function: spec.Function, User: spec.User, DryRun: spec.Mode != proxy.Real,
		Outcome: job.Failed, Started: time.Now(), Error: fmt.Sprintf("not started: %v", err),
	}
	if err := f.history.Finish(context.WithoutCancel(ctx), run); err != nil {
		run.Notes = []string{"this result is missing from the job history: " + err.Error()}
	}
	return run
}
