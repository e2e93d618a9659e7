package api

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"goproxy/internal/parallel"
)

// mostMissed is how many heartbeats in a row a daemon may miss.
const mostMissed = 8

var errSilent = fmt.Errorf("it has sent nothing for %v", mostMissed*heartbeat)

// watchedReply ends a request whose daemon has hung with the connection open.
type watchedReply struct {
	io.ReadCloser
	abandon context.CancelCauseFunc
	missed  atomic.Int32
}

func (r *watchedReply) Read(p []byte) (int, error) {
	defer r.missed.Store(0)
	return r.ReadCloser.Read(p)
}

func (r *watchedReply) Close() error {
	defer r.abandon(nil)
	return r.ReadCloser.Close()
}

// watch lasts as long as the request's context. It counts ticks and not
// time, so that a command which was itself suspended does not blame the daemon.
func (r *watchedReply) watch(ctx context.Context) {
	for parallel.Sleep(ctx, heartbeat) == nil {
		if r.missed.Add(1) > mostMissed {
			r.abandon(errSilent)
		}
	}
}
