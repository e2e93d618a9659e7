// Package netconf calls a device's RPCs over the NETCONF subsystem of SSH.
//
// It speaks base:1.0, which every Junos release offers. Errors follow the contract
// of package drivers; a device's refusal is a [*Refusal], and a warning is no error.
//
// It does not use scrapligo's netconf driver (v1.4.5), which no transport can make fit:
//   - An RPC takes no context, and waits by polling every 5 µs.
//   - Its reader polls for as long as the connection is open, so idle devices cost CPU.
//   - On each poll it searches all of the reply so far, so cost grows with the square of size.
//   - After a read error with no RPC waiting, the reader blocks, and so does Close.
package netconf

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/sshclient"
)

// Transport is the name of this transport in a [drivers.Access].
const Transport = "netconf"

// maxWakeUp is how long a kept connection has to show that it is alive.
const maxWakeUp = 5 * time.Second

// Options lists the optional_args that a [Client] honours.
func Options() []string {
	return slices.Concat([]string{"port"}, sshclient.Options(""), dial.Options())
}

// SecretOptions lists those of [Options] that hold a secret.
func SecretOptions() []string { return append(sshclient.SecretOptions(""), dial.SecretOptions()...) }

// Client keeps a session with one device. It is safe for concurrent use.
type Client struct {
	server  dial.SSH
	timeout time.Duration

	turn    chan struct{}           // full while the session is in use
	kept    atomic.Pointer[Session] // nil meanwhile
	closing atomic.Bool             // set if Close was called meanwhile
}

// New checks a login and returns a client that dials on first use. Clients with
// the same pool share their connections to jump hosts.
func New(login drivers.Login, jumps *dial.Pool) (*Client, error) {
	opts := options.Of(login)
	server, err := dial.ReadSSH("NETCONF", login, opts, jumps)
	if err != nil {
		return nil, err
	}
	return &Client{server: server, timeout: login.Timeout, turn: make(chan struct{}, 1)}, opts.Err()
}

// Access tells how the device is reached.
func (c *Client) Access() drivers.Access { return c.server.Access(Transport) }

// Close ends the session, once it is not in use. The next use opens another.
func (c *Client) Close() error {
	c.closing.Store(true)
	if s := c.kept.Swap(nil); s != nil {
		s.Close()
	}
	return nil
}

// Use lends work the kept session if that still answers, or else a new one.
// Calls take turns.
func (c *Client) Use(ctx context.Context, work func(*Session) error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return drivers.NotSent(context.Cause(ctx))
	}
	s, err := c.take(ctx)
	if err != nil {
		return drivers.NotSent(fmt.Errorf("cannot connect to %s: %w", c.server.Address(), err))
	}
	err = work(s)
	if c.kept.Store(s); c.closing.Load() {
		_ = c.Close()
	}
	return err
}

// Call makes one RPC. See [Session.Call].
func (c *Client) Call(ctx context.Context, request Element) (reply *Node, err error) {
	err = c.Use(ctx, func(s *Session) error {
		reply, err = s.Call(ctx, request)
		return err
	})
	return reply, err
}

func (c *Client) take(ctx context.Context) (*Session, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := within(ctx, c.timeout)
	defer cancel()
	c.closing.Store(false)
	if s := c.kept.Swap(nil); s != nil && s.wake(ctx, min(c.timeout/2, maxWakeUp)) {
		return s, nil
	}
	subsystem, err := c.server.Open(ctx, sshclient.Subsystem(Transport))
	if err != nil {
		return nil, err
	}
	return open(ctx, subsystem, c.server.Address(), c.timeout)
}

func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
}
