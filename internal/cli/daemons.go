package cli

import (
	"slices"

	"goproxy/internal/daemon"
	"goproxy/internal/salt/config"
	"goproxy/internal/serve/cluster"
)

// hasDaemon reports whether a daemon would make a device's scheduled commits. In a cluster only
// the device's owner runs a job, so only a check asks, and that cannot tell.
func hasDaemon(cfg *config.Config, id string) bool {
	daemons, _ := daemon.Running(cfg.StateDir) // one that cannot be found is not relied on
	return cluster.IsConfigured(cfg) || slices.ContainsFunc(daemons, func(daemon daemon.Daemon) bool { return slices.Contains(daemon.Devices, id) })
}
