package cli

import (
	"context"
	"errors"

	"goproxy/internal/fleet"
	"goproxy/internal/fleet/resident"
	"goproxy/internal/jobs"
	"goproxy/internal/serve/api"
	"goproxy/internal/serve/cluster"
	"goproxy/proxy"
)

// startJob starts an order wherever it is to run. The caller must release the job once it has ended.
func (a *app) startJob(ctx context.Context, order fleet.Order) (_ *api.Job, release func(), _ error) {
	if order.Mode != proxy.Offline {
		if server, err := a.server(); err != nil {
			return nil, nil, err
		} else if server != nil {
			job, err := server.Submit(ctx, order, server)
			return job, func() {}, err
		}
	}
	host, err := a.openHost(ctx)
	if err != nil {
		return nil, nil, err
	}
	order.User = a.user()
	var (
		history jobs.History = historyOf(host)
		job     *api.Job
	)
	flush := a.returnerFlush(ctx, host, order.Mode)
	closeAll := func() { _, _ = history.Close(), host.Close() }
	if order.Mode == proxy.Offline || !cluster.IsConfigured(host.Snapshot().Config()) {
		job, err = a.startOnHost(ctx, host, history, order)
	} else if client, dialErr := dialCluster(ctx, host); dialErr != nil {
		err = dialErr
	} else {
		history = client
		job, err = startInCluster(ctx, host, client, order)
	}
	if err != nil {
		closeAll()
		return nil, nil, err
	}
	return job, func() { flush(); closeAll() }, nil
}

// startOnHost starts an order on this configuration, and leaves each held device to its holder.
func (a *app) startOnHost(ctx context.Context, host *proxy.Host, history jobs.History, order fleet.Order) (*api.Job, error) {
	if err := host.Table().Check(proxy.FunctionKind, order.Function); err != nil {
		return nil, err
	}
	var running []resident.Holder
	if order.Mode != proxy.Offline {
		running = runningOn(host)
	}
	if len(order.IDs) == 0 && isSoleMinion(ctx, host, running) {
		// Only the minion has the master's pillar, which the target may depend on.
		a.noteOutdated(ctx, host, running, running[0].Devices)
		return api.Local(running[0].Socket).Submit(ctx, order, history)
	}
	selection, err := fleet.Select(ctx, host, order.Who)
	if err != nil {
		return nil, err
	}
	if master := host.Snapshot().Master(); master != nil {
		master.Enrol(selection.All())
		if _, err := host.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	a.noteOutdated(ctx, host, running, selection.All())
	held := holdersOf(running)
	if holder := held.ofAll(selection); holder != nil {
		order.Who = fleet.Who{IDs: selection.IDs}
		if job, err := holder.Submit(ctx, order, history); !errors.Is(err, api.ErrNotTaken) {
			return job, err
		}
		held = nil
	}
	runner := fleet.Runner{Host: host, History: history, Around: forwarder{held, history}.around}
	job, err := runner.Start(ctx, order, selection)
	if err != nil {
		return nil, err
	}
	return &api.Job{JID: job.JID, Devices: job.Devices, Runs: job.Runs}, nil
}
