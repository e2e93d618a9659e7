package proxy

import (
	"context"

	"goproxy/drivers"
)

// Examine is like [Device.Inspect], for finding all that is wrong: examine also gets
// a job whose pillar or login failed, along with the reason, and one that [Call.Lacks] an input. It must pass what it
// shows through [Call.Mask].
func (d *Device) Examine(ctx context.Context, examine func(ctx context.Context, call *Call, unprepared error)) (err error) {
	defer recoverPanic(&err)
	call := d.newCall(d.rt.Snapshot(), Offline)
	call.inputs.examining = true
	examine(ctx, call, call.prepare(ctx, askGrains))
	return nil
}

// Mask returns a text without the secrets that the job has met.
func (c *Call) Mask(text string) string { return c.masker.Mask(text) }

// TakeNotes returns the job's notes, unmasked, and forgets them.
func (c *Call) TakeNotes() []string {
	defer c.notes.clear()
	return c.notes.list
}

// HasPlaceholders reports whether the job's device grains are made up.
func (c *Call) HasPlaceholders() bool { return c.placeholders }

// Login returns the driver and the login that the job's `proxy:` map gives.
func (c *Call) Login(ctx context.Context) (drivers.Driver, drivers.Login, error) {
	l, err := c.login(ctx)
	return l.driver, l.Login, err
}
