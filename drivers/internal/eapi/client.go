// Package eapi runs batches of commands on an EOS switch over eAPI.
//
// It speaks in goeapi's wire types, over a connection of its own: goeapi's are
// neither kept alive nor verified, and its Node cannot send multi-line input or
// tell which command was refused. Errors follow the contract of package drivers.
package eapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/route"
)

// idleTimeout is below nginx's default, so that we close an idle connection
// before the switch can close it under a request.
const idleTimeout = 55 * time.Second

// Client is a kept-alive connection to one switch. It is safe for concurrent use.
type Client struct {
	settings
	transport *http.Transport
	lastID    atomic.Uint64
	peer      atomic.Pointer[netip.Addr] // of the last direct connection
}

// New checks a login and returns a client that dials on first use. Clients with
// the same pool share their connections to jump hosts.
func New(login drivers.Login, jumps *route.Pool) (*Client, error) {
	s, err := readSettings(login, jumps)
	if err != nil {
		return nil, err
	}
	c := &Client{settings: s}
	c.transport = &http.Transport{
		DialContext:         c.dial,
		DialTLSContext:      c.dial,
		MaxIdleConnsPerHost: 1,
		IdleConnTimeout:     idleTimeout,
		DisableCompression:  true,
	}
	return c, nil
}

// Access tells how the switch is reached.
func (c *Client) Access() drivers.Access {
	access := drivers.Access{Address: c.address(), Via: c.route.Via(), Transport: c.endpoint.Scheme, Username: c.username}
	if ip, err := netip.ParseAddr(c.endpoint.Hostname()); err == nil {
		access.IP = ip.WithZone("").Unmap()
	} else if ip := c.peer.Load(); ip != nil {
		access.IP = *ip
	}
	return access
}

func (c *Client) address() string { return c.endpoint.Host }

// Close closes the connection. The next request opens another.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

// Run runs commands in one privileged CLI, and returns the output of each: its
// text, or its JSON model. Beside a [*drivers.Rejection] it returns the outputs
// of the commands that ran.
func (c *Client) Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error) {
	b := batch{
		id:           strconv.FormatUint(c.lastID.Add(1), 10),
		enable:       c.enable,
		commands:     commands,
		encoding:     encoding,
		autoComplete: c.autoComplete,
	}
	request, err := json.Marshal(b.request())
	if err != nil {
		return nil, drivers.NotSent(err)
	}
	reply, err := c.post(ctx, request)
	if err != nil {
		return nil, err
	}
	outputs, err := b.outputs(reply)
	if _, rejected := errors.AsType[*drivers.Rejection](err); err != nil && !rejected {
		err = fmt.Errorf("%s: %w", c.address(), err)
	}
	return outputs, err
}
