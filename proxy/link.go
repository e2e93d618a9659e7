package proxy

import (
	"fmt"
	"sync"
	"time"

	"goproxy/drivers"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// link is the connection that one login opens, and what is known of its far end.
type link struct {
	login    login
	conn     drivers.Conn
	device   *netconfig.Connection
	identity identity

	mu    sync.Mutex
	users int  // jobs and probes
	taken bool // from the cluster's former owners
	keep  bool // the connection stays open when it has no users

	sources loginSources // that have last given the login

	grains  *deviceGrains // nil until first contact, and once they may be out of date
	fetched time.Time     // when the grains were
	fault   error         // why the device is down
	since   time.Time     // when it went up or down; zero before first contact
	probed  time.Time     // when the last probe ended
	probe   *probe        // the one under way
}

// join returns the link for a login: the one in use, unless the login has
// changed. The caller must leave it.
func (d *Device) join(l login, records statedir.Store) (*link, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil || !d.current.login.same(l) {
		conn, err := l.driver.New(l.Login)
		if err != nil {
			return nil, fmt.Errorf("proxy:%w", err)
		}
		seed, err := d.rt.seed(l.StateDir)
		if err != nil {
			return nil, fmt.Errorf("state_dir: %w", err)
		}
		flow := l.flow
		flow.Passwords = l.Passwords
		flow.ID, flow.Installation, flow.Key = d.id, d.rt.installationID(seed), seed
		d.dropLink()
		d.current = &link{login: l, conn: conn, device: netconfig.New(conn, l.driver.Syntax, flow)}
		d.current.identity = identity{id: d.id, address: l.address(), rt: d.rt, records: records}
	}
	k := d.current
	k.mu.Lock()
	defer k.mu.Unlock()
	k.users, k.keep = k.users+1, d.persistent && l.alwaysAlive
	return k, nil
}

// dropLink has the connection closed as soon as nobody uses it. The caller holds p.mu.
func (d *Device) dropLink() {
	if k := d.current; k != nil {
		k.mu.Lock()
		k.users, k.keep = k.users+1, false
		k.mu.Unlock()
		k.leave()
	}
	d.current = nil
}

func (k *link) leave() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.users--; k.users == 0 && !k.keep {
		_ = k.conn.Close() // the next user reconnects
	}
}

// learn takes in what a job has found out.
func (k *link) learn(handle *netconfig.Handle) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if handle.Changed() {
		k.grains = nil // a commit can change the hostname and the interfaces
	}
	if err := handle.Lost(); err != nil {
		k.setFault(err)
	}
}

// setFault records that the device is down, or with nil that it is up. The caller holds k.mu.
func (k *link) setFault(err error) {
	if k.since.IsZero() || (err == nil) != (k.fault == nil) {
		k.since = time.Now()
	}
	if k.fault = err; err != nil {
		k.grains = nil // it may come back as another switch
	}
}
