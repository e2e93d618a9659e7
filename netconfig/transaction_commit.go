package netconfig

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
)

// Commit makes the gathered loads one commit and one save, and gives each its final result.
// If that fails, the transaction is dropped. In a plan it does nothing.
func (t *Transaction) Commit(ctx context.Context) (result Result, err error) {
	switch {
	case t.plan != nil:
		return Result{}, nil
	case len(t.open) == 1 && t.synced == 0 && !t.open[0].Hold: // its commit gives its diff
		only := t.open[0]
		result, err = t.h.Apply(WithSource(ctx, only.source), only.Change)
		only.Result, only.Err, only.synced = result, err, true
	default:
		if err := t.Sync(ctx); err != nil {
			return Result{}, err
		}
		result, err = t.commit(ctx, t.h, Change{}, origin{})
	}
	if err == nil {
		err = t.holdRest(ctx)
	}
	if err = errors.Join(err, finish(t.open)); err == nil {
		t.close()
		return result, nil
	}
	t.spareHarmless(ctx, err)
	t.fail("")
	t.refusals++
	return result, t.failure
}

// commit sends the synced loads that are not held, with the timer and the checks of how.
func (t *Transaction) commit(ctx context.Context, h *Handle, how Change, from origin) (all Result, err error) {
	how.Base = t.base()
	parts := [][]*Load{toSend(t.firm())}
	if len(parts[0]) == 0 {
		return Result{}, nil
	}
	if how.RevertAfter == 0 {
		if parts, how.AllowLockout, err = t.partByLockout(ctx, parts[0]); err != nil {
			resolve(toSend(t.firm()), Result{}, err)
			return Result{}, err
		}
	}
	for _, part := range parts {
		batch := batchOf(part)
		how.Replace, how.AllowLockout = batch.Replace, how.AllowLockout || len(parts) > 1 && part[0].AllowLockout
		batch.Change, batch.origin = how, from
		if len(parts) == 1 && len(t.firm()) == len(t.open) && t.configsAt != "" && t.configs.Running != "" {
			batch.known, batch.knownAt = t.configs, t.configsAt
		}
		result, err := h.apply(ctx, batch)
		resolve(part, result, err)
		if len(parts) == 1 {
			return result, err
		}
		if result.Committed {
			all.Diff, all.Committed = strings.TrimSpace(all.Diff+"\n"+result.Diff), true
		}
		if how = (Change{}); err != nil {
			return all, err
		}
	}
	return all, nil
}

// partByLockout keeps one state's allow_lockout from covering the others. It returns the commits to make,
// and whether a single one may pass the guard. It takes several only if both kinds of load may cut goproxy off.
func (t *Transaction) partByLockout(ctx context.Context, loads []*Load) (parts [][]*Load, allowed bool, _ error) {
	whole := [][]*Load{loads}
	guarded := slices.DeleteFunc(slices.Clone(loads), func(l *Load) bool { return l.AllowLockout })
	if len(guarded) == 0 || len(guarded) == len(loads) {
		return whole, len(guarded) == 0, nil
	}
	// By itself, a text may be rejected for want of an earlier one.
	if _, configs, err := t.propose(ctx, guarded); err == nil && t.h.hazards(configs) == "" {
		return whole, true, nil
	}
	var (
		before string // each part is judged on the config that the earlier ones leave
		risky  bool   // a guarded part may cut goproxy off
	)
	for start, end := 0, 1; end <= len(loads); end++ {
		part := loads[start:end]
		if end < len(loads) && loads[end].AllowLockout == part[0].AllowLockout {
			continue
		}
		_, configs, err := t.propose(ctx, loads[:end])
		configs.Running = cmp.Or(before, configs.Running)
		switch {
		case err != nil, t.h.hazards(configs) == "":
		case part[0].AllowLockout:
			allowed = true
		default:
			risky, err = true, t.h.guard(batchOf(part), configs)
		}
		if err != nil {
			return nil, false, err
		}
		parts, start, before = append(parts, part), end, configs.Proposed
	}
	if allowed && risky {
		return parts, false, nil
	}
	return whole, allowed, nil
}

// spareHarmless takes the blame for a lockout from the loads that have no risk by themselves, so that they fire no onfail.
func (t *Transaction) spareHarmless(ctx context.Context, cause error) {
	_, refused := errors.AsType[*LockoutError](cause)
	_, reverted := errors.AsType[*VerifyError](cause)
	failed := slices.DeleteFunc(slices.Clone(t.open), func(l *Load) bool { return l.Err == nil || l.Committed })
	if !refused && !reverted || len(failed) < 2 {
		return
	}
	var harmless []*Load
	for _, l := range failed {
		if _, configs, err := t.propose(ctx, []*Load{l}); err != nil && !drivers.Rejected(err) {
			return
		} else if err == nil && t.h.hazards(configs) == "" {
			harmless = append(harmless, l)
		}
	}
	if len(harmless) < len(failed) { // else only their sum is at fault
		for _, l := range harmless {
			l.Err, l.final = nil, false
		}
	}
}

// resolve gives the loads of one commit their part of its outcome.
func resolve(loads []*Load, made Result, err error) {
	if !made.Committed && blame(loads, err) != nil {
		return
	}
	differing := slices.DeleteFunc(slices.Clone(loads), func(l *Load) bool { return !l.mayDiffer() })
	estimated := slices.ContainsFunc(differing, func(l *Load) bool { return l.Estimated })
	switch {
	case !estimated || made.Estimated || err != nil && !made.Committed:
	case len(differing) == 1 || made.Diff == "":
		for _, l := range differing {
			l.Diff = made.Diff
		}
	default:
		shareOut(made.Diff, differing)
	}
	for _, l := range differing {
		l.Estimated, l.final = made.Estimated, true
		if l.Diff != "" || err != nil && !made.Committed {
			l.Committed, l.Unsaved, l.Err = made.Committed, made.Unsaved, err
		}
	}
}

// holdRest leaves the held loads that no later one has committed waiting for net.commit.
func (t *Transaction) holdRest(ctx context.Context) error {
	for _, l := range t.open[len(t.firm()):] {
		if l.Result, l.Err = t.h.Hold(WithSource(ctx, l.source), l.Change); l.Err != nil {
			return l.Err
		}
	}
	return nil
}

// finish calls [Load.Done] for the loads that the device has.
func finish(loads []*Load) (err error) {
	for _, l := range loads {
		if l.Done != nil && (l.Committed || l.Err == nil && (l.final || l.Hold || !l.mayDiffer())) {
			if fault := l.Done(); fault != nil {
				l.Err, err = errors.Join(l.Err, fault), fault
			}
		}
	}
	return err
}
