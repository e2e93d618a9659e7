package proxy

import (
	"context"
	"errors"
)

// Reach returns why a job on a snapshot would fail before its function is called:
// the device does not answer, refuses the login, or its pillar is broken. It changes nothing.
func (d *Device) Reach(ctx context.Context, snapshot *Snapshot) (err error) {
	if health := d.Health(); health.State == Refused && d.keepsLogin(ctx, snapshot) {
		return errors.New(health.Error) // asking again could lock the account, so that is left to the holder
	}
	call := d.newCall(snapshot, DryRun)
	defer func() { err = call.maskMessages(Result{Err: err}).Err }()
	defer recoverPanic(&err)
	defer call.release()
	if err = call.prepare(ctx, askGrains); err != nil || call.link == nil {
		return err
	}
	_, err = call.link.healthCheck(ctx) // a held device counts as up until it is next asked
	return err
}

// keepsLogin reports whether a snapshot gives the login that was last tried. It contacts no device.
func (d *Device) keepsLogin(ctx context.Context, snapshot *Snapshot) (keeps bool) {
	call := d.newCall(snapshot, Offline)
	var err error
	defer recoverPanic(&err)
	err = call.loadRoster(ctx)
	call.noDevice = errNotYet
	_ = call.learn(ctx, nil, nil) // the login may be whole all the same
	l, loginErr := call.login(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	return err == nil && loginErr == nil && d.current != nil && d.current.login.same(l)
}
