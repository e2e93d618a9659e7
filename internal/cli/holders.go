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

func runningOn(rt *proxy.Runtime) []daemon.Holder {
	cfg := rt.Snapshot().Config()
	return runningIn(cfg.Dir, cfg.StateDir)
}

func runningIn(configDir, stateDir string) []daemon.Holder {
	all, _ := daemon.Holders(stateDir) // one that cannot be found is done without
	return slices.DeleteFunc(all, func(holder daemon.Holder) bool { return !holder.RunsOn(configDir) })
}

func holdersOf(running []daemon.Holder) holders {
	byDevice := holders{}
	for _, holder := range running {
		client := api.Local(holder.Socket)
		for _, id := range holder.Devices {
			byDevice[id] = client
		}
	}
	return byDevice
}

// noteOutdated says so if a holder of any of these devices runs on files that have changed since.
func (a *app) noteOutdated(ctx context.Context, rt *proxy.Runtime, running []daemon.Holder, ids []string) {
	if len(running) == 0 {
		return
	}
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	now := daemon.LoadedBy(ctx, rt.Snapshot())
	var reload, restart []string
	for _, holder := range running {
		switch {
		case !slices.ContainsFunc(holder.Devices, func(id string) bool { return wanted[id] }):
		case holder.Loaded.Functions != now.Functions:
			restart = append(restart, strconv.Itoa(holder.PID))
		case holder.Loaded.Config != now.Config:
			reload = append(reload, strconv.Itoa(holder.PID))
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
