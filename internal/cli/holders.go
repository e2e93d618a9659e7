package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/serve/api"
	"goproxy/proxy"
)

// holders are the long-lived proxies on this configuration, by the devices that they hold.
type holders map[string]*api.Client

func runningOn(rt *proxy.Runtime) []daemon.Daemon {
	cfg := rt.Snapshot().Config()
	return runningIn(cfg.Dir, cfg.StateDir)
}

func runningIn(configDir, stateDir string) []daemon.Daemon {
	all, _ := daemon.Running(stateDir) // one that cannot be found is done without
	return slices.DeleteFunc(all, func(d daemon.Daemon) bool { return !d.RunsOn(configDir) })
}

func holdersOf(running []daemon.Daemon) holders {
	byDevice := holders{}
	for _, d := range running {
		client := api.Local(d.Socket)
		for _, id := range d.Devices {
			byDevice[id] = client
		}
	}
	return byDevice
}

// noteOutdated says so if a holder of any of these devices runs on files that have changed since.
func (a *app) noteOutdated(ctx context.Context, rt *proxy.Runtime, running []daemon.Daemon, ids []string) {
	if len(running) == 0 {
		return
	}
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	now := daemon.DigestsOf(ctx, rt.Snapshot())
	var reload, restart []string
	for _, d := range running {
		switch {
		case !slices.ContainsFunc(d.Devices, func(id string) bool { return wanted[id] }):
		case d.Loaded.Functions != now.Functions:
			restart = append(restart, strconv.Itoa(d.PID))
		case d.Loaded.Config != now.Config:
			reload = append(reload, strconv.Itoa(d.PID))
		}
	}
	if len(restart) > 0 {
		a.warn("goproxy: note: the Starlark files have changed, and the long-lived proxy still uses the old ones; restart it (process %s)", strings.Join(restart, ", "))
	}
	if len(reload) > 0 {
		a.warn("goproxy: note: the configuration has changed, and the long-lived proxy still uses the old one; reload it with: kill -HUP %s", strings.Join(reload, " "))
	}
}

// ofAll returns the one proxy that holds the whole selection, if there is one
// and the ids are all that it needs to know.
func (h holders) ofAll(selection fleet.Selection) *api.Client {
	if len(selection.Undecided) > 0 || selection.NamesControl() || slices.ContainsFunc(selection.IDs, func(id string) bool { return h[id] != h[selection.IDs[0]] }) {
		return nil
	}
	return h[selection.IDs[0]]
}
