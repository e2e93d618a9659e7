package cli

import (
	"context"
	"errors"

	"goproxy/internal/fleet"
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
			job, err := a.submitToServer(ctx, server, order)
			return job, func() {}, err
		}
	}
	rt, err := a.openRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	order.User = a.user()
	order = withTestSetting(order, rt.Snapshot().Config().Test)
	var (
		history jobs.History = historyOf(rt)
		job     *api.Job
	)
	flush := a.returnerFlush(ctx, rt, order.Mode)
	closeAll := func() { _, _ = history.Close(), rt.Close() }
	if order.Mode == proxy.Offline || !cluster.IsConfigured(rt.Snapshot().Config()) {
		job, err = a.startOnHost(ctx, rt, history, order)
	} else if client, dialErr := dialCluster(ctx, rt); dialErr != nil {
		err = dialErr
	} else {
		history = client
		job, err = a.startInCluster(ctx, rt, client, order)
	}
	if err != nil {
		closeAll()
		return nil, nil, err
	}
	return job, func() { flush(); closeAll() }, nil
}

// startOnHost starts an order on this configuration, and leaves each held device to its holder.
func (a *app) startOnHost(ctx context.Context, rt *proxy.Runtime, history jobs.History, order fleet.Order) (*api.Job, error) {
	if err := rt.Table().Check(proxy.FunctionKind, order.Function); err != nil {
		return nil, err
	}
	f := forwarder{app: a, rt: rt, history: history}
	if order.Mode != proxy.Offline {
		f.running = runningOn(rt)
	}
	if len(f.running) > 0 {
		f.holders, f.expect = holdersOf(f.running), a.digestsOf(ctx, rt, order)
	}
	// The daemon has the devices' connections and a master's pillar, which the target may need.
	if len(order.IDs) == 0 && f.holdsTheFleet(ctx) {
		if job, err := f.submit(ctx, api.Local(f.running[0].Socket), order); !errors.Is(err, errRunHere) {
			return job, err
		}
		f.holders = nil
	}
	selection, err := fleet.Select(ctx, rt, order.Whom(rt.Table()))
	if err != nil {
		return nil, err
	}
	rt.SetSelected(selection.All())
	if master := rt.Snapshot().Master(); master != nil {
		master.Enrol(selection.All())
		if _, err := rt.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	if holder := f.holders.ofAll(selection); holder != nil {
		order.Who = fleet.Who{IDs: selection.IDs}
		if job, err := f.submit(ctx, holder, order); !errors.Is(err, errRunHere) {
			return job, err
		}
		f.holders = nil
	}
	job, err := (&fleet.Runner{Runtime: rt, History: history, Around: f.around}).Start(ctx, order, selection)
	if err != nil {
		return nil, err
	}
	return &api.Job{JID: job.JID, Devices: job.Devices, Runs: job.Runs}, nil
}
