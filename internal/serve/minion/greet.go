package minion

import (
	"context"
	"fmt"
	"slices"
	"time"

	"goproxy/internal/salt/master"
	"goproxy/proxy"
)

// greeter fires each id's start event, once in the life of the process, when the
// id is ready for the jobs that a reactor may answer it with.
type greeter struct {
	*minion
	nudges  chan struct{}
	greeted map[string]bool
}

func newGreeter(m *minion) *greeter {
	return &greeter{minion: m, nudges: make(chan struct{}, 1), greeted: map[string]bool{}}
}

func (g *greeter) nudge() {
	select {
	case g.nudges <- struct{}{}:
	default:
	}
}

func (g *greeter) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.nudges:
		}
		for _, id := range g.client.IDs() {
			if !g.greeted[id] && g.isReady(id) {
				g.greeted[id] = true
				g.greet(ctx, id)
			}
		}
	}
}

// isReady holds once salt-proxy would have started: signed in, and on its device.
func (g *greeter) isReady(id string) bool {
	if g.client.Status(id).State != master.Joined {
		return false
	}
	health := g.health(id)
	return health == proxy.Up || health == proxy.NoLogin || slices.Contains(g.Controls, id) && !slices.Contains(g.Service.IDs(), id)
}

func (g *greeter) greet(ctx context.Context, id string) {
	message := fmt.Sprintf("Minion %s started at %s", id, time.Now().Format(time.ANSIC))
	for _, tag := range []string{"minion_start", "salt/minion/" + id + "/start"} {
		if err := g.client.Fire(ctx, id, tag, message); err != nil && ctx.Err() == nil {
			g.Service.Report(id, fmt.Errorf("the event %s may not have been fired: %w", tag, err))
		}
	}
}
