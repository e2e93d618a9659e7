package proxy

import (
	"context"
	"errors"
)

// Reach returns why a job on a snapshot would fail before its function is called:
// the device does not answer, refuses the login, or its pillar is broken. It changes nothing.
func (p *Proxy) Reach(ctx context.Context, snapshot *Snapshot) (err error) {
	if health := p.Health(); health.State == Refused && p.keepsLogin(ctx, snapshot) {
		return errors.New(health.Error) // asking again could lock the account, so that is left to the holder
	}
	job := p.newJob(snapshot, DryRun)
	defer func() { err = job.maskMessages(Result{Err: err}).Err }()
	defer contain(&err)
	defer job.release()
	if err = job.prepare(ctx, askGrains); err != nil || job.link == nil {
		return err
	}
	_, err = job.link.tend(ctx) // a held device counts as up until it is next asked
	return err
}

// keepsLogin reports whether a snapshot gives the login that was last tried. It contacts no device.
func (p *Proxy) keepsLogin(ctx context.Context, snapshot *Snapshot) (keeps bool) {
	job := p.newJob(snapshot, Offline)
	var err error
	defer contain(&err)
	err = job.enrol(ctx)
	job.noDevice = errNotYet
	_ = job.learn(ctx, nil, nil) // the login may be whole all the same
	l, loginErr := job.login(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	return err == nil && loginErr == nil && p.current != nil && p.current.login.same(l)
}
