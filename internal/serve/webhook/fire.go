package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/salt/data"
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
		} else if !daemon.IsAmong(got, wanted) {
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
	comment := f.fill(h.comment)
	if f.err != nil {
		return daemon.Receipt{}, f.err
	}
	spec := h.spec
	spec.Args, spec.Target = argsOf(args, kwargs), spec.TargetFor(service.Runtime().Table())
	spec.Waits = true
	if comment != nil { // a long one must not cost the job
		spec.Comment = job.Shorten(value.Str(comment), job.MaxComment)
	}
	ids := slices.DeleteFunc(service.Fleet(), func(id string) bool { return h.devices != nil && !daemon.IsAmong(id, devices) })
	return service.Enqueue(ctx, spec, key, daemon.Choice{Among: ids, Grains: grains.(*value.Dict), Pillar: pillar.(*value.Dict)})
}
