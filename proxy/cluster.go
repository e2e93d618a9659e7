package proxy

import (
	"context"
	"log/slog"

	"goproxy/internal/queue"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// Cluster is what a runtime shares with the other instances of a cluster.
type Cluster interface {
	// Seed is a random text that all instances have.
	Seed() string
	// Lease returns this instance's lease on a device: the same one for as long as
	// it lasts. If there is none, it returns one that never holds, and can only read.
	Lease(device string) netconfig.Lease
	// LockGroup locks a group of devices against all instances, until unlock is called or this instance is lost.
	LockGroup(ctx context.Context, name string) (unlock func(), err error)
	// Queues returns where the instances keep the work that they have accepted. A command gets nil.
	Queues() queue.Store
}

// Share makes the runtime an instance of a cluster. It must come before the first job.
func (rt *Runtime) Share(cluster Cluster) { rt.cluster = cluster }

// Records returns where a device's records are kept.
func (rt *Runtime) Records(device string) statedir.Store {
	if rt.cluster == nil {
		return statedir.Dir(rt.Snapshot().Config().StateDir)
	}
	return rt.cluster.Lease(device)
}

// Records is [Runtime.Records] for the call's device.
func (c *Call) Records() statedir.Store {
	if c.lease != nil {
		return c.lease
	}
	return statedir.Dir(c.Config().StateDir)
}

// takeOver clears up after a device's former owners, once for each lease. Should
// it fail, the next job does the same before anything else.
func (c *Call) takeOver(ctx context.Context) {
	conn := c.conn
	conn.mu.Lock()
	due := conn.login.flow.Lease != nil && !conn.taken
	conn.taken = true
	conn.mu.Unlock()
	if !due {
		return
	}
	handle := conn.flow.Begin("", func(note string) { c.Log(ctx, slog.LevelWarn, note) })
	defer handle.End()
	if err := handle.TakeOver(ctx); err != nil && ctx.Err() == nil {
		c.Log(ctx, slog.LevelWarn, "clearing up after the former owner: "+err.Error())
	}
}
