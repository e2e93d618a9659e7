package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/tlsclient"
)

// countingConn counts what is written, which tells whether a request has left.
type countingConn struct {
	net.Conn
	written atomic.Int64
	writing sync.Mutex
}

func (c *countingConn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

// awaitWrite lets a write that the reply has overtaken return. On a busy machine that
// can take more than the 50 ms after which net/http would give up the connection.
func (c *countingConn) awaitWrite() {
	c.writing.Lock()
	defer c.writing.Unlock()
}

// dial has a limit of its own, since the transport finishes a dial that its
// request has given up on. It ends first, as only it knows which hop is silent.
func (c *Client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout-c.Timeout/10, dial.Silence(c.Timeout))
	defer cancel()
	conn, err := c.route.Dial(ctx, c.Address())
	if err != nil {
		return nil, err
	}
	if c.tls != nil {
		if conn, err = c.tls.Handshake(ctx, conn); err != nil {
			return nil, err
		}
	}
	return &countingConn{Conn: conn}, nil
}

// Post sends one request, once, and returns the body of its reply.
func (c *Client) Post(ctx context.Context, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, dial.Silence(c.Timeout))
	defer cancel()
	var response *http.Response
	err := c.passwords.Try(func(password string) (refused bool, err error) {
		if response != nil {
			_ = response.Body.Close() // of a refusal, for which the device ran nothing
		}
		var stale bool
		//nolint:bodyclose // the next try closes it, or else the caller of Try
		if response, stale, err = c.send(ctx, body, password); stale && ctx.Err() == nil {
			response, _, err = c.send(ctx, body, password)
		}
		return err == nil && refusesLogin(response.StatusCode), err
	})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if !c.service.answers(response) {
		return nil, c.statusError(response.StatusCode)
	}
	var reply []byte
	if response.ContentLength <= dial.MaxReply {
		reply, err = io.ReadAll(io.LimitReader(response.Body, dial.MaxReply+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", c.Address(), rootCause(ctx, err))
	case response.ContentLength > dial.MaxReply || len(reply) > dial.MaxReply:
		return nil, fmt.Errorf("%s: %w", c.Address(), dial.ErrTooLarge)
	}
	return reply, nil
}

// send reports stale if it was given a kept connection that took none of the request.
func (c *Client) send(ctx context.Context, body []byte, password string) (response *http.Response, stale bool, err error) {
	var (
		conn   *countingConn
		before int64
	)
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		conn = info.Conn.(*countingConn)
		before = conn.written.Load()
	}})
	request, err := http.NewRequestWithContext(traced, http.MethodPost, c.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, false, drivers.NotSent(err)
	}
	request.GetBody = nil // without it net/http cannot resend, whatever its rules become
	request.Header.Set("Content-Type", c.service.ContentType)
	if c.username != "" {
		request.SetBasicAuth(c.username, password)
	}
	// Not through an http.Client, which would follow a redirect with the password.
	response, err = c.transport.RoundTrip(request)
	switch refusal := tlsclient.Refusal(err); {
	case err == nil:
		if response.StatusCode == http.StatusOK && response.ContentLength != 0 { // so the context still ends a stuck write
			conn.awaitWrite()
		}
		return response, false, nil
	case conn == nil:
		return nil, false, dial.Unreachable(c.Address(), cmp.Or(context.Cause(ctx), err))
	case refusal != nil && before == 0:
		return nil, false, dial.Unreachable(c.Address(), refusal)
	case conn.written.Load() == before:
		return nil, before > 0, dial.Unreachable(c.Address(), rootCause(ctx, err))
	}
	return nil, false, fmt.Errorf("%s: %w", c.Address(), rootCause(ctx, err))
}

func refusesLogin(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func (c *Client) statusError(status int) error {
	err := fmt.Errorf("%s answered HTTP %d %s", c.Address(), status, http.StatusText(status))
	switch {
	case refusesLogin(status):
		err = fmt.Errorf("%s: %w for the user '%s'; check the username and password", c.Address(), drivers.ErrLogin, c.username)
	case status == http.StatusRequestEntityTooLarge:
		err = fmt.Errorf("%w; the config is more than it takes in one request", err)
	case status < http.StatusMultipleChoices, status >= http.StatusInternalServerError:
		return err // the web server may have given up on a CLI that carries on
	default:
		err = fmt.Errorf("%w; check the port, the transport, and that %s is enabled", err, c.service.Name)
	}
	return drivers.NotSent(err)
}

// rootCause is [dial.RootCause], with words for a reply that ends too soon.
func rootCause(ctx context.Context, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = dial.ErrHungUp
	}
	return dial.RootCause(ctx, err)
}

// Exchange posts a request as JSON, and has read take the outputs from its reply.
func (c *Client) Exchange(ctx context.Context, request any, read func(reply []byte) ([]string, error)) ([]string, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, drivers.NotSent(err)
	}
	reply, err := c.Post(ctx, body)
	if err != nil {
		return nil, err
	}
	outputs, err := read(reply)
	if err != nil && !drivers.Rejected(err) {
		err = fmt.Errorf("%s: %w", c.Address(), err)
	}
	return outputs, err
}
