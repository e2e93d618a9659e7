package minion

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/internal/fleet"
	"goproxy/internal/salt/config"
	"goproxy/proxy"
	"goproxy/value"
)

// greeter does what a minion does when it starts, once for each id in the life of
// the process, when the id is ready for the jobs that a reactor may answer with.
type greeter struct {
	*minion
	startup config.Startup
	miner   *miner
	nudges  nudges
	greeted map[string]bool
}

func newGreeter(m *minion) *greeter {
	startup := m.client.Settings().Startup
	return &greeter{minion: m, startup: startup, miner: newMiner(m, startup.MineInterval), nudges: make(nudges, 1), greeted: map[string]bool{}}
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
	var mining sync.WaitGroup
	defer mining.Wait()
	mining.Go(func() { g.miner.run(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.nudges:
		}
		var devices []string
		for _, id := range g.client.IDs() {
			if g.greeted[id] || !g.isReady(id) {
				continue
			}
			g.greeted[id] = true
			if g.greet(ctx, id); !g.isControl(id) {
				g.miner.add(id)
				devices = append(devices, id)
			}
		}
		g.runStartupStates(ctx, devices)
	}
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
	all, _ := g.client.Known(id).Grains()
	named := &value.Dict{}
	for _, name := range g.startup.EventGrains {
		if grain, ok := all.Lookup(name); ok {
			named.Set(name, grain)
		}
	}
	return named
}

func (g *greeter) runStartupStates(ctx context.Context, ids []string) {
	if g.startup.Function == "" || len(ids) == 0 || ctx.Err() != nil {
		return
	}
	order := fleet.Order{
		Here: true, Function: g.startup.Function, Args: value.Args{Positional: g.startup.Args},
		User: "startup_states", ShowSecrets: g.ShowSecrets, Ran: g.volunteer(jidRequested),
	}
	if _, err := g.Service.SubmitTo(ctx, order, func() (fleet.Selection, error) { return fleet.Selection{IDs: ids}, nil }); err != nil {
		for _, id := range ids {
			g.Service.Report(id, fmt.Errorf("startup_states has not run: %w", err))
		}
	}
}
