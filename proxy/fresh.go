package proxy

import (
	"context"
	"errors"
	"time"

	"goproxy/drivers"
)

// RefreshGrains asks the device for its grains now, checks that it is the right hardware, and
// stores them. Later jobs see them; this one keeps its own.
func (c *Call) RefreshGrains(ctx context.Context) error {
	if c.handle == nil {
		return c.noDevice
	}
	if lost := c.handle.Lost(); errors.Is(lost, drivers.ErrLogin) {
		return lost
	}
	_, err := c.freshGrains(ctx, false)
	if ctx.Err() == nil {
		c.handle.Lose(err)
	}
	return err
}

// freshGrains returns the device's grains as they are now. Cached ones will do if the device shows that neither
// its config nor its hardware has changed since. A call that may write takes the lock first, and keeps it.
func (c *Call) freshGrains(ctx context.Context, mayWrite bool) (_ *deviceGrains, err error) {
	conn := c.conn
	if c.Persistent() && conn.mayBeDown() { // fail fast, and do not queue for a dead device
		if _, err := conn.contact(ctx, true); err != nil {
			return nil, err
		}
	}
	if mayWrite {
		if err := c.handle.Lock(ctx); err != nil {
			return nil, err
		}
	}
	fingerprint, err := c.handle.Fingerprint(ctx)
	if err != nil {
		return nil, err
	}
	if grains := conn.grainsFor(fingerprint); grains != nil {
		return grains, nil
	}
	grains, err := conn.grainsSince(ctx, time.Now(), c.Persistent())
	switch {
	case err != nil:
		return nil, err
	case grains.unchecked == nil:
		conn.setFingerprint(grains, fingerprint)
	case mayWrite:
		return nil, grains.unchecked
	}
	return grains, nil
}

// requireFreshGrains has the hardware checked under the lock, before the call next sends anything under that.
func (c *Call) requireFreshGrains() {
	c.handle.Require(func(ctx context.Context) error {
		_, err := c.freshGrains(ctx, true)
		return err
	})
}

// grainsFor returns the cached grains if they were fetched under this fingerprint, and otherwise nil.
func (conn *connection) grainsFor(fingerprint string) *deviceGrains {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if fingerprint == "" || conn.needsGrains() || conn.grains.fingerprint != fingerprint {
		return nil
	}
	return conn.grains
}

func (conn *connection) setFingerprint(grains *deviceGrains, fingerprint string) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if conn.grains == grains {
		conn.grains = new(*grains) // jobs may be reading the old one
		conn.grains.fingerprint = fingerprint
	}
}

// mayBeDown reports whether the device is down, or is being probed.
func (conn *connection) mayBeDown() bool {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	return conn.fault != nil || conn.probe != nil
}

// grainsSince returns grains that the device was asked for no earlier than a moment.
func (conn *connection) grainsSince(ctx context.Context, moment time.Time, persistent bool) (*deviceGrains, error) {
	for {
		conn.mu.Lock()
		if conn.grains != nil && conn.grains.asked.Before(moment) {
			conn.grains = nil
		}
		conn.mu.Unlock()
		if grains, err := conn.contact(ctx, persistent); err != nil || !grains.asked.Before(moment) {
			return grains, err
		}
	}
}

// setGrains takes in grains that have passed their check, and so shows that the device is up.
func (conn *connection) setGrains(grains *deviceGrains) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.setFault(nil)
	conn.grains, conn.fetched = grains, time.Now()
}

func (d *Device) forgetGrains() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current != nil {
		d.current.grains = nil
	}
}
