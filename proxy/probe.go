package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// probe is one attempt to reach the device, which all who wait for it share.
type probe struct {
	done    chan struct{}
	overdue chan struct{} // closed if the device is still silent after the probe's timeout
	cancel  context.CancelFunc
	grains  *deviceGrains
	err     error
}

const (
	// upTimeout is how long a persistent device may take over a trivial request before
	// jobs stop waiting for it, and downTimeout the same for one that is down.
	upTimeout   = 10 * time.Second
	downTimeout = 2 * time.Second
	// A call for a device that is down tries it again, but not within retryAfter of
	// the last attempt. After a refused login that could lock the account.
	retryAfter      = 250 * time.Millisecond
	retryLoginAfter = 30 * time.Second
	// grainsTTL is how long a persistent device's grains are trusted.
	grainsTTL = 10 * time.Minute
)

// contact returns the device's grains, and asks for them unless they are cached.
// For a persistent device that is down, it fails fast.
func (k *link) contact(ctx context.Context, persistent bool) (*deviceGrains, error) {
	k.mu.Lock()
	grains, fault := k.grains, k.fault
	pause := retryAfter
	if errors.Is(fault, drivers.ErrLogin) {
		pause = retryLoginAfter
	}
	// A probe under way is waited for: a request beside it would need a second connection.
	if persistent && k.probe == nil && (!k.needsGrains() || fault != nil && time.Since(k.probed) < pause) {
		k.mu.Unlock()
		return grains, fault
	}
	p := k.startProbe(ctx, persistent && fault != nil, true)
	k.mu.Unlock()

	select {
	case <-p.done:
	case <-p.overdue:
		k.mu.Lock()
		fault = k.fault
		k.mu.Unlock()
		if fault != nil {
			return nil, fault
		}
		return k.contact(ctx, persistent) // it has answered meanwhile
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if p.err == nil && p.grains == nil { // that was only a keep-alive
		return k.contact(ctx, persistent)
	}
	return p.grains, p.err
}

// healthCheck proves that the device is there, for as long as that takes.
func (k *link) healthCheck(ctx context.Context) (*deviceGrains, error) {
	k.mu.Lock()
	p := k.startProbe(ctx, true, k.needsGrains())
	k.mu.Unlock()
	if err := p.wait(ctx); err != nil {
		return nil, err
	}
	return k.contact(ctx, true)
}

func (p *probe) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// needsGrains reports whether the cached ones are missing or old. The caller holds k.mu.
func (k *link) needsGrains() bool { return k.grains == nil || time.Since(k.fetched) > grainsTTL }

// startProbe returns the probe under way, or else starts one. The caller holds k.mu.
func (k *link) startProbe(ctx context.Context, ping, facts bool) *probe {
	if k.probe != nil {
		return k.probe
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // others may come to wait for it
	p := &probe{done: make(chan struct{}), overdue: make(chan struct{}), cancel: cancel}
	k.probe, k.users = p, k.users+1
	timeout := upTimeout
	if k.fault != nil {
		timeout = downTimeout
	}
	go func() {
		defer close(p.done)
		defer k.leave()
		defer k.endProbe(p)
		defer recoverPanic(&p.err)
		if ping {
			// Facts can take a large chassis long, so only the ping has the short timeout.
			timer := time.AfterFunc(timeout, func() { k.giveUpOn(p, timeout) })
			p.err = k.conn.Ping(ctx)
			if !timer.Stop() {
				<-p.overdue
			}
		}
		if facts && p.err == nil {
			p.grains, p.err = k.fetchGrains(ctx)
		}
	}()
	return p
}

func (k *link) giveUpOn(p *probe, timeout time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fault == nil {
		k.setFault(fmt.Errorf("%s: no answer within %s", k.conn.Access().Address, timeout))
	}
	close(p.overdue)
}

func (k *link) endProbe(p *probe) {
	p.cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.probe, k.probed = nil, time.Now()
	k.setFault(p.err)
	if p.grains != nil {
		k.grains, k.fetched = p.grains, time.Now()
	}
}

func (k *link) fetchGrains(ctx context.Context) (*deviceGrains, error) {
	asked := time.Now()
	facts, err := k.conn.Facts(ctx)
	if err != nil {
		return nil, err
	}
	grains := grainsOfFacts(facts)
	grains.asked, err = asked, k.checkHardware(ctx, grains)
	if _, unchecked := errors.AsType[*uncheckedError](err); unchecked {
		grains.unchecked = err // only a call that may write fails on that
	} else if err != nil {
		return nil, err
	}
	return grains, nil
}
