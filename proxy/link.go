package proxy

import (
	"context"
	"fmt"
	"sync/atomic"

	"goproxy/drivers"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// link is the connection that one login opens.
type link struct {
	login  login
	conn   drivers.Conn
	device *netconfig.Device
	grains atomic.Pointer[deviceGrains] // nil until first contact
}

// link returns the link for a login: the one in use, unless the login has changed.
func (p *Proxy) link(l login) (*link, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && p.current.login.same(l) {
		return p.current, nil
	}
	conn, err := l.driver.New(l.Login)
	if err != nil {
		return nil, fmt.Errorf("proxy:%w", err)
	}
	seed, err := p.host.seed(l.StateDir)
	if err != nil {
		return nil, fmt.Errorf("state_dir: %w", err)
	}
	if p.current != nil {
		_ = p.current.conn.Close() // a job that still uses it just reconnects
	}
	flow := l.flow
	flow.Installation = installationID(seed)
	p.current = &link{login: l, conn: conn, device: netconfig.New(conn, l.driver.Syntax, flow)}
	return p.current, nil
}

// contact returns the device's grains, and asks for them unless they are held.
func (k *link) contact(ctx context.Context, record statedir.Record[deviceGrains]) (*deviceGrains, error) {
	if held := k.grains.Load(); held != nil {
		return held, nil
	}
	facts, err := k.conn.Facts(ctx)
	if err != nil {
		return nil, err
	}
	grains := grainsOfFacts(facts)
	k.grains.Store(grains)
	if stored, _, _ := record.Read(); !grains.same(&stored) {
		_ = record.Write(*grains) // only a cache: offline commands say so when it is missing
	}
	return grains, nil
}
