package proxy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"goproxy/netconfig"
)

// LockGroups waits until no other job is changing a device of these groups, for at most the
// device's lock_timeout, and keeps other jobs out. The caller must call unlock, also after an error.
// Every job takes its groups in one order, and before its device's lock, so none can deadlock.
func (d *Device) LockGroups(ctx context.Context, groups []string) (unlock func(), err error) {
	unlock = func() {}
	if len(groups) == 0 {
		return unlock, nil
	}
	wait := d.lockTimeout(ctx)
	ctx, cancel := context.WithTimeoutCause(ctx, wait,
		fmt.Errorf("another job is still changing a device of its group after %s (never_together; optional_args:lock_timeout)", wait))
	defer cancel()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(groups))) {
		unlockThis, err := d.rt.lockGroup(ctx, name)
		if err != nil {
			return unlock, cmp.Or(context.Cause(ctx), err)
		}
		unlockEarlier := unlock
		unlock = func() { unlockThis(); unlockEarlier() }
	}
	return unlock, nil
}

// lockTimeout falls back on the default if the login cannot be read, which the call itself then reports.
func (d *Device) lockTimeout(ctx context.Context) time.Duration {
	var l login
	_ = d.rt.With(ctx, d.id, Diagnose, func(call *Call) (err error) { l, err = call.login(ctx); return err })
	return cmp.Or(l.flow.QueueTimeout, defaultLockTimeout)
}

func (rt *Runtime) lockGroup(ctx context.Context, name string) (unlock func(), err error) {
	if rt.cluster != nil {
		return rt.cluster.LockGroup(ctx, name)
	}
	cfg := rt.Snapshot().Config()
	return netconfig.LockGroup(ctx, name, netconfig.Options{StateDir: cfg.StateDir, LockDir: cmp.Or(cfg.LockDir, defaultLockDir)})
}
