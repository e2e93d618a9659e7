package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

var (
	// ErrIgnored reports a payload that does not meet the hook's conditions.
	ErrIgnored = errors.New("the payload does not meet the condition")
	// ErrNoPath comes with [ErrIgnored] if the payload lacks a condition's path, as when the sender has renamed it.
	ErrNoPath = errors.New("it has no such path")
	// ErrFetch reports that a hook which only fetches could not.
	ErrFetch = errors.New("the fetch failed")
	// ErrPayload reports a payload that lacks what the hook takes from it.
	ErrPayload = errors.New("the payload does not fit the hook")
)

// Fire stores the hook's job for a payload, unless a delivery with the same [Hook.Key]
// has been accepted before. After an error nothing runs. The receipt of a hook that only fetches is empty.
func (h *Hook) Fire(ctx context.Context, service *daemon.Service, key string, payload any) (daemon.Receipt, error) {
	for path, wanted := range h.when.All() {
		if got, found := data.Traverse(payload, value.Str(path), data.Delimiter); !found {
			return daemon.Receipt{}, fmt.Errorf("%w on %s: %w", ErrIgnored, value.Str(path), ErrNoPath)
		} else if !isAmong(got, wanted) {
			return daemon.Receipt{}, fmt.Errorf("%w on %s", ErrIgnored, value.Str(path))
		}
	}
	// If the fetch fails, the job waits for one that works.
	if err := service.Fetch(ctx, h.fetches || isPush(payload)); h.spec.Function == "" {
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrFetch, err)
		}
		return daemon.Receipt{}, err
	}
	f := filler{Hook: h, payload: payload}
	args, kwargs, devices, grains, pillar := f.fillEach(h.args), f.fillEach(h.kwargs), f.fill(h.devices), f.fillEach(h.grains), f.fillEach(h.pillar)
	if f.err != nil {
		return daemon.Receipt{}, f.err
	}
	spec := h.spec
	spec.Args, spec.Target = argsOf(args, kwargs), spec.TargetFor(service.Runtime().Table())
	spec.Waits = true
	return service.Enqueue(ctx, spec, key, func() (fleet.Selection, error) {
		ids := slices.DeleteFunc(service.Fleet(), func(id string) bool { return h.devices != nil && !isAmong(id, devices) })
		if len(ids) == 0 {
			return fleet.Selection{}, errNobody
		}
		selection, err := fleet.SelectAmong(ctx, service.Runtime(), spec.Target, func() ([]string, error) { return ids, nil })
		if err != nil {
			return fleet.Selection{}, err
		}
		return narrow(ctx, service.Runtime(), spec, selection, grains.(*value.Dict), pillar.(*value.Dict))
	})
}

var errNobody = fmt.Errorf("%w the payload", fleet.ErrNoDevice)

// narrow keeps the devices whose grains and pillar have the wanted values.
func narrow(ctx context.Context, rt *proxy.Runtime, spec job.Spec, all fleet.Selection, grains, pillar *value.Dict) (fleet.Selection, error) {
	if grains.Len()+pillar.Len() == 0 {
		return all, nil
	}
	// A device that is resolved later would have to meet the target alone.
	all, err := fleet.ResolveTargets(ctx, rt, spec.Expr, spec.Parallel, all)
	if err != nil {
		return fleet.Selection{}, err
	}
	return fleet.Narrow(ctx, rt, all, fleet.Condition{
		Paths: value.Strs(grains.Keys()), ReadsPillar: pillar.Len() > 0, Target: spec.Target,
		Matches: func(call *proxy.Call) bool { return hasAll(call.Grains(), grains) && hasAll(call.Pillar(), pillar) },
	})
}

func hasAll(root, wanted *value.Dict) bool {
	for path, want := range wanted.All() {
		if got, found := data.Traverse(root, value.Str(path), data.Delimiter); !found || !isAmong(got, want) {
			return false
		}
	}
	return true
}

// isAmong reports whether v equals wanted, or an item of it if that is a list.
func isAmong(v, wanted any) bool {
	choices := value.OneOrMany(wanted)
	return slices.ContainsFunc(choices, func(choice any) bool { return value.Equal(v, choice) })
}
