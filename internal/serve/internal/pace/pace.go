// Package pace reads how fast a job goes through its devices, from a request's body or a webhook's settings.
package pace

import (
	"time"

	"goproxy/internal/job"
	"goproxy/internal/salt/fields"
	"goproxy/value"
)

// Keys are those that [Read] reads.
func Keys() []string {
	return []string{"parallel", "batch", "max_failures", "canary", "pause", "never_together"}
}

// Read reads the [Keys] of a mapping.
func Read(f fields.Field) (strategy job.Strategy) {
	parallel, batch, failures := f.Get("parallel"), f.Get("batch"), f.Get("max_failures")
	if strategy.Parallel = parallel.Int(); strategy.Parallel < 0 || strategy.Parallel > job.MaxParallel {
		parallel.Failf("must be from 1 to %d", job.MaxParallel)
	}
	if strategy.MaxFailures = failures.Int(); strategy.MaxFailures < 0 {
		failures.Failf("cannot be negative")
	}
	if batch.IsSet() {
		var err error
		if strategy.Batch, err = job.ParseBatch(value.Str(batch.Value)); err != nil {
			batch.Failf("is wrong: %w", err)
		}
	}
	canary, pause := f.Get("canary"), f.Get("pause")
	if strategy.Canary = canary.Int(); strategy.Canary < 0 {
		canary.Failf("cannot be negative")
	}
	if pause.IsSet() {
		var err error
		if strategy.Pause, err = time.ParseDuration(value.Str(pause.Value)); err != nil || strategy.Pause < 0 || strategy.Pause > job.MaxPause {
			pause.Failf("must be a time such as 30s or 5m, of at most %s", job.MaxPause)
		}
	}
	strategy.NeverTogether = f.Get("never_together").Texts()
	return strategy
}
