package eapi

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func loginTo(address string, pairs ...any) drivers.Login {
	host, port, _ := net.SplitHostPort(address)
	return drivers.Login{
		Host: host, Username: "admin", Password: "hunter2", Timeout: time.Minute,
		Options: value.NewDict(append([]any{"port", port, "enforce_verification", false}, pairs...)...),
	}
}

func newClient(t *testing.T, login drivers.Login) *Client {
	t.Helper()
	client, err := New(login, &dial.Pool{})
	testkit.Must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func startSwitch(t *testing.T) (sw *eos.Switch, server *lab.Server, address string) {
	sw, err := eos.New(eos.Options{Name: "sw1", Password: "hunter2"})
	testkit.Must(t, err)
	config, _, err := lab.SelfSigned()
	testkit.Must(t, err)
	server, err = lab.Serve(sw, config)
	testkit.Must(t, err)
	t.Cleanup(func() { server.Close() })
	return sw, server, fmt.Sprint("127.0.0.1:", server.Port())
}

func ping(ctx context.Context, client *Client) error {
	_, err := client.Run(ctx, []drivers.Command{{Text: "show hostname"}}, drivers.JSON)
	return err
}

// outcome is what an error says of the device, by the contract of package drivers.
func outcome(err error) string {
	switch _, rejected := errors.AsType[*drivers.Rejection](err); {
	case err == nil:
		return "done"
	case rejected:
		return "rejected"
	case errors.Is(err, drivers.ErrNotSent) && errors.Is(err, drivers.ErrLogin):
		return "login"
	case errors.Is(err, drivers.ErrNotSent):
		return "not sent"
	}
	return "unknown"
}

func expect(t *testing.T, err error, want, phrase string) {
	t.Helper()
	hoptest.Expect(t, err, phrase)
	if got := outcome(err); got != want {
		t.Errorf("%v counts as %q, want %q", err, got, want)
	}
}

func TestOneConnectionByEveryRoute(t *testing.T) {
	_, server, address := startSwitch(t)
	config, fingerprint := hoptest.SSHConfig(t)
	user := url.UserPassword(hoptest.User, hoptest.Password).String() + "@"
	web, ignored := hoptest.HTTPProxy(t, address), hoptest.Silent(t)
	t.Setenv("HTTPS_PROXY", "http://"+ignored.Address)
	t.Setenv("ALL_PROXY", "socks5://"+ignored.Address)
	for _, tt := range []struct {
		login drivers.Login
		ip    string
	}{
		{loginTo(address), "127.0.0.1"},
		{loginTo(strings.Replace(address, "127.0.0.1", "localhost", 1)), "127.0.0.1"},
		{loginTo("127.0.0.2:443", "proxy_url", "http://"+user+web.Address), "127.0.0.2"},
		{loginTo("localhost:443", "proxy_url", "socks5://"+user+hoptest.SOCKSProxy(t, address).Address), "invalid IP"},
		{loginTo("localhost:443", "jump_host", "ops@"+hoptest.JumpHost(t, config, address).Address,
			"jump_password", hoptest.Password, "jump_fingerprint", fingerprint), "invalid IP"},
	} {
		client, before := newClient(t, tt.login), server.Connections()
		for range 10 {
			testkit.Must(t, ping(t.Context(), client))
		}
		testkit.Must(t, client.Close())
		testkit.Must(t, ping(t.Context(), client))
		if n, ip := server.Connections()-before, client.Access().IP; n != 2 || ip.String() != tt.ip {
			t.Errorf("%v: %d connections and the IP %s; want 2 and %s", tt.login.Options.Keys(), n, ip, tt.ip)
		}
	}
}

func TestFaultsOnAKeptConnectionSendOnce(t *testing.T) {
	sw, _, address := startSwitch(t)
	client := newClient(t, loginTo(address))
	status := func(code int) fault.Fault { return fault.Fault{Kind: fault.HTTPStatus, Status: code} }
	for _, tt := range []struct {
		fault           fault.Fault
		outcome, phrase string
	}{
		{fault.Fault{Kind: fault.Drop}, "unknown", address},
		{fault.Fault{Kind: fault.Drop, After: true}, "unknown", address},
		{fault.Fault{Kind: fault.Hang}, "unknown", "context canceled"},
		{fault.Fault{Kind: fault.Garble}, "unknown", "not a valid eAPI answer"},
		{status(204), "unknown", "HTTP 204"},
		{status(307), "not sent", "HTTP 307"},
		{status(401), "login", "check the username and password"},
		{status(404), "not sent", "that eAPI is enabled"},
		{status(413), "not sent", "more than it takes"},
		{status(504), "unknown", "HTTP 504"},
	} {
		sw.Inject(nil)
		testkit.Must(t, ping(t.Context(), client))
		ctx, cancel := context.WithCancel(t.Context())
		sw.Inject(func(fault.Request) fault.Fault {
			if tt.fault.Kind == fault.Hang {
				cancel()
			}
			return tt.fault
		})
		before := sw.Requests()
		expect(t, ping(ctx, client), tt.outcome, tt.phrase)
		cancel()
		if n := sw.Requests() - before; n != 1 {
			t.Errorf("%+v: sent %d times", tt.fault, n)
		}
	}
}

func TestStaleConnectionIsReplaced(t *testing.T) {
	sw, _, address := startSwitch(t)
	client := newClient(t, loginTo(address))
	testkit.Must(t, ping(t.Context(), client))
	closeAtTheLastMoment := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if info.Reused {
			info.Conn.Close()
		}
	}})
	testkit.Must(t, ping(closeAtTheLastMoment, client))
	if sw.Requests() != 2 {
		t.Errorf("two calls made %d requests", sw.Requests())
	}
}

