package eapi

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
)

// cookieBench is a switch whose clock can be put ahead, and a client that logs in by cookie.
type cookieBench struct {
	*eos.Switch
	t      *testing.T
	client *Client
	server *lab.Server
	ahead  atomic.Int64
}

func newCookieBench(t *testing.T, passwords ...string) *cookieBench {
	b := &cookieBench{t: t}
	var err error
	b.Switch, err = eos.New(eos.Options{Password: "hunter2", Now: func() time.Time { return time.Now().Add(time.Duration(b.ahead.Load())) }})
	testkit.Must(t, err)
	config, _, err := lab.SelfSigned()
	testkit.Must(t, err)
	b.server, err = lab.Serve(b.Switch, config)
	testkit.Must(t, err)
	t.Cleanup(func() { b.server.Close() })
	login := loginTo(fmt.Sprint("127.0.0.1:", b.server.Port()), "transport", "https_session")
	login.Passwords = drivers.NewPasswords(passwords...)
	b.client = newClient(t, login)
	return b
}

func (b *cookieBench) ping() error { return ping(b.t.Context(), b.client) }

func (b *cookieBench) pingAtOnce() {
	var (
		all  sync.WaitGroup
		errs [8]error
	)
	for i := range errs {
		all.Go(func() { errs[i] = b.ping() })
	}
	all.Wait()
	testkit.Must(b.t, errors.Join(errs[:]...))
}

func (b *cookieBench) check(logins, failed, cookies int) {
	b.t.Helper()
	if got, want := [3]int{b.Logins(), b.FailedLogins(), b.Cookies()}, [3]int{logins, failed, cookies}; got != want {
		b.t.Fatalf("the logins, failed logins and live cookies are %v, want %v", got, want)
	}
}

func TestACookieStandsForTheLogin(t *testing.T) {
	b := newCookieBench(t, "N3w", "hunter2")
	testkit.Must(t, errors.Join(b.ping(), b.ping()))
	if b.check(1, 1, 1); b.server.Connections() > 2 { // a refusal may cost one
		t.Errorf("%d connections", b.server.Connections())
	}
	b.ahead.Add(int64(25 * time.Hour))
	b.pingAtOnce()
	b.check(2, 1, 1)
	testkit.Must(t, b.client.Close())
	b.check(2, 1, 0)
	b.pingAtOnce()
	b.check(3, 1, 1)
}

func TestAfterCloseThePasswordMustWork(t *testing.T) {
	b := newCookieBench(t, "hunter2")
	_, err := b.client.Run(t.Context(), []drivers.Command{{Text: "configure"}, {Text: "username admin secret other"}}, drivers.JSON)
	testkit.Must(t, errors.Join(err, b.ping()))

	// A request that is under way at Close keeps its cookie to itself.
	var later error
	b.Inject(func(fault.Request) fault.Fault {
		b.Inject(nil)
		later = errors.Join(b.client.Close(), b.ping())
		return fault.Fault{}
	})
	testkit.Must(t, b.ping())
	expect(t, later, "login", "check the username and password")
	b.check(1, 1, 0)
}

func TestOnlyARefusedCookieRepeatsARequest(t *testing.T) {
	b := newCookieBench(t, "hunter2")
	for _, tt := range []struct {
		fault   fault.Fault
		outcome string
		sent    int
	}{
		{fault.Fault{Kind: fault.Drop, After: true}, "unknown", 1},
		{fault.Fault{Kind: fault.HTTPStatus, Status: http.StatusGatewayTimeout}, "unknown", 1},
		{fault.Fault{Kind: fault.HTTPStatus, Status: http.StatusUnauthorized}, "login", 2},
	} {
		b.Inject(nil)
		testkit.Must(t, b.ping())
		b.Inject(func(fault.Request) fault.Fault { return tt.fault })
		requests, logins := b.Requests(), b.Logins()
		expect(t, b.ping(), tt.outcome, "127.0.0.1")
		if requests, logins = b.Requests()-requests, b.Logins()-logins; requests != tt.sent || logins != tt.sent-1 {
			t.Errorf("%+v: %d requests and %d logins", tt.fault, requests, logins)
		}
	}
}

func TestAFailedLoginHasSentNothing(t *testing.T) {
	for reply, phrase := range map[string]string{
		"":                                     "closed before the reply was complete",
		"HTTP/1.1 504 Gateway Timeout\r\n\r\n": "HTTP 504",
		"HTTP/1.1 200 OK\r\nSet-Cookie: other=hunter2\r\n\r\n":       "gave no cookie",
		"HTTP/1.1 200 OK\r\nSet-Cookie: Session=hunter2\x01\r\n\r\n": "malformed HTTP header",
	} {
		client := newClient(t, loginTo(answering(t, reply).Address, "transport", "http_session"))
		expect(t, ping(t.Context(), client), "not sent", phrase)
	}
}
