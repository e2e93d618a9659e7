// Package sshcli runs batches of commands at a switch's command line, over SSH.
// A [Dialect] describes that of EOS, IOS or NX-OS.
//
// That command line carries on after an error, so a line is typed only once the one
// before it has been accepted. Its prompt is ordinary text, which a banner can imitate,
// so one that follows output is proved by typing a comment at it. Errors follow the
// contract of package drivers.
package sshcli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/sshclient"
)

// maxWakeUp is how long a kept connection has to show that it is alive.
const maxWakeUp = 5 * time.Second

// Client is a kept command line on one switch. It is safe for concurrent use.
type Client struct {
	settings
	dialect Dialect
	turn    chan struct{} // full while a batch runs

	mu     sync.Mutex
	idle   *shell
	closed bool // since the present batch took its shell
}

// New is [NewFor] an EOS switch.
func New(login drivers.Login, jumps *dial.Pool) (*Client, error) { return NewFor(EOS(), login, jumps) }

// NewFor checks a login and returns a client that dials on first use. Clients with
// the same pool share their connections to jump hosts.
func NewFor(dialect Dialect, login drivers.Login, jumps *dial.Pool) (*Client, error) {
	s, err := readSettings(login, jumps)
	if err != nil {
		return nil, err
	}
	return &Client{settings: s, dialect: dialect, turn: make(chan struct{}, 1)}, nil
}

// Access tells how the switch is reached.
func (c *Client) Access() drivers.Access { return c.server.Access(Transport) }

// Close closes the connection, once no batch uses it. The next batch opens another.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle != nil {
		c.idle.close()
	}
	c.idle, c.closed = nil, true
	return nil
}

// Run runs commands from privileged exec mode, and returns the output of each: its
// text, or its JSON model. Beside a [*drivers.Rejection] it returns the outputs of
// the commands that ran. The login's timeout covers the whole batch.
func (c *Client) Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error) {
	if err := c.dialect.checkTypable(commands); err != nil {
		return nil, drivers.NotSent(err)
	}
	var outputs []string
	err := c.use(ctx, func(ctx context.Context, sh *shell) (err error) {
		outputs, err = sh.runAll(ctx, commands, encoding)
		if !answered(err) && len(outputs) > 0 {
			outputs, err = nil, fmt.Errorf("%w, after %d of %d commands", err, len(outputs), len(commands))
		}
		return err
	})
	return outputs, err
}

// use lends the shell to one request, for as long as the login's timeout.
func (c *Client) use(ctx context.Context, request func(context.Context, *shell) error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return drivers.NotSent(context.Cause(ctx))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer within %s", c.timeout))
	defer cancel()
	sh, err := c.take(ctx)
	if err != nil {
		return drivers.NotSent(fmt.Errorf("cannot connect to %s: %w", c.server.Address(), err))
	}
	err = request(ctx, sh)
	c.keep(sh)
	if answered(err) {
		return err
	}
	return fmt.Errorf("%s: %w", c.server.Address(), err)
}

// answered reports whether a request's outcome is known.
func answered(err error) bool {
	return err == nil || drivers.Rejected(err)
}

// take returns the kept shell if that still answers, or else a new one.
func (c *Client) take(ctx context.Context) (*shell, error) {
	c.mu.Lock()
	sh := c.idle
	c.idle, c.closed = nil, false
	c.mu.Unlock()
	if sh != nil {
		wakeCtx, cancel := context.WithTimeout(ctx, min(c.timeout/2, maxWakeUp))
		defer cancel()
		if sh.wake(wakeCtx) == nil {
			return sh, nil
		}
		sh.close()
	}
	return c.open(ctx)
}

func (c *Client) keep(sh *shell) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || sh.spoilt {
		sh.close()
		return
	}
	c.idle = sh
}

func (c *Client) open(ctx context.Context) (*shell, error) {
	stream, err := c.server.Open(ctx, sshclient.Shell(c.dialect.width))
	if err != nil {
		return nil, err
	}
	sh, err := newShell(stream, c.dialect)
	if err != nil {
		return nil, err
	}
	if err := sh.prepare(ctx, c.enable); err != nil {
		sh.close()
		return nil, err
	}
	return sh, nil
}
