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
	"goproxy/internal/salt/config"
	"goproxy/proxy"
	"goproxy/value"
)

// greeter does what a minion does when it starts, once for each id in the life of
// the process, when the id is ready for the jobs that a reactor may answer with.
// In a cluster it is once for each start of the whole fleet, whoever owns the device.
type greeter struct {
	*minion
	startup config.Startup
	miner   *miner
	nudges  nudges
	greeted map[string]daemon.Ownership // which is zero outside a cluster
	work    sync.WaitGroup
}

// greetRetry is how soon a device is tried again whose cluster could not tell if it has started.
const greetRetry = 5 * time.Second

func newGreeter(m *minion) *greeter {
	startup := m.client.Settings().Startup
	return &greeter{
		minion: m, startup: startup, miner: newMiner(m, startup.MineInterval), nudges: make(nudges, 1), greeted: map[string]daemon.Ownership{},
	}
}

// nudges wake a loop. They need room for one.
type nudges chan struct{}

func (n nudges) send() {
	select {
	case n <- struct{}{}:
	default:
	}
}

func (g *greeter) nudge() { g.nudges.send() }

func (g *greeter) run(ctx context.Context) {
	defer g.work.Wait()
	g.work.Go(func() { g.miner.run(ctx) })
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.nudges:
		case <-retry:
		}
		if !g.greetAll(ctx) {
			retry = time.After(greetRetry)
		}
	}
}

// greetAll starts the ids that are ready, and reports whether none of them has to wait.
func (g *greeter) greetAll(ctx context.Context) (done bool) {
	var devices []string
	cluster, leases, done := g.Service.Cluster(), owed{}, true
	for _, id := range g.client.IDs() {
		custody, isOurs := daemon.Ownership{}, true
		isShared := cluster != nil && !g.isControl(id)
		if isShared {
			custody, isOurs = cluster.Ownership(id)
		}
		if !isOurs || isShared && ctx.Err() != nil {
			done = false
			continue
		}
		if under, greeted := g.greeted[id]; greeted && under == custody || !g.isReady(id) {
			continue
		}
		events, states := true, true
		if isShared {
			var err error
			if events, states, err = g.claimStart(custody, id); err != nil {
				g.Service.Report(id, fmt.Errorf("its start is put off: %w", err))
				done = false
				continue
			}
		}
		if g.greeted[id] = custody; events {
			g.greet(ctx, id)
		}
		if g.isControl(id) {
			continue
		}
		if g.miner.add(id); states && (g.startup.Function == "" || !g.leavesToSaltProxy(id, "startup_states")) {
			devices, leases[id] = append(devices, id), custody
		}
	}
	g.runStartupStates(ctx, devices, leases)
	return done
}

func (g *greeter) isControl(id string) bool {
	return slices.Contains(g.Controls, id) && !slices.Contains(g.Service.IDs(), id)
}

// isReady holds once salt-proxy would have started: signed in, and on its device.
func (g *greeter) isReady(id string) bool {
	health := g.health(id)
	return g.client.HasJoined(id) && (health == proxy.Up || health == proxy.NoLogin || g.isControl(id))
}

func (g *greeter) greet(ctx context.Context, id string) {
	fire := func(tag string, data any, grains *value.Dict) {
		if err := g.client.FireWithGrains(ctx, id, tag, data, grains); err != nil && ctx.Err() == nil {
			g.Service.Report(id, fmt.Errorf("the event %s may not have been fired: %w", tag, err))
		}
	}
	if g.isControl(id) {
		fire("salt/deltaproxy/start", &value.Dict{}, nil)
	}
	message, grains := fmt.Sprintf("Minion %s started at %s", id, time.Now().Format(time.ANSIC)), g.eventGrains(id)
	if g.startup.LegacyEvent {
		fire("minion_start", message, grains)
	}
	fire("salt/minion/"+id+"/start", message, grains)
}

// eventGrains returns the grains that start_event_grains names, or nil without it.
func (g *greeter) eventGrains(id string) *value.Dict {
	if len(g.startup.EventGrains) == 0 {
		return nil
	}
	all, _ := g.client.Cached(id).Grains()
	named := &value.Dict{}
	for _, name := range g.startup.EventGrains {
		if grain, ok := all.Lookup(name); ok {
			named.Set(name, grain)
		}
	}
	return named
}

func (g *greeter) runStartupStates(ctx context.Context, ids []string, leases owed) {
	if g.startup.Function == "" || len(ids) == 0 || ctx.Err() != nil {
		return
	}
	spec := job.Spec{
		Here: true, Function: g.startup.Function, Args: value.Args{Positional: g.startup.Args},
		User: "startup_states", ShowSecrets: g.ShowSecrets, Ran: g.volunteer(jidRequested),
	}
	isShared := g.Service.Cluster() != nil
	if isShared {
		spec.Starting = leases.settle
	}
	running, err := g.Service.SubmitTo(ctx, spec, func() (fleet.Selection, error) { return fleet.Selection{IDs: ids}, nil })
	if err != nil {
		for _, id := range ids {
			g.Service.Report(id, fmt.Errorf("startup_states has not run: %w", err))
		}
	} else if isShared {
		g.work.Go(func() { g.settleCancelled(ctx, running, leases) })
	}
}