// answering runs a server that gives one raw reply on each connection, and then closes its side.
func answering(t *testing.T, reply string) *hoptest.Server {
	return hoptest.Serve(t, func(s *hoptest.Server, conn net.Conn) {
		if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			_, _ = io.Copy(io.Discard, request.Body)
		}
		fmt.Fprint(conn, strings.ReplaceAll(reply, "#", fmt.Sprint(s.Accepted.Load())))
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
	})
}

func TestSwitchMayCloseAnIdleConnection(t *testing.T) {
	server := answering(t, "HTTP/1.1 200 OK\r\nContent-Length: 27\r\n\r\n"+`{"id":"#","result":[{},{}]}`)
	client := newClient(t, loginTo(server.Address, "transport", "http"))
	for range 3 {
		testkit.Must(t, ping(t.Context(), client))
		<-server.Ended
	}
}

func TestBrokenReplies(t *testing.T) {
	for reply, phrase := range map[string]string{
		"":                    "closed before the reply was complete",
		"SSH-2.0-OpenSSH\r\n": "malformed HTTP",
		"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{":       "closed before the reply was complete",
		"HTTP/1.1 200 OK\r\nContent-Length: 134217729\r\n\r\n": "exceeds the limit of 128 MiB",
		"HTTP/1.1 200 OK\r\n\r\n<html>hunter2":                 "not a valid eAPI answer",
	} {
		client := newClient(t, loginTo(answering(t, reply).Address, "transport", "http"))
		expect(t, ping(t.Context(), client), "unknown", phrase)
	}
}

func TestFailuresToConnect(t *testing.T) {
	try := func(login drivers.Login) error { return ping(t.Context(), newClient(t, login)) }
	sw, _, address := startSwitch(t)
	expect(t, try(loginTo(address, "enforce_verification", true)), "not sent", "fingerprint: first-use")
	expect(t, try(loginTo(address, "proxy_url", "http://ops:hunter2@"+hoptest.HTTPProxy(t, address).Address)), "login", "proxy_url")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, ping(cancelled, newClient(t, loginTo(address))), "not sent", "context canceled")
	if sw.Requests() != 0 {
		t.Errorf("%d requests arrived", sw.Requests())
	}

	plain, err := lab.Serve(sw, nil)
	testkit.Must(t, err)
	defer plain.Close()
	expect(t, try(loginTo(fmt.Sprint("127.0.0.1:", plain.Port()))), "not sent", "does not speak TLS")

	impatient := loginTo(hoptest.Silent(t).Address)
	impatient.Timeout = 50 * time.Millisecond
	expect(t, try(impatient), "not sent", "no answer within 50ms")
}

func TestRefusedClientCertificate(t *testing.T) {
	config, _, err := lab.SelfSigned()
	testkit.Must(t, err)
	config.ClientAuth = tls.RequireAnyClientCert
	server := hoptest.Serve(t, func(_ *hoptest.Server, conn net.Conn) {
		_ = tls.Server(conn, config).Handshake()
		_, _ = io.Copy(io.Discard, conn)
	})
	expect(t, ping(t.Context(), newClient(t, loginTo(server.Address))), "login", "cert_file")
}

func TestTimeout(t *testing.T) {
	sw, _, address := startSwitch(t)
	client := newClient(t, loginTo(address))
	testkit.Must(t, ping(t.Context(), client))
	sw.Inject(func(fault.Request) fault.Fault { return fault.Fault{Kind: fault.Hang} })
	client.Timeout = 300 * time.Millisecond
	expect(t, ping(t.Context(), client), "unknown", "no answer within 300ms")
}

func TestManualListsEveryOption(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/connecting.md")
	testkit.Must(t, err)
	for _, key := range Options() {
		if !strings.Contains(string(manual), " `"+key+"`") {
			t.Errorf("%s is missing", key)
		}
	}
}

func TestBadLogins(t *testing.T) {
	for phrase, login := range map[string]drivers.Login{
		"the port goes in": {Host: "sw1:443"},
		"only a name":      {Host: "admin:hunter2@sw1"},
		"has a colon":      {Host: "sw1", Username: "admin:hunter2"},
		"must be a port":   loginTo("sw1:65536"),
		"is not one of":    loginTo("sw1:443", "transport", "socket"),
		"needs cert_file":  loginTo("sw1:443", "transport", "https_certs"),
	} {
		_, err := New(login, nil)
		hoptest.Expect(t, err, phrase)
	}
}
