package cli

import (
	"context"
	"errors"
	"slices"

	"goproxy/internal/modules/custom"
	"goproxy/internal/salt/config"
	"goproxy/proxy"
)

// openHost reads the configuration and the trees, and builds the function table.
// The caller must close the host.
func (a *app) openHost(ctx context.Context) (*proxy.Host, error) {
	dir, err := config.Find(a.configDir, a.Getenv)
	if err != nil {
		return nil, err
	}
	snapshot, err := proxy.LoadSnapshot(ctx, dir, a.Getenv, nil)
	if err != nil {
		return nil, err
	}
	for _, warning := range snapshot.Config().Warnings {
		a.warn("%s: warning: %s", warning.Position, warning.Message)
	}
	own, err := custom.Load(ctx, snapshot, a.Modules)
	if err != nil {
		return nil, err
	}
	table, err := proxy.NewTable(slices.Concat(a.Modules, own)...)
	if err != nil {
		return nil, err
	}
	return proxy.NewHost(table, a.Drivers, snapshot)
}

// table returns the function table, also where there is no configuration.
func (a *app) table(ctx context.Context) (*proxy.Table, error) {
	host, err := a.openHost(ctx)
	if errors.Is(err, config.ErrNotFound) {
		return proxy.NewTable(a.Modules...)
	}
	if err != nil {
		return nil, err
	}
	return host.Table(), host.Close()
}
