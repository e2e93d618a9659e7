package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/drivers"
	"goproxy/internal/backup"
	"goproxy/internal/parallel"
	"goproxy/internal/python"
	"goproxy/netconfig"
)

// yieldAfter is how long a job may wait for the daemon's reading of a config. To end that at once would cost an SSH session a new login.
const yieldAfter = time.Second

var (
	// ErrInUse puts off the daemon's look at a config, since a job has the device.
	ErrInUse = fmt.Errorf("%w: a job comes first", netconfig.ErrBusy)
	// ErrUnderTimer puts off the daemon's backup, since the config may yet be undone.
	ErrUnderTimer = errors.New("the config is under a commit timer")
)

// AlwaysAlive reports whether the device's connection is kept open between jobs.
func (d *Device) AlwaysAlive() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current != nil && d.current.login.alwaysAlive
}

// idleConnection returns the device's connection if it is up and unused. The caller must leave it.
func (d *Device) idleConnection() (*connection, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	conn := d.current
	if conn == nil || conn.users > 0 {
		return nil, ErrInUse
	} else if conn.fault != nil {
		return nil, conn.fault
	}
	conn.users++
	return conn, nil
}

// yielding returns a context that ends soon after a job has come for the device.
func (d *Device) yielding(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.yield = sync.OnceFunc(func() { time.AfterFunc(yieldAfter, func() { cancel(ErrInUse) }) })
	return ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.yield = nil
		cancel(nil)
	}
}

// Stamp is [Device.HealthCheck] that also returns a text which changes whenever the running config does. Where
// the device has a cheap one, that is the keep-alive. It takes no lock, and compiles no pillar.
func (d *Device) Stamp(ctx context.Context) (stamp string, err error) {
	conn, err := d.idleConnection()
	if err != nil {
		return "", err
	}
	defer conn.leave()
	defer recoverPanic(&err)
	d.mu.Lock()
	p := conn.startProbe(ctx, true, conn.login.alwaysAlive && conn.needsGrains())
	d.mu.Unlock()
	if _, err := parallel.Receive(ctx, p.done); err != nil {
		return "", err
	} else if p.err != nil || p.stamp != "" {
		return p.stamp, p.err
	}
	ctx, done := d.yielding(ctx)
	defer done()
	d.mu.Lock()
	isWanted := conn.users > 1
	d.mu.Unlock()
	if isWanted {
		return "", ErrInUse
	}
	stamp, err = conn.client.Digest(ctx)
	conn.noteRefusal(err)
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return stamp, nil
}

// noteRefusal keeps a login that was refused from being tried again, but by the daemon's slow retries.
func (conn *connection) noteRefusal(err error) {
	if errors.Is(err, drivers.ErrLogin) {
		conn.mu.Lock()
		defer conn.mu.Unlock()
		conn.setFault(err)
		conn.probed = time.Now()
	}
}

// cheapStamp returns "" if the device has none that costs less than its config.
func (conn *connection) cheapStamp(ctx context.Context) (stamp string, asked bool, err error) {
	stamper, ok := conn.client.(drivers.Stamper)
	if !ok || conn.lacksStamp.Load() {
		return "", false, nil
	}
	if stamp, err = stamper.Stamp(ctx); drivers.Rejected(err) {
		conn.lacksStamp.Store(true)
		return "", false, nil
	}
	return stamp, true, err
}

// keepAlive proves the connection. While the daemon watches the config, it asks for the stamp.
func (conn *connection) keepAlive(ctx context.Context, isUp bool) (stamp string, err error) {
	if isUp && conn.persistent.Load() && conn.rt.Snapshot().Config().Backup.Interval > 0 {
		if stamp, asked, err := conn.cheapStamp(ctx); asked {
			return stamp, err
		}
	}
	return "", conn.client.Ping(ctx)
}

func (conn *connection) stamp(ctx context.Context) (string, error) {
	if stamp, _, err := conn.cheapStamp(ctx); err != nil || stamp != "" {
		return stamp, err
	}
	return conn.client.Digest(ctx)
}

// BackUp is the daemon's own backup, which is no job and waits for none. It returns
// the [Device.Stamp] of what is now the newest version, or "" if the config has changed meanwhile.
func (d *Device) BackUp(ctx context.Context) (stamp string, err error) {
	conn, err := d.idleConnection()
	if err != nil {
		return "", err
	}
	defer conn.leave()
	call := d.newCall(d.rt.Snapshot(), DryRun) // for a handle that cannot write
	defer recoverPanic(&err)
	defer func() { err = call.masker.MaskError(err) }()
	defer call.announceOutside(ctx)
	defer call.release()
	ctx, end := call.inPhase(ctx, python.Job)
	defer end()
	call.inputs.takesStale = true
	// Pillar is needed for the secrets in it, which are masked.
	if err := call.prepare(ctx, askGrains); err != nil || call.noDevice != nil {
		return "", cmp.Or(err, call.noDevice)
	}
	ctx, done := d.yielding(ctx)
	defer done()
	if locked, err := call.handle.TryLock(); !locked {
		return "", cmp.Or(err, ErrInUse)
	}
	call.neverWrites, call.testing = false, false // it does store what it reads
	before, _ := call.Backups().Status()
	stamp, err = call.backUpSettled(ctx)
	if call.conn.noteRefusal(err); err != nil && ctx.Err() != nil { // which is no failure of the backup
		return "", errors.Join(context.Cause(ctx), call.Backups().SetStatus(func(s *backup.Status) { s.Failed, s.Error = before.Failed, before.Error }))
	}
	return stamp, err
}

func (c *Call) backUpSettled(ctx context.Context) (string, error) {
	before, err := c.conn.stamp(ctx)
	if err != nil {
		return "", err
	}
	status, err := c.conn.client.Status(ctx)
	if err != nil && !drivers.Rejected(err) {
		return "", err
	}
	if slices.ContainsFunc(status.Sessions, func(s drivers.Session) bool { return s.State == drivers.UnderTimer }) {
		return "", ErrUnderTimer
	}
	if _, _, err := c.PollBackup(ctx); err != nil {
		return "", err
	}
	if after, err := c.conn.stamp(ctx); err != nil || after != before {
		return "", err
	}
	return before, nil
}

// ConfirmBackup records that the device was seen to have a version at some time, if that is
// still its newest. It contacts nothing, and does nothing while a job has the device.
func (d *Device) ConfirmBackup(latest int, at time.Time) error {
	conn, err := d.idleConnection()
	if err != nil {
		return err
	}
	defer conn.leave()
	handle := conn.flow.Begin("", func(string) {})
	defer handle.End()
	if locked, err := handle.TryLock(); !locked {
		return cmp.Or(err, ErrInUse)
	}
	return d.rt.Backups(d.id).SetStatus(func(s *backup.Status) {
		if s.Latest == latest && at.After(s.Checked) {
			s.Checked = at
		}
	})
}
