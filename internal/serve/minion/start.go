package minion

import (
	"context"
	"fmt"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/statedir"
)

const startKind, startVersion = "started", 1

// startRecord tells the later owners of a device in a cluster that it has started.
type startRecord struct {
	FleetStart uint64 `json:"fleet_start"`
	// StatesOwed is set until the run of startup_states has begun.
	StatesOwed bool `json:"states_owed,omitempty"`
}

func startOf(custody daemon.Ownership, id string) statedir.Record[startRecord] {
	return statedir.On[startRecord](custody, startKind, id, startVersion)
}

// claimStart returns what is left to do of a device's start. The events are then the caller's to fire.
func (g *greeter) claimStart(custody daemon.Ownership, id string) (events, states bool, err error) {
	record := startOf(custody, id)
	start, _, err := record.Read()
	if err != nil || start.FleetStart >= custody.FleetStart {
		return false, start.StatesOwed, err
	}
	start = startRecord{FleetStart: custody.FleetStart, StatesOwed: g.startup.Function != ""}
	return true, start.StatesOwed, record.Write(start)
}

// owed is the devices that are to run startup_states, and in a cluster their leases.
type owed map[string]daemon.Ownership

// settle records that a device is owed no startup_states. Without an error, every later owner will know.
func (o owed) settle(ctx context.Context, id string) error {
	if err := startOf(o[id], id).Write(startRecord{FleetStart: o[id].FleetStart}); err != nil {
		return fmt.Errorf("the device's start could not be stored: %w", err)
	}
	return o[id].Await(ctx)
}

// settleCancelled keeps a run that was skipped from coming with the next change of
// owner, unless that change is why it was skipped.
func (g *greeter) settleCancelled(ctx context.Context, running *job.Job, o owed) {
	for run := range running.Results {
		if custody, ok := g.Service.Cluster().Ownership(run.Device); run.Outcome == job.Skipped && ok && custody == o[run.Device] {
			if err := o.settle(ctx, run.Device); err != nil && ctx.Err() == nil {
				g.Service.Report(run.Device, err)
			}
		}
	}
}
