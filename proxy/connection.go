package proxy

import (
	"fmt"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// connection is what a [Device] has under one login: its client, its health and its cached facts. A new login
// gets a new connection, and calls that are under way finish on the old one. The device's mutex guards it.
type connection struct {
	*Device
	login   login
	client  drivers.Conn
	flow    *netconfig.Connection
	records statedir.Store

	users int  // calls and probes
	taken bool // over from the cluster's former owners

	lacksStamp atomic.Bool // the device has rejected the request for a cheap one

	sources loginSources // that have last given the login

	grains  *deviceGrains // nil until first contact, and once they may be out of date
	fetched time.Time     // when the grains were fetched
	fault   error         // why the device is down
	since   time.Time     // when it went up or down; zero before first contact
	probed  time.Time     // when the last probe ended
	probe   *probe        // the one under way
}

// join returns the connection for a login: the one in use, unless the login has
// changed. The caller must leave it.
func (d *Device) join(l login, records statedir.Store) (*connection, error) {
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
		d.dropConnection()
		d.current = &connection{Device: d, login: l, client: conn, flow: netconfig.New(conn, l.driver.Syntax, flow), records: records}
	}
	if d.yield != nil {
		d.yield()
	}
	d.current.users++
	return d.current, nil
}

// dropConnection has the connection closed as soon as nobody uses it. The caller holds d.mu.
func (d *Device) dropConnection() {
	if conn := d.current; conn != nil {
		d.current = nil
		conn.closeIfIdle()
	}
}

func (conn *connection) leave() {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.users--
	conn.closeIfIdle()
}

// closeIfIdle closes an unused connection, unless the daemon keeps it open. The caller holds conn.mu.
func (conn *connection) closeIfIdle() {
	if isKept := conn.persistent.Load() && conn.login.alwaysAlive && conn.current == conn; conn.users == 0 && !isKept {
		_ = conn.client.Close() // the next user reconnects
	}
}

// learn records what a finished call has found out about the device.
func (conn *connection) learn(handle *netconfig.Handle) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if handle.Changed() {
		conn.grains = nil // a commit can change the hostname and the interfaces
	}
	if err := handle.Lost(); err != nil {
		conn.setFault(err)
	}
}

// setFault records that the device is down, or with nil that it is up. The caller holds conn.mu.
func (conn *connection) setFault(err error) {
	if conn.since.IsZero() || (err == nil) != (conn.fault == nil) {
		conn.since = time.Now()
	}
	if conn.fault = err; err != nil {
		conn.grains = nil // it may come back as another switch
	}
}
