package proxy

import (
	"context"
	"errors"

	"goproxy/internal/python"
	"goproxy/internal/source"
)

// Scope is how much [Runtime.With] prepares for a call that runs no function. No scope can change a device.
type Scope int

const (
	// NoDevice has an empty pillar, for looking at what all devices share. Its id is "".
	NoDevice Scope = iota
	// StoredGrains has the grains of the last contact, or placeholders, and their pillar. It contacts no device.
	StoredGrains
	// Diagnose is StoredGrains for finding all that is wrong. The call is also handed on if it has
	// a [Call.PrepareErr] or [Call.Lacks] an input. What is shown of it must go through [Call.Mask].
	Diagnose
	// LiveGrains has grains that the device has just given.
	LiveGrains

	// loginOnly has pillar's first compilation, which gives the login. If that breaks, the login may be whole all the same.
	loginOnly
	// cachedGrains has the device, which is asked for its grains unless they are cached.
	cachedGrains
)

// ErrUnreachable marks an error of [Runtime.With] for a device that could not be talked to.
var ErrUnreachable = errors.New("the device is unreachable")

type unreachableError struct{ error }

func (e unreachableError) Unwrap() []error { return []error{e.error, ErrUnreachable} }

// With hands use a call on the current snapshot, for code that reads a device's grains, pillar or
// login and runs no function. It returns, masked, the error of preparing the call, or else that of use.
func (rt *Runtime) With(ctx context.Context, id string, scope Scope, use func(*Call) error) error {
	if scope == NoDevice {
		return (&Device{rt: rt}).with(ctx, rt.Snapshot(), scope, use)
	}
	return rt.Device(id).with(ctx, rt.Snapshot(), scope, use)
}

func (d *Device) with(ctx context.Context, snapshot *source.Snapshot, scope Scope, use func(*Call) error) (err error) {
	mode, policy := Offline, askGrains
	switch scope {
	case LiveGrains:
		mode, policy = DryRun, freshGrains
	case cachedGrains:
		mode = DryRun
	}
	call := d.newCall(snapshot, mode)
	defer func() {
		if err = call.masker.MaskError(err); err != nil && call.unreachable {
			err = unreachableError{err}
		}
	}()
	defer recoverPanic(&err)
	defer call.release()
	lane := python.Job
	if scope == NoDevice || scope == loginOnly { // a job may be waiting for it
		lane = python.Brief
	}
	ctx, end := call.inPhase(ctx, lane)
	defer end()
	switch scope {
	case NoDevice:
		call.standAlone()
	case loginOnly:
		call.inputs.loginOnly = true
		if err = call.loadRoster(ctx); err == nil {
			call.inputs.prepareErr = call.compileForLogin(ctx)
		}
	case Diagnose:
		call.inputs.examining = true
		call.inputs.prepareErr = call.prepare(ctx, policy)
	default:
		err = call.prepare(ctx, policy)
	}
	if err != nil {
		return err
	}
	return use(call)
}

// PrepareErr returns, unmasked, why the pillar or the login of a call in the scope [Diagnose] has failed, if it has.
func (c *Call) PrepareErr() error { return c.inputs.prepareErr }

// TakeNotes returns the call's notes, unmasked, and forgets them.
func (c *Call) TakeNotes() []string {
	taken := c.notes
	c.notes = nil
	return taken
}
