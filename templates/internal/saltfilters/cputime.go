package saltfilters

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"goproxy/templates/internal/filters"
	"goproxy/value"
)

// searching makes a filter account for its time in regular expressions, whose work no steps count.
// That is processor time, so that a busy machine does not fail a sound template.
func searching(filter filters.Filter) filters.Filter {
	return func(ctx context.Context, env filters.Env, v any, args value.Args) (any, error) {
		if env.Searched == nil {
			return filter(ctx, env, v, args)
		}
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		start := threadTime()
		result, err := filter(ctx, env, v, args)
		return result, cmp.Or(err, env.Searched(threadTime()-start))
	}
}

// threadTime returns the processor time that this thread has used, or 0 if the system does not tell.
func threadTime() time.Duration {
	var used unix.Timespec
	if unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) != nil {
		return 0
	}
	return time.Duration(used.Nano())
}
