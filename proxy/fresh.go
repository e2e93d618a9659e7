package proxy

import (
	"context"
	"errors"
	"time"

	"goproxy/drivers"
)

// RefreshGrains asks the device for its grains now, checks that it is the right hardware, and
// stores them. Later jobs see them; this one keeps its own.
func (j *Job) RefreshGrains(ctx context.Context) error {
	if j.device == nil {
		return j.noDevice
	}
	if lost := j.device.Lost(); errors.Is(lost, drivers.ErrLogin) {
		return lost
	}
	_, err := j.freshGrains(ctx, false)
	if ctx.Err() == nil {
		j.device.Lose(err)
	}
	return err
}

// freshGrains returns the device's grains as they are now. Cached ones will do if the device shows that neither
// its config nor its hardware has changed since. A job that may write takes the lock first, and keeps it.
func (j *Job) freshGrains(ctx context.Context, mayWrite bool) (_ *deviceGrains, err error) {
	k := j.link
	if j.Held() && k.isInDoubt() { // fail fast, and do not queue for a dead device
		if _, err := k.contact(ctx, true); err != nil {
			return nil, err
		}
	}
	if mayWrite {
		if err := j.device.Lock(ctx); err != nil {
			return nil, err
		}
	}
	fingerprint, err := j.device.Fingerprint(ctx)
	if err != nil {
		return nil, err
	}
	if grains := k.grainsFor(fingerprint); grains != nil {
		return grains, nil
	}
	grains, err := k.grainsSince(ctx, time.Now(), j.Held())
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

// requireFreshGrains has the hardware checked under the lock, before the job next sends anything under that.
func (j *Job) requireFreshGrains() {
	j.device.Require(func(ctx context.Context) error {
		_, err := j.freshGrains(ctx, true)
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

// isInDoubt reports whether the device is down, or is being probed.
func (k *link) isInDoubt() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.fault != nil || k.probe != nil
}

// grainsSince returns grains that the device was asked for no earlier than a moment.
func (k *link) grainsSince(ctx context.Context, moment time.Time, held bool) (*deviceGrains, error) {
	for {
		k.mu.Lock()
		if k.grains != nil && k.grains.asked.Before(moment) {
			k.grains = nil
		}
		k.mu.Unlock()
		if grains, err := k.contact(ctx, held); err != nil || !grains.asked.Before(moment) {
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
