package httpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/internal/parallel"
)

const (
	logoutPath = "/logout"
	// maxLogout is short, since a cookie that is left behind expires by itself.
	maxLogout = 2 * time.Second
)

// A session is the time from a first request to Close. A request that is under way at Close finishes
// in its own session, so no cookie from before can pass for a fresh login.
type session struct {
	cookie atomic.Pointer[string]
	login  parallel.Slots // full while one is under way
	users  int            // the requests, and the client until Close; guarded by its mutex
}

func (c *Client) joinSession() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		c.session = &session{login: make(parallel.Slots, 1), users: 1}
	}
	c.session.users++
	return c.session
}

func (c *Client) endSession() {
	c.mu.Lock()
	s := c.session
	c.session = nil
	c.mu.Unlock()
	if s != nil {
		c.leaveSession(s)
	}
}

// leaveSession has the last user log out. NX-OS has room for only a few sessions.
func (c *Client) leaveSession(s *session) {
	c.mu.Lock()
	s.users--
	isLast := s.users == 0
	c.mu.Unlock()
	if cookie := s.cookie.Load(); isLast && cookie != nil {
		ctx, cancel := context.WithTimeout(context.Background(), min(c.Timeout, maxLogout))
		defer cancel()
		_, _ = c.send(ctx, post{path: logoutPath, cookie: *cookie})
		c.transport.CloseIdleConnections()
	}
}

// sendInSession logs in at most once: if there is no cookie, or the device no longer knows it.
func (c *Client) sendInSession(ctx context.Context, s *session, body []byte) (reply, error) {
	withCookie := func(cookie *string) (reply, error) {
		r, err := c.send(ctx, post{path: c.service.Path, body: body, cookie: *cookie})
		if r.refusesLogin() {
			s.cookie.CompareAndSwap(cookie, nil)
		}
		return r, err
	}
	if cookie := s.cookie.Load(); cookie != nil {
		if r, err := withCookie(cookie); !r.refusesLogin() {
			return r, err
		}
	}
	cookie, r, err := c.logIn(ctx, s, body)
	if cookie == nil {
		return r, err
	}
	return withCookie(cookie)
}

// logIn returns the cookie to send a request with. Or it returns none and the request's outcome, where that is itself the login.
func (c *Client) logIn(ctx context.Context, s *session, body []byte) (cookie *string, r reply, err error) {
	if err := s.login.Acquire(ctx); err != nil {
		return nil, r, dial.Unreachable(c.Address(), err)
	}
	defer s.login.Release()
	if cookie := s.cookie.Load(); cookie != nil { // another request's
		return cookie, r, nil
	}
	if c.service.LoginPath == "" {
		if r, err = c.sendWithPassword(ctx, body); r.cookie != "" {
			s.cookie.Store(new(r.cookie))
		}
		return nil, r, err
	}
	fresh, err := c.fetchCookie(ctx)
	if err != nil {
		return nil, r, drivers.NotSent(err)
	}
	s.cookie.Store(&fresh)
	return &fresh, r, nil
}

func (c *Client) fetchCookie(ctx context.Context) (string, error) {
	r, err := c.tryPasswords(ctx, func(password string) post {
		body, _ := json.Marshal(map[string]string{"username": c.username, "password": password}) //nolint:errchkjson // strings cannot fail
		return post{path: c.service.LoginPath, body: body}
	})
	switch {
	case err != nil:
		return "", err
	case !r.fromAPI:
		return "", c.statusError(r)
	case r.cookie == "":
		return "", fmt.Errorf("%s gave no cookie at %s; use the transport %s", c.Address(), c.service.LoginPath, c.endpoint.Scheme)
	}
	return r.cookie, nil
}
