// Package mastertest is a small Salt master on loopback, for tests.
//
// It keeps what a real one keeps: keys, sessions, files, the mine, events and
// returns. It can also restart, change its key, vanish and fail. Its framing and
// sealing share no code with the minion's. It renders nothing: pillar is given to
// it as data. A [Master] is safe for concurrent use.
package mastertest

import (
	"cmp"
	"crypto/rsa"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"

	"goproxy/internal/salt/wire"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// Options describe a master. The zero value is a recent one on ZeroMQ, where new keys are pending.
type Options struct {
	Transport wire.Transport
	// Version is 2 for a master from before session keys, and otherwise 3.
	Version    int
	AutoAccept bool
	// Key is the master's own, and [MasterKey] by default.
	Key *rsa.PrivateKey
	// Signer, if it is set, signs that key, as master_sign_pubkey has it.
	Signer *rsa.PrivateKey
}

// Master is a running master.
type Master struct {
	t                    testing.TB
	options              Options
	requests, publishing net.Listener
	serving              sync.WaitGroup

	mu          sync.Mutex
	isCut       bool
	peers       map[*peer]bool
	minions     map[string]*minion
	publishKey  secret
	serial, jid int
	pongs       int
	fault       func(Request) Fault
	received    []Request
	content
}

// Start starts a master, which stops when the test ends.
func Start(t testing.TB, options Options) *Master {
	t.Helper()
	options.Transport, options.Version = cmp.Or(options.Transport, wire.ZeroMQ), cmp.Or(options.Version, 3)
	options.Key = cmp.Or(options.Key, MasterKey())
	m := &Master{
		t: t, options: options, peers: map[*peer]bool{},
		minions: map[string]*minion{}, publishKey: newSecret(), content: newContent(),
	}
	t.Cleanup(func() {
		m.Cut()
		m.serving.Wait()
	})
	m.requests, m.publishing = m.listen(m.serveRequests), m.listen(m.serveSubscriber)
	return m
}

func (m *Master) listen(serve func(*peer)) net.Listener {
	listener, err := new(net.ListenConfig).Listen(m.t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(m.t, err)
	m.t.Cleanup(func() { _ = listener.Close() })
	m.serving.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			m.serving.Go(func() { m.host(newPeer(socket, m.options.Transport), serve) })
		}
	})
	return listener
}

func (m *Master) host(p *peer, serve func(*peer)) {
	defer p.close()
	var admitted bool
	m.update(func() { admitted, m.peers[p] = !m.isCut, true })
	defer m.update(func() { delete(m.peers, p) })
	if admitted {
		serve(p)
	}
}

// update changes the master under its lock.
func (m *Master) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// await fails the test unless something comes to hold, which is asked under the lock.
func (m *Master) await(what string, holds func() bool) {
	m.t.Helper()
	testkit.WaitFor(m.t, func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return holds()
	}, func() any { return "the master still expecting " + what })
}

// Address returns the host and port that take requests.
func (m *Master) Address() string { return m.requests.Addr().String() }

// Config returns the lines of a minion's configuration that name this master.
func (m *Master) Config() string {
	return fmt.Sprintf("master: 127.0.0.1\nmaster_port: %d\ntransport: %s\n", portOf(m.requests), m.options.Transport)
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// Cut ends every connection, and each new one until [Master.Heal].
func (m *Master) Cut() {
	m.update(func() {
		m.isCut = true
		for p := range m.peers {
			p.close()
		}
		clear(m.peers)
	})
}

// Heal takes connections again.
func (m *Master) Heal() { m.update(func() { m.isCut = false }) }

// Rotate changes the publish key, and tells nobody.
func (m *Master) Rotate() { m.update(func() { m.publishKey = newSecret() }) }

// Restart ends every connection, changes the publish key, and counts publishes from the start.
func (m *Master) Restart() {
	m.Cut()
	m.update(func() { m.publishKey, m.serial, m.isCut = newSecret(), 0, false })
}

// Request is a command that a minion has sent, and the master could read.
type Request struct {
	ID, Command string
	Load        *value.Dict
}

// Fault is what goes wrong with a request.
type Fault int

// The faults.
const (
	None      Fault = iota
	Fail            // the master throws, and so replies ""
	Stall           // it neither acts nor replies
	Drop            // it closes the connection without acting
	DropReply       // it acts, and then closes the connection
)

// Inject has each request shown to decide, which may block, or may be nil to end the faults.
func (m *Master) Inject(decide func(Request) Fault) { m.update(func() { m.fault = decide }) }

// Break gives every request with one command a fault, in place of any other faults.
func (m *Master) Break(command string, fault Fault) {
	m.Inject(func(r Request) Fault {
		if r.Command == command {
			return fault
		}
		return None
	})
}

// Requests returns those with a command, or all for "", faulted ones included.
func (m *Master) Requests(command string) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.receivedWith(command)
}

func (m *Master) receivedWith(command string) []Request {
	return slices.DeleteFunc(slices.Clone(m.received), func(r Request) bool { return command != "" && r.Command != command })
}

// AwaitRequests waits until [Master.Requests] has so many.
func (m *Master) AwaitRequests(command string, count int) {
	m.t.Helper()
	m.await(fmt.Sprint(count, " times ", command), func() bool { return len(m.receivedWith(command)) >= count })
}
