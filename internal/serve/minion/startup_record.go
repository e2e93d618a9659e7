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
	// StatesPending is set until the run of startup_states has begun.
	StatesPending bool `json:"states_owed,omitempty"`
}

func startOf(ownership daemon.Ownership, id string) statedir.Record[startRecord] {
	return statedir.On[startRecord](ownership, startKind, id, startVersion)
}

// claimStart returns what is left to do of a device's start. The events are then the caller's to fire.
func (s *startup) claimStart(ownership daemon.Ownership, id string) (events, states bool, err error) {
	record := startOf(ownership, id)
	start, _, err := record.Read()
	if err != nil || start.FleetStart >= ownership.FleetStart {
		return false, start.StatesPending, err
	}
	start = startRecord{FleetStart: ownership.FleetStart, StatesPending: s.settings.Function != ""}
	return true, start.StatesPending, record.Write(start)
}

// pendingStartup is the devices that are to run startup_states, and in a cluster their leases.
type pendingStartup map[string]daemon.Ownership

// markStarted records that a device's startup_states are no longer pending. Without an error, every later owner will know.
func (o pendingStartup) markStarted(ctx context.Context, id string) error {
	if err := startOf(o[id], id).Write(startRecord{FleetStart: o[id].FleetStart}); err != nil {
		return fmt.Errorf("the device's start could not be stored: %w", err)
	}
	return o[id].Await(ctx)
}

// markSkipped keeps a run that was skipped from coming with the next change of
// owner, unless that change is why it was skipped.
func (s *startup) markSkipped(ctx context.Context, running *job.Job, o pendingStartup) {
	for run := range running.Results {
		if ownership, ok := s.Service.Cluster().Ownership(run.Device); run.Outcome == job.Skipped && ok && ownership == o[run.Device] {
			if err := o.markStarted(ctx, run.Device); err != nil && ctx.Err() == nil {
				s.Service.Report(run.Device, err)
			}
		}
	}
}
