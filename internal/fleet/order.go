package fleet

import (
	"context"

	"goproxy/internal/jobs"
	"goproxy/internal/modules/rollout"
	"goproxy/proxy"
	"goproxy/value"
)

// Order asks for one function to be run on some devices.
type Order struct {
	Who
	Pace
	Function    string
	Args        value.Args
	Mode        proxy.Mode
	ShowSecrets bool
	// Each has keywords for single devices, which go over those of Args.
	Each map[string]*value.Dict
	// Expect is what the command that has sent the order would run it on, if one has.
	Expect proxy.Digests
	// User is who or what asks, for the history.
	User string
	// Returners hear of each result, beside those that the configuration names.
	Returners []string
	// PartOf, if it is set, is the id of a job that another process on this state
	// folder has recorded, and of which this order is a part.
	PartOf string
	// JID, if it is set, is the id that the job was given elsewhere. A device that
	// has had a job of this id is left out.
	JID string
	// Here keeps the runs in this process, which skips the devices that another
	// instance of its cluster has. That one gives such an order itself.
	Here bool
	// Stored marks a part of a job that a durable queue keeps. A run that a shutdown keeps from starting stays queued.
	Stored bool
	// Retried also leaves a run queued whose device is not up, or that cannot be recorded. Nothing has then been sent.
	Retried bool
	// Admit, if it is set, is asked when a device's turn comes. It returns the
	// context for that device's run, or why the device is skipped.
	Admit func(ctx context.Context, device string) (context.Context, error)
	// Starting, if it is set, is called once nothing else can keep a device's run from
	// being made here. An error skips the run.
	Starting func(ctx context.Context, device string) error
	// Ran, if it is set, is told of each run that has been made here, with its
	// arguments as the history has them. It must not block.
	Ran func(jobs.Run)
}

// For returns the order as one device gets it.
func (o Order) For(device string) Order {
	if own := o.Each[device]; own != nil {
		o.Args.Keywords = o.Args.Keywords.Copy()
		o.Args.Keywords.Update(own)
	}
	o.Each = nil
	return o
}

// Whom returns who the order is for. Unless its function only reads, a target
// must match on fresh grains, and in a dry run too, which shows what a real one would do.
func (o Order) Whom(table *proxy.Table) Who {
	function, _ := table.Entry(proxy.FunctionKind, o.Function) // an unknown one is refused later
	o.Fresh = function.Effect != proxy.Reads && o.Mode != proxy.Offline
	return o.Who
}

// sealed returns the order such that, if some devices follow a plan, no other is changed without one.
func (o Order) sealed() Order {
	for _, own := range o.Each {
		if o.Function == rollout.ApplyFunction && own.Has("plan") && !o.Args.Keywords.Has("plan") {
			o.Args.Keywords = o.Args.Keywords.Copy()
			o.Args.Keywords.Set("plan", rollout.NotPlanned)
		}
	}
	return o
}

// canaries returns how many devices must be changed well before the others start.
func (o Order) canaries() int {
	if o.Canary == 0 && o.Mode == proxy.Real && rollout.Verifies(o.Function, o.Args) {
		return 1
	}
	return o.Canary
}

// failureLimit returns after how many failed devices no more start, or 0.
func (o Order) failureLimit() int {
	if o.MaxFailures == 0 && o.Mode == proxy.Real && (o.HasWaves() || rollout.Verifies(o.Function, o.Args)) {
		return 1
	}
	return o.MaxFailures
}
