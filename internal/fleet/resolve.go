package fleet

import (
	"cmp"
	"context"
	"errors"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/proxy"
)

// ResolveTargets asks the devices that are undecided for want of their grains, so many at
// once or else [job.DefaultParallel], and tries the target on them again. It only reads.
func ResolveTargets(ctx context.Context, rt *proxy.Runtime, target string, atOnce int, selection Selection) (Selection, error) {
	return resolve(ctx, target, atOnce, selection, newMatcher(rt, job.Target{Expr: target}).online)
}

// resolveByOwners is [ResolveTargets] in a cluster, where a device's owner may be the only instance that can reach it.
func (r Runner) resolveByOwners(ctx context.Context, spec job.Spec, selection Selection) (Selection, error) {
	var asked Selection
	for _, device := range selection.Undecided {
		if errors.Is(device.Err, ErrNeedsContact) {
			asked.IDs = append(asked.IDs, device.ID)
		}
	}
	if len(asked.IDs) == 0 {
		return selection, nil
	}
	ping, err := r.Start(ctx, job.Spec{Request: proxy.Request{Function: "test.ping", User: spec.User}, Strategy: job.Strategy{Parallel: spec.Parallel}}, asked) // it stores the grains
	if err != nil {
		return Selection{}, err
	}
	runs := map[string]job.DeviceResult{}
	for run := range ping.Results {
		runs[run.Device] = run
	}
	m := newMatcher(r.Runtime, job.Target{Expr: spec.Expr})
	return resolve(ctx, spec.Expr, spec.Parallel, selection, func(ctx context.Context, id string) verdict {
		if run := runs[id]; !run.Outcome.Succeeded() {
			return verdict{unreachable: run.Outcome == job.Unreachable, err: errors.New(run.Cause())}
		}
		if v := m.offline(ctx, id); !errors.Is(v.err, ErrNeedsContact) {
			return v
		}
		return m.online(ctx, id) // what users' grains functions give is not stored
	})
}

func resolve(ctx context.Context, target string, atOnce int, selection Selection, ask func(context.Context, string) verdict) (Selection, error) {
	if len(selection.Undecided) == 0 {
		return selection, nil
	}
	verdicts := parallel.Map(selection.Undecided, cmp.Or(atOnce, job.DefaultParallel), func(device Undecided) verdict {
		if !errors.Is(device.Err, ErrNeedsContact) {
			return verdict{}
		}
		if v := ask(ctx, device.ID); !v.unreachable || device.ifDown == nil {
			return v
		}
		return verdict{matched: *device.ifDown}
	})
	resolved, taken := Selection{controls: selection.controls}, 0
	for i, device := range selection.Undecided {
		upTo := min(max(device.place, taken), len(selection.IDs))
		resolved.IDs, taken = append(resolved.IDs, selection.IDs[taken:upTo]...), upTo
		if errors.Is(device.Err, ErrNeedsContact) {
			resolved.add(device.ID, verdicts[i])
		} else {
			resolved.Undecided = append(resolved.Undecided, device)
		}
	}
	resolved.IDs = append(resolved.IDs, selection.IDs[taken:]...)
	return resolved, cmp.Or(context.Cause(ctx), resolved.checkAny(target))
}
