package cli

import (
	"context"
	"errors"

	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/serve/api"
	"goproxy/internal/serve/cluster"
	"goproxy/proxy"
)

// startJob starts an order wherever it is to run. The caller must release the job once it has ended.
func (a *app) startJob(ctx context.Context, spec job.Spec) (_ *job.Job, release func(), _ error) {
	if spec.Mode != proxy.Offline {
		if server, err := a.server(); err != nil {
			return nil, nil, err
		} else if server != nil {
			running, err := a.submitToServer(ctx, server, spec)
			return running, func() {}, err
		}
	}
	rt, err := a.openRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	spec.User = a.user()
	spec = withTestSetting(spec, rt.Snapshot().Config().Test)
	var (
		history job.History = historyOf(rt)
		running *job.Job
	)
	flush := a.returnerFlush(ctx, rt, spec.Mode)
	closeAll := func() { _, _ = history.Close(), rt.Close() }
	if spec.Mode == proxy.Offline || !cluster.IsConfigured(rt.Snapshot().Config()) {
		running, err = a.startOnHost(ctx, rt, history, spec)
	} else if client, dialErr := dialCluster(ctx, rt); dialErr != nil {
		err = dialErr
	} else {
		history = client
		running, err = a.startInCluster(ctx, rt, client, spec)
	}
	if err != nil {
		closeAll()
		return nil, nil, err
	}
	return running, func() { flush(); closeAll() }, nil
}

// startOnHost starts an order on this configuration, and leaves each held device to its holder.
func (a *app) startOnHost(ctx context.Context, rt *proxy.Runtime, history job.History, spec job.Spec) (*job.Job, error) {
	if err := rt.Table().Check(proxy.FunctionKind, spec.Function); err != nil {
		return nil, err
	}
	f := forwarder{app: a, rt: rt, history: history}
	if spec.Mode != proxy.Offline {
		f.running = runningOn(rt)
	}
	if len(f.running) > 0 {
		f.holders, f.expect = holdersOf(f.running), a.digestsOf(ctx, rt, spec)
	}
	// The daemon has the devices' connections and a master's pillar, which the target may need.
	if len(spec.IDs) == 0 && f.holdsTheFleet(ctx) {
		if running, err := f.submit(ctx, api.Local(f.running[0].Socket), spec); !errors.Is(err, errRunHere) {
			return running, err
		}
		f.holders = nil
	}
	selection, err := fleet.Select(ctx, rt, spec.TargetFor(rt.Table()))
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
		spec.Target = job.Target{IDs: selection.IDs}
		if running, err := f.submit(ctx, holder, spec); !errors.Is(err, errRunHere) {
			return running, err
		}
		f.holders = nil
	}
	return (&fleet.Runner{Runtime: rt, History: history, Around: f.around}).Start(ctx, spec, selection)
}
