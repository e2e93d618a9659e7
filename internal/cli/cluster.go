package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/serve/api"
	"goproxy/internal/serve/cluster"
	"goproxy/proxy"
)

// dialCluster makes a runtime see what its cluster has on record. The caller must close the client.
func dialCluster(ctx context.Context, rt *proxy.Runtime) (*cluster.Client, error) {
	client, err := cluster.Dial(ctx, rt.Snapshot().Config())
	if err == nil {
		rt.Share(client)
	}
	return client, err
}

// startInCluster starts an order, each of whose runs is made by the device's owner.
func (a *app) startInCluster(ctx context.Context, rt *proxy.Runtime, client *cluster.Client, spec job.Spec) (*job.Job, error) {
	if err := rt.Table().Check(proxy.FunctionKind, spec.Function); err != nil {
		return nil, err
	}
	selection, err := selectInCluster(ctx, rt, spec.TargetFor(rt.Table()))
	if err == nil {
		err = client.Enter(ctx)
	}
	if err != nil {
		return nil, err
	}
	spec.Expect = a.clusterDigests(ctx, rt, spec)
	return (&fleet.Runner{Runtime: rt, History: client, Around: daemon.Dispatching(client), InCluster: true}).Start(ctx, spec, selection)
}

// selectInCluster refuses a device outside the inventory, which no instance would own.
func selectInCluster(ctx context.Context, rt *proxy.Runtime, target job.Target) (fleet.Selection, error) {
	ids, err := rt.Inventory(ctx)
	if err != nil {
		return fleet.Selection{}, err
	}
	selection, err := fleet.SelectAmong(ctx, rt, target, func() ([]string, error) { return ids, nil })
	for _, id := range target.IDs {
		if slices.Contains(selection.IDs, id) && !slices.Contains(ids, id) {
			return fleet.Selection{}, fmt.Errorf("%w: '%s' is not in the cluster's inventory", fleet.ErrNoDevice, id)
		}
	}
	return selection, err
}

func clusterStatus(ctx context.Context, rt *proxy.Runtime, target job.Target) (all api.Statuses, err error) {
	client, err := dialCluster(ctx, rt)
	if err != nil {
		return all, err
	}
	defer client.Close()
	if target.IsEmpty() {
		target.Expr = "*"
	}
	selection, err := selectInCluster(ctx, rt, target)
	if err == nil {
		all.Devices, err = client.Status(ctx, selection.All())
	}
	return all, err
}

var errClusterWho = errors.New("an instance of a cluster takes its share of the whole fleet; to tie devices to some instances, use cluster:sites")

// joinCluster makes a runtime an instance of its cluster, if it has one. It returns nil otherwise.
func joinCluster(ctx context.Context, rt *proxy.Runtime, target job.Target) (*cluster.Instance, error) {
	cfg := rt.Snapshot().Config()
	switch {
	case !cluster.IsConfigured(cfg):
		return nil, nil
	case !target.IsEmpty():
		return nil, errClusterWho
	}
	instance, err := cluster.Join(ctx, cfg)
	if err == nil {
		rt.Share(instance)
	}
	return instance, err
}
