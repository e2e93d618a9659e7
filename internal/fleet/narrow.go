package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/data"
	"goproxy/proxy"
)

// Condition is a test of a device's grains and pillar.
type Condition struct {
	// Paths are the paths into grains that it reads, such as mlag:domain.
	Paths       []string
	ReadsPillar bool
	// Target says how fresh the grains must be. It names no device.
	Target  job.Target
	Matches func(*proxy.Call) bool
}

// Narrow keeps the devices of a resolved selection that meet a condition. It asks
// a device only where the answer would otherwise rest on made-up grains.
func Narrow(ctx context.Context, rt *proxy.Runtime, resolved Selection, condition Condition) (Selection, error) {
	readsDevice := sync.OnceValue(func() bool { return pillarReadsDevice(rt.Snapshot(), rt.Table()) })
	var grains []string
	for _, path := range condition.Paths {
		grains = append(grains, strings.Split(path, data.Delimiter)[0])
	}
	verdicts := parallel.Map(resolved.IDs, job.DefaultParallel, func(id string) (v verdict) {
		inDoubt, isStale := false, false
		v.err = rt.With(ctx, id, proxy.StoredGrains, func(call *proxy.Call) error {
			v.matched = condition.Matches(call)
			inDoubt = slices.ContainsFunc(grains, call.GuessesGrain) ||
				condition.ReadsPillar && (call.LacksGrains() || call.HasPlaceholders() && readsDevice())
			isStale = condition.Target.Fresh && (slices.ContainsFunc(grains, call.IsDeviceGrain) || condition.ReadsPillar && readsDevice())
			return nil
		})
		if ifDown := ifDown(condition.Target, v.matched); inDoubt || isStale {
			v.err = rt.With(ctx, id, proxy.LiveGrains, func(call *proxy.Call) error {
				v.matched = condition.Matches(call)
				return nil
			})
			if v.unreachable = errors.Is(v.err, proxy.ErrUnreachable); v.unreachable && !inDoubt && ifDown != nil {
				return verdict{matched: *ifDown}
			}
		}
		return v
	})
	kept := Selection{Undecided: slices.Clone(resolved.Undecided), controls: resolved.controls}
	for i, v := range verdicts {
		kept.add(resolved.IDs[i], v)
	}
	if len(kept.All()) == 0 {
		return Selection{}, fmt.Errorf("%w the grains and pillar that were asked for", ErrNoDevice)
	}
	return kept, context.Cause(ctx)
}
