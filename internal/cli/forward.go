package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/jobs"
	"goproxy/internal/serve/api"
	"goproxy/proxy"
)

// forwarder sends a command's job to the daemons on this host.
type forwarder struct {
	*app
	rt      *proxy.Runtime
	history jobs.History
	running []daemon.Holder
	holders holders
	expect  proxy.Digests
}

// errRunHere means that a daemon has certainly not run a job, and that the command may.
var errRunHere = errors.New("the command is to run the job itself")

// holdsTheFleet reports whether one daemon holds just the devices that a target would be tried on.
func (f forwarder) holdsTheFleet(ctx context.Context) bool {
	if len(f.running) != 1 {
		return false
	}
	ids, err := fleet.Inventory(ctx, f.rt)
	if err != nil || slices.ContainsFunc(ids, func(id string) bool { return f.holders[id] == nil }) {
		return false
	}
	return len(ids) == len(f.holders) || f.rt.Snapshot().Config().HasMaster() // a master may list more
}

// submit has a daemon run an order, if it has the command's configuration and functions.
func (f forwarder) submit(ctx context.Context, daemon *api.Client, order fleet.Order) (*api.Job, error) {
	needsDaemon := f.rt.Snapshot().Config().HasMaster() && !f.fromMaster // here it would run on the local roots
	function, _ := f.rt.Table().Entry(proxy.FunctionKind, order.Function)
	if needsDaemon {
		if err := f.checkWhoseTree(f.rt, order); err != nil {
			return nil, err
		}
	}
	isUrgent := function.Settles // it cannot wait for the daemon's restart
	if !needsDaemon || function.Effect != proxy.Reads && !isUrgent {
		order.Expect = f.expect
	}
	job, err := daemon.Submit(ctx, order, f.history)
	switch onlyReads := order.Mode != proxy.Real || function.Effect == proxy.Reads; {
	case needsDaemon:
	case errors.Is(err, api.ErrNotTaken):
		return nil, errRunHere
	case errors.Is(err, proxy.ErrDiffers) && (onlyReads || isUrgent):
		f.warnOnce.Do(func() { f.warn("goproxy: note: this ran without the daemon, which would refuse a real run: %v", err) })
		return nil, errRunHere
	}
	if errors.Is(err, proxy.ErrDiffers) {
		err = fmt.Errorf("nothing was run, since %w", err)
	}
	return job, err
}

// around has a daemon make one device's run of a job that this process has recorded.
func (f forwarder) around(ctx context.Context, order fleet.Order, jid, device string, here func() jobs.Run) jobs.Run {
	daemon := f.holders[device]
	if daemon == nil {
		return here()
	}
	order.Who, order.Pace, order.PartOf = fleet.Who{IDs: []string{device}}, fleet.Pace{}, jid
	job, err := f.submit(ctx, daemon, order)
	switch {
	case err == nil:
		return <-job.Runs
	case errors.Is(err, errRunHere):
		return here()
	}
	run := jobs.Run{
		JID: jid, Device: device, Function: order.Function, User: order.User, DryRun: order.Mode != proxy.Real,
		Outcome: jobs.Failed, Started: time.Now(), Error: fmt.Sprintf("not started: %v", err),
	}
	if err := f.history.Finish(context.WithoutCancel(ctx), run); err != nil {
		run.Notes = []string{"this result is missing from the job history: " + err.Error()}
	}
	return run
}
