package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
	"goproxy/internal/parallel"
)

// probe is one attempt to reach the device, which all who wait for it share.
type probe struct {
	done    chan struct{}
	overdue chan struct{} // closed if the device is still silent after the probe's timeout
	cancel  context.CancelFunc
	grains  *deviceGrains
	stamp   string // see [Device.Stamp]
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
func (conn *connection) contact(ctx context.Context, persistent bool) (*deviceGrains, error) {
	conn.mu.Lock()
	grains, fault := conn.grains, conn.fault
	pause := retryAfter
	if errors.Is(fault, drivers.ErrLogin) {
		pause = retryLoginAfter
	}
	// A probe under way is waited for: a request beside it would need a second connection.
	if persistent && conn.probe == nil && (!conn.needsGrains() || fault != nil && time.Since(conn.probed) < pause) {
		conn.mu.Unlock()
		return grains, fault
	}
	p := conn.startProbe(ctx, persistent && fault != nil, true)
	conn.mu.Unlock()

	select {
	case <-p.done:
	case <-p.overdue:
		conn.mu.Lock()
		fault = conn.fault
		conn.mu.Unlock()
		if fault != nil {
			return nil, fault
		}
		return conn.contact(ctx, persistent) // it has answered meanwhile
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if p.err == nil && p.grains == nil { // that was only a keep-alive
		return conn.contact(ctx, persistent)
	}
	return p.grains, p.err
}

// healthCheck proves that the device is there, for as long as that takes.
func (conn *connection) healthCheck(ctx context.Context) (*deviceGrains, error) {
	conn.mu.Lock()
	p := conn.startProbe(ctx, true, conn.needsGrains())
	conn.mu.Unlock()
	if _, err := parallel.Receive(ctx, p.done); err != nil {
		return nil, err
	} else if p.err != nil {
		return nil, p.err
	}
	return conn.contact(ctx, true)
}

// needsGrains reports whether the cached ones are missing or old. The caller holds conn.mu.
func (conn *connection) needsGrains() bool {
	return conn.grains == nil || time.Since(conn.fetched) > grainsTTL
}

// startProbe returns the probe under way, or else starts one. The caller holds conn.mu.
func (conn *connection) startProbe(ctx context.Context, ping, facts bool) *probe {
	if conn.probe != nil {
		return conn.probe
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // others may come to wait for it
	p := &probe{done: make(chan struct{}), overdue: make(chan struct{}), cancel: cancel}
	conn.probe, conn.users = p, conn.users+1
	timeout, isUp := upTimeout, conn.fault == nil && !conn.since.IsZero()
	if conn.fault != nil {
		timeout = downTimeout
	}
	go func() {
		defer close(p.done)
		defer conn.leave()
		defer conn.endProbe(p)
		defer recoverPanic(&p.err)
		if ping {
			// Facts can take a large chassis long, so only the ping has the short timeout.
			timer := time.AfterFunc(timeout, func() { conn.giveUpOn(p, timeout) })
			p.stamp, p.err = conn.keepAlive(ctx, isUp)
			if !timer.Stop() {
				<-p.overdue
			}
		}
		if facts && p.err == nil {
			p.grains, p.err = conn.fetchGrains(ctx)
		}
	}()
	return p
}

func (conn *connection) giveUpOn(p *probe, timeout time.Duration) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if conn.fault == nil {
		conn.setFault(fmt.Errorf("%s: no answer within %s", conn.client.Access().Address, timeout))
	}
	close(p.overdue)
}

func (conn *connection) endProbe(p *probe) {
	p.cancel()
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.probe, conn.probed = nil, time.Now()
	conn.setFault(p.err)
	if p.grains != nil {
		conn.grains, conn.fetched = p.grains, time.Now()
	}
}

func (conn *connection) fetchGrains(ctx context.Context) (*deviceGrains, error) {
	asked := time.Now()
	facts, err := conn.client.Facts(ctx)
	if err != nil {
		return nil, err
	}
	grains := grainsOfFacts(facts)
	grains.asked, err = asked, conn.checkHardware(ctx, grains)
	if errors.Is(err, errUnchecked) {
		grains.unchecked = err // only a call that may write fails on that
	} else if err != nil {
		return nil, err
	}
	return grains, nil
}
