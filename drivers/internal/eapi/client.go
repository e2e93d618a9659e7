// Package eapi runs batches of commands on an EOS switch over eAPI.
//
// It speaks in goeapi's wire types, over a connection of its own: goeapi's are
// neither kept alive nor verified, and its Node cannot send multi-line input or
// tell which command was refused. Errors follow the contract of package drivers.
package eapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"goproxy/drivers"
)

const (
	// maxReply is far above the largest configs, which have a few megabytes.
	maxReply = 128 << 20
	// idleTimeout is below nginx's default, so that we close an idle connection
	// before the switch can close it under a request.
	idleTimeout = 55 * time.Second
)

// Client is a kept-alive connection to one switch. It is safe for concurrent use.
type Client struct {
	settings
	transport *http.Transport
	lastID    atomic.Uint64
	peer      atomic.Pointer[netip.Addr] // of the last connection
}

// New checks a login and returns a client that dials on first use.
func New(login drivers.Login) (*Client, error) {
	s, err := readSettings(login)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		TLSClientConfig:     s.tls,
		MaxIdleConnsPerHost: 1,
		IdleConnTimeout:     idleTimeout,
		DisableCompression:  true,
		// The transport finishes a dial that its request has given up on.
		DialContext:         (&net.Dialer{Timeout: s.timeout}).DialContext,
		TLSHandshakeTimeout: s.timeout,
	}
	return &Client{settings: s, transport: transport}, nil
}

// Access tells how the switch is reached.
func (c *Client) Access() drivers.Access {
	access := drivers.Access{Address: c.address(), Transport: c.endpoint.Scheme, Username: c.username}
	if ip := c.peer.Load(); ip != nil {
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

// post sends one request, once.
func (c *Client) post(ctx context.Context, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer within %s", c.timeout))
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		connected.Store(true)
		if peer, ok := info.Conn.RemoteAddr().(*net.TCPAddr); ok && !info.Reused {
			c.peer.Store(new(peer.AddrPort().Addr().Unmap()))
		}
	}})

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, drivers.NotSent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if c.username != "" {
		request.SetBasicAuth(c.username, c.password)
	}
	// Not through an http.Client, which would follow a redirect with the password.
	response, err := c.transport.RoundTrip(request)
	if err != nil && !connected.Load() {
		return nil, drivers.NotSent(fmt.Errorf("cannot connect to %s: %w", c.address(), c.explain(rootCause(ctx, err))))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.address(), rootCause(ctx, err))
	}
	defer response.Body.Close()

	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, c.statusError(response.StatusCode)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", c.address(), rootCause(ctx, err))
	case len(reply) > maxReply:
		return nil, fmt.Errorf("%s: the reply exceeds the limit of %d MiB", c.address(), maxReply>>20)
	}
	return reply, nil
}

func (c *Client) statusError(status int) error {
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return drivers.NotSent(fmt.Errorf("%s: %w for the user '%s'; check the username and password", c.address(), drivers.ErrLogin, c.username))
	}
	err := fmt.Errorf("%s answered HTTP %d %s", c.address(), status, http.StatusText(status))
	if status < http.StatusMultipleChoices || status >= http.StatusInternalServerError {
		return err // the web server may have given up on a CLI that carries on
	}
	return drivers.NotSent(fmt.Errorf("%w; check the port, the transport, and that eAPI is enabled", err))
}

// rootCause strips the layers that repeat the address, and prefers the context's reason.
func rootCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the connection was closed before the reply was complete")
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if wrapper, ok := errors.AsType[*net.OpError](err); ok {
		err = wrapper.Err
	}
	return err
}
