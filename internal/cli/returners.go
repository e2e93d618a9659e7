package cli

import (
	"context"
	"time"

	"goproxy/internal/serve/cluster"
	"goproxy/proxy"
)

// returnerFlushTime is how long a command goes on sending the results that wait for returners.
const returnerFlushTime = 30 * time.Second

// returnerFlush returns what a command does once its job has ended: it offers
// returners the results that they have missed, unless a daemon will.
func (a *app) returnerFlush(ctx context.Context, rt *proxy.Runtime, mode proxy.Mode) func() {
	if mode == proxy.Offline || cluster.IsConfigured(rt.Snapshot().Config()) {
		return func() {}
	}
	limit := returnerFlushTime
	if len(runningOn(rt)) > 0 {
		limit = 0
	}
	return func() {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		if left := rt.FlushReturners(ctx, mode, func(err error) { a.warn("goproxy: note: %v", err) }); left > 0 {
			a.warn("goproxy: note: returners have yet to take %s; 'goproxy run' or the next command tries again", counted(left, "result"))
		}
	}
}
