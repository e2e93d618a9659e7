package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"goproxy/internal/jobs"
)

// spread runs the job on its devices, wave by wave.
func (x *execution) spread(ctx context.Context, selection Selection) {
	defer close(x.done)
	defer close(x.runs)
	defer x.cancel(nil)
	for _, undecided := range selection.Undecided {
		outcome := jobs.Failed
		if undecided.unreachable {
			outcome = jobs.Unreachable
		}
		x.deliver(x.without(ctx, undecided.ID, outcome, undecided.Err))
	}
	waves := newWaves(selection.IDs, x.groups)
	// A device that needs no change proves nothing about one, so it is no canary.
	for canaries := x.order.canaries(); !waves.isOver(); {
		changed, failed := x.runWave(ctx, waves, cmp.Or(canaries, x.order.Batch.of(len(selection.IDs))))
		if canaries > 0 && len(failed) > 0 {
			x.Stop(fmt.Errorf("the canary %s failed", failed[0]))
		}
		waves.shun(failed)
		if canaries = max(canaries-changed, 0); changed > 0 && x.mayWrite && !waves.isOver() {
			x.pause(ctx)
		}
	}
}

// runWave runs the job on the next devices, and tells how many it has changed and which have failed.
func (x *execution) runWave(ctx context.Context, waves *waves, size int) (changed int, failed []string) {
	wave := waves.next(size)
	ended, running := make(chan jobs.Run, len(wave)), 0
	waitUntilFewerThan := func(limit func() int) {
		// Every run that has ended counts before another starts: it may be the last failure allowed.
		for ; running >= limit() || len(ended) > 0; running-- {
			run := <-ended
			if run.Outcome == jobs.Changed || run.Outcome == jobs.Pending {
				changed++
			} else if !run.Outcome.Succeeded() && run.Outcome != jobs.Skipped {
				failed = append(failed, run.Device)
			}
			if x.hasFailed = x.hasFailed || !run.Outcome.Succeeded(); !x.hasFailed {
				x.cleanRuns++
			}
			x.deliver(run)
		}
	}
	for _, device := range wave {
		waitUntilFewerThan(x.window)
		if skipped, ok := x.skip(ctx, device); ok {
			x.deliver(skipped)
		} else if why := waves.shunned(device); why != nil {
			x.deliver(x.without(ctx, device, jobs.Skipped, fmt.Errorf("not started: %w", why)))
		} else {
			running++
			go func() { ended <- x.runOn(ctx, device) }()
		}
	}
	waitUntilFewerThan(func() int { return 1 })
	return changed, failed
}

// window returns how many devices may run at once. A limit on failures would mean nothing if all
// started together, so then it begins at one and, growing with each success, doubles in each round.
func (x *execution) window() int {
	parallel := cmp.Or(x.order.Parallel, DefaultParallel)
	if x.order.MaxFailures > 0 {
		return min(parallel, 1+x.cleanRuns)
	}
	return parallel
}

func (x *execution) pause(ctx context.Context) {
	select {
	case <-time.After(x.order.Pause):
	case <-x.stopped.Done():
	case <-ctx.Done():
	}
}

func (x *execution) deliver(run jobs.Run) {
	if !run.Outcome.Succeeded() {
		switch x.failures++; {
		case x.failures != x.order.failureLimit():
		case x.order.MaxFailures == 0:
			x.Stop(fmt.Errorf("the roll-out was stopped by %s", run.Device))
		default:
			x.Stop(fmt.Errorf("the limit of failed devices (%d) was reached", x.failures))
		}
	}
	if x.Ended != nil {
		x.Ended(run)
	}
	x.runs <- run
}
