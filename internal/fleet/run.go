package fleet

import (
	"context"
	"iter"

	"goproxy/proxy"
)

// parallel is how many devices a job runs on at once.
const parallel = 32

// Run runs a request on the selected devices, and yields one result for each
// as it arrives. If the caller stops early, no further job starts, and Run
// returns once those under way have ended.
func Run(ctx context.Context, host *proxy.Host, selection Selection, request proxy.Request) iter.Seq[proxy.Result] {
	return func(yield func(proxy.Result) bool) {
		for _, result := range selection.Undecided {
			if !yield(result) {
				return
			}
		}
		results := make(chan proxy.Result)
		waiting, running, wanted := selection.IDs, 0, true
		for running > 0 || wanted && len(waiting) > 0 {
			if wanted && len(waiting) > 0 && running < parallel {
				device := host.Proxy(waiting[0])
				waiting, running = waiting[1:], running+1
				go func() { results <- device.Run(ctx, request) }()
				continue
			}
			result := <-results
			running--
			wanted = wanted && yield(result)
		}
	}
}
