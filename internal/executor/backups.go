package executor

import (
	"context"
	"strings"

	"goproxy/internal/backup/query"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/salt/config"
	"goproxy/internal/serve/cluster"
	"goproxy/internal/source"
	"goproxy/internal/statedir"
)

// OpenBackups returns the backups of the configuration in dir. It looks up the configuration's secrets only
// if it needs them to find the records, since an outage is when backups are read. The caller must close it.
func OpenBackups(ctx context.Context, dir string, getenv func(string) string, choose func(context.Context, job.Target) (fleet.Listing, error)) (query.Reader, error) {
	cfg, err := config.Load(dir, getenv, nil)
	if err != nil || cluster.IsConfigured(cfg) || strings.Contains(cfg.StateDir, "sdb:") {
		if cfg, _, err = source.LoadConfig(ctx, dir, getenv); err != nil {
			return nil, err
		}
	}
	if !cluster.IsConfigured(cfg) {
		return fleet.Backups(statedir.Dir(cfg.StateDir), choose), nil
	}
	client, err := cluster.Dial(ctx, cfg)
	if err != nil {
		return nil, err
	}
	records := fleet.Backups(client.Lease(""), choose)
	records.Release = client.Close
	return records, nil
}
