package minion

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/config"
	"goproxy/proxy"
	"goproxy/value"
)

// startup does what a minion does when it starts, once for each id in the life of
// the process, when the id is ready for the jobs that a reactor may answer with.
// In a cluster it is once for each start of the whole fleet, whoever owns the device.
type startup struct {
	*minion
	settings config.Startup
	mine     *mineUpdater
	wakeup   parallel.Wakeup
	started  map[string]daemon.Ownership // which is zero outside a cluster
	work     sync.WaitGroup
}

// startupRetry is how soon a device is tried again whose cluster could not tell if it has started.
const startupRetry = 5 * time.Second

func newStartup(m *minion) *startup {
	settings := m.client.Settings().Startup
	mine := &mineUpdater{minion: m, interval: settings.MineInterval, slots: make(parallel.Slots, maxMineUpdates), timers: map[string]*time.Timer{}}
	return &startup{minion: m, settings: settings, mine: mine, wakeup: make(parallel.Wakeup, 1), started: map[string]daemon.Ownership{}}
}

func (s *startup) run(ctx context.Context) {
	defer s.work.Wait()
	defer s.mine.drain()
	var retry <-chan time.Time
	for s.wakeup.Wait(ctx, retry) {
		if !s.startAll(ctx) {
			retry = time.After(startupRetry)
		}
	}
}

// startAll starts the ids that are ready, and reports whether none of them has to wait.
func (s *startup) startAll(ctx context.Context) (done bool) {
	var devices []string
	cluster, leases, done := s.Service.Cluster(), pendingStartup{}, true
	for _, id := range s.client.IDs() {
		ownership, isOurs := daemon.Ownership{}, true
		isShared := cluster != nil && !s.isControl(id)
		if isShared {
			ownership, isOurs = cluster.Ownership(id)
		}
		if !isOurs || isShared && ctx.Err() != nil {
			done = false
			continue
		}
		if under, started := s.started[id]; started && under == ownership || !s.isReady(id) {
			continue
		}
		events, states := true, true
		if isShared {
			var err error
			if events, states, err = s.claimStart(ownership, id); err != nil {
				s.Service.Report(id, fmt.Errorf("its start is put off: %w", err))
				done = false
				continue
			}
		}
		if s.started[id] = ownership; events {
			s.fireStartEvents(ctx, id)
		}
		if s.isControl(id) {
			continue
		}
		if s.mine.add(ctx, id); states && (s.settings.Function == "" || !s.leavesToSaltProxy(id, "startup_states")) {
			devices, leases[id] = append(devices, id), ownership
		}
	}
	s.runStartupStates(ctx, devices, leases)
	return done
}

func (s *startup) isControl(id string) bool {
	return slices.Contains(s.Controls, id) && !slices.Contains(s.Service.IDs(), id)
}

// isReady reports whether salt-proxy would have started by now: signed in, and connected to its device.
func (s *startup) isReady(id string) bool {
	health := s.health(id)
	return s.client.HasJoined(id) && (health == proxy.Up || health == proxy.NoLogin || s.isControl(id))
}

func (s *startup) fireStartEvents(ctx context.Context, id string) {
	fire := func(tag string, data any, grains *value.Dict) {
		if err := s.client.Fire(ctx, id, tag, data, grains); err != nil && ctx.Err() == nil {
			s.Service.Report(id, fmt.Errorf("the event %s may not have been fired: %w", tag, err))
		}
	}
	if s.isControl(id) {
		fire("salt/deltaproxy/start", &value.Dict{}, nil)
	}
	message, grains := fmt.Sprintf("Minion %s started at %s", id, time.Now().Format(time.ANSIC)), s.eventGrains(id)
	if s.settings.LegacyEvent {
		fire("minion_start", message, grains)
	}
	fire("salt/minion/"+id+"/start", message, grains)
}

// eventGrains returns the grains that start_event_grains names, or nil without it.
func (s *startup) eventGrains(id string) *value.Dict {
	if len(s.settings.EventGrains) == 0 {
		return nil
	}
	all, _ := s.client.Cached(id).Grains()
	named := &value.Dict{}
	for _, name := range s.settings.EventGrains {
		if grain, ok := all.Lookup(name); ok {
			named.Set(name, grain)
		}
	}
	return named
}

func (s *startup) runStartupStates(ctx context.Context, ids []string, leases pendingStartup) {
	if s.settings.Function == "" || len(ids) == 0 || ctx.Err() != nil {
		return
	}
	spec := job.Spec{
		Request: proxy.Request{Function: s.settings.Function, Args: value.Args{Positional: s.settings.Args}, User: "startup_states", ShowSecrets: s.ShowSecrets},
		Here:    true, Ran: s.sendReturn(jidRequested),
	}
	isShared := s.Service.Cluster() != nil
	if isShared {
		spec.Starting = leases.markStarted
	}
	running, err := s.Service.SubmitTo(ctx, spec, func() (fleet.Selection, error) { return fleet.Selection{IDs: ids}, nil })
	if err != nil {
		for _, id := range ids {
			s.Service.Report(id, fmt.Errorf("startup_states has not run: %w", err))
		}
	} else if isShared {
		s.work.Go(func() { s.markSkipped(ctx, running, leases) })
	}
}
