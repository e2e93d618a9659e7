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
	k := c.link
	if c.Persistent() && k.mayBeDown() { // fail fast, and do not queue for a dead device
		if _, err := k.contact(ctx, true); err != nil {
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
	if grains := k.grainsFor(fingerprint); grains != nil {
		return grains, nil
	}
	grains, err := k.grainsSince(ctx, time.Now(), c.Persistent())
	switch {
	case err != nil:
		return nil, err
	case grains.unchecked == nil:
		k.setFingerprint(grains, fingerprint)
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
func (k *link) grainsFor(fingerprint string) *deviceGrains {
	k.mu.Lock()
	defer k.mu.Unlock()
	if fingerprint == "" || k.needsGrains() || k.grains.fingerprint != fingerprint {
		return nil
	}
	return k.grains
}

func (k *link) setFingerprint(grains *deviceGrains, fingerprint string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.grains == grains {
		k.grains = new(*grains) // jobs may be reading the old one
		k.grains.fingerprint = fingerprint
	}
}

// mayBeDown reports whether the device is down, or is being probed.
func (k *link) mayBeDown() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.fault != nil || k.probe != nil
}

// grainsSince returns grains that the device was asked for no earlier than a moment.
func (k *link) grainsSince(ctx context.Context, moment time.Time, persistent bool) (*deviceGrains, error) {
	for {
		k.mu.Lock()
		if k.grains != nil && k.grains.asked.Before(moment) {
			k.grains = nil
		}
		k.mu.Unlock()
		if grains, err := k.contact(ctx, persistent); err != nil || !grains.asked.Before(moment) {
			return grains, err
		}
	}
}

// setGrains takes in grains that have passed their check, and so shows that the device is up.
func (k *link) setGrains(grains *deviceGrains) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.setFault(nil)
	k.grains, k.fetched = grains, time.Now()
}

func (d *Device) forgetGrains() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current != nil {
		d.current.grains = nil
	}
}
