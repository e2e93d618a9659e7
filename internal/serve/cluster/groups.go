package cluster

import (
	"context"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
)

// groupPoll is how often a group's lock is tried while another job has it.
const groupPoll = 100 * time.Millisecond

// LockGroup is [proxy.Cluster.LockGroup]. The lock names the instance's session, and so ends with that.
func (in *Instance) LockGroup(ctx context.Context, name string) (unlock func(), err error) {
	sess, key := in.session.Load(), keyOf("group", name)
	for {
		revision, err := sess.acquire(ctx, key)
		if err != nil {
			return nil, err
		} else if revision > 0 {
			return func() { sess.release(key, revision) }, nil
		}
		if parallel.Sleep(ctx, groupPoll) != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// LockGroup refuses, since only a device's owner makes its runs.
func (*Client) LockGroup(context.Context, string) (func(), error) { return nil, job.ErrElsewhere }
