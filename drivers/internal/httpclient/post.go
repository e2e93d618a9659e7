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
	"net/textproto"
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

// A post is a request to the web server.
type post struct {
	path string
	body []byte
	// At most one of these is set.
	password *string
	cookie   string
}

// A reply has a body only if it comes from the API.
type reply struct {
	status  int
	fromAPI bool
	body    []byte
	cookie  string // as the next request gives it back
}

// refusesLogin means that the device has run nothing.
func (r reply) refusesLogin() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden
}

// Post has the device run one request, once, and returns the body of its reply.
func (c *Client) Post(ctx context.Context, body []byte) ([]byte, error) {
	send := c.sendWithPassword
	if c.service.Cookie != "" {
		s := c.joinSession()
		defer c.leaveSession(s)
		send = func(ctx context.Context, body []byte) (reply, error) { return c.sendInSession(ctx, s, body) }
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, dial.Silence(c.Timeout))
	defer cancel()
	r, err := send(ctx, body)
	if err == nil && !r.fromAPI {
		err = c.statusError(r)
	}
	return r.body, err
}

func (c *Client) sendWithPassword(ctx context.Context, body []byte) (reply, error) {
	return c.tryPasswords(ctx, func(password string) post { return post{path: c.service.Path, body: body, password: &password} })
}

func (c *Client) tryPasswords(ctx context.Context, with func(password string) post) (r reply, _ error) {
	err := c.passwords.Try(func(password string) (refused bool, err error) {
		r, err = c.send(ctx, with(password))
		return r.refusesLogin(), err
	})
	return r, err
}

func (c *Client) send(ctx context.Context, p post) (reply, error) {
	response, stale, err := c.roundTrip(ctx, p)
	if stale && ctx.Err() == nil {
		response, _, err = c.roundTrip(ctx, p)
	}
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	r := reply{status: response.StatusCode, fromAPI: c.service.answers(response)}
	if !r.fromAPI {
		return r, nil
	}
	for _, cookie := range response.Cookies() {
		if cookie.Name == c.service.Cookie && cookie.Value != "" {
			r.cookie = (&http.Cookie{Name: cookie.Name, Value: cookie.Value, Quoted: cookie.Quoted}).String()
		}
	}
	if response.ContentLength <= dial.MaxReply {
		r.body, err = io.ReadAll(io.LimitReader(response.Body, dial.MaxReply+1))
	}
	switch {
	case err != nil:
		return reply{}, fmt.Errorf("%s: %w", c.Address(), rootCause(ctx, err))
	case response.ContentLength > dial.MaxReply || len(r.body) > dial.MaxReply:
		return reply{}, fmt.Errorf("%s: %w", c.Address(), dial.ErrTooLarge)
	}
	return r, nil
}

// roundTrip reports stale if it was given a kept connection that took none of the request.
func (c *Client) roundTrip(ctx context.Context, p post) (response *http.Response, stale bool, err error) {
	var (
		conn   *countingConn
		before int64
	)
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		conn = info.Conn.(*countingConn)
		before = conn.written.Load()
	}})
	endpoint := c.endpoint
	endpoint.Path = p.path
	request, err := http.NewRequestWithContext(traced, http.MethodPost, endpoint.String(), bytes.NewReader(p.body))
	if err != nil {
		return nil, false, drivers.NotSent(err)
	}
	request.GetBody = nil // without it net/http cannot resend, whatever its rules become
	request.Header.Set("Content-Type", c.service.ContentType)
	if p.cookie != "" {
		request.Header.Set("Cookie", p.cookie)
	} else if p.password != nil && c.username != "" {
		request.SetBasicAuth(c.username, *p.password)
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

func (c *Client) statusError(r reply) error {
	status := r.status
	err := fmt.Errorf("%s answered HTTP %d %s", c.Address(), status, http.StatusText(status))
	switch {
	case r.refusesLogin():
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

// rootCause is [dial.RootCause], with words for a reply that ends too soon or is malformed.
func rootCause(ctx context.Context, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = dial.ErrHungUp
	} else if _, quotesHeader := errors.AsType[textproto.ProtocolError](err); quotesHeader { // which may be the cookie
		err = errors.New("the reply has a malformed HTTP header")
	}
	return dial.RootCause(ctx, err)
}

// Exchange posts a request as JSON, and has read take the outputs from its reply.
func (c *Client) Exchange(ctx context.Context, request any, read func(reply []byte) ([]string, error)) ([]string, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, drivers.NotSent(err)
	}
	answer, err := c.Post(ctx, body)
	if err != nil {
		return nil, err
	}
	outputs, err := read(answer)
	if err != nil && !drivers.Rejected(err) {
		err = fmt.Errorf("%s: %w", c.Address(), err)
	}
	return outputs, err
}
