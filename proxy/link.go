package proxy

import (
	"fmt"
	"time"

	"goproxy/drivers"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// link is a device under one login: its connection, its health and its cached facts. A new login
// gets a new link, and calls that are under way finish on the old one. The device's mutex guards it.
type link struct {
	*Device
	login   login
	conn    drivers.Conn
	device  *netconfig.Connection
	records statedir.Store

	users int  // calls and probes
	taken bool // over from the cluster's former owners

	sources loginSources // that have last given the login

	grains  *deviceGrains // nil until first contact, and once they may be out of date
	fetched time.Time     // when the grains were fetched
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
		d.current = &link{Device: d, login: l, conn: conn, device: netconfig.New(conn, l.driver.Syntax, flow), records: records}
	}
	d.current.users++
	return d.current, nil
}

// dropLink has the connection closed as soon as nobody uses it. The caller holds d.mu.
func (d *Device) dropLink() {
	if k := d.current; k != nil {
		d.current = nil
		k.closeIfIdle()
	}
}

func (k *link) leave() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.users--
	k.closeIfIdle()
}

// closeIfIdle closes an unused connection, unless the daemon keeps it open. The caller holds k.mu.
func (k *link) closeIfIdle() {
	if isKept := k.persistent && k.login.alwaysAlive && k.current == k; k.users == 0 && !isKept {
		_ = k.conn.Close() // the next user reconnects
	}
}

// learn records what a finished call has found out about the device.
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
