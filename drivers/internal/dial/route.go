// Package dial opens TCP connections to a device: directly, through an HTTP or
// SOCKS5 proxy, through an SSH jump host, or through a jump host behind a proxy.
// It also has what the transports over those share: a kept session, limits and errors.
//
// Only a login's options choose the way, never the environment's proxy variables.
// An error names the hop that failed, wraps [drivers.ErrLogin] if that refused
// its login, and holds no password.
package dial

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/sshclient"
)

const jumpPrefix = "jump_"

// Options lists the optional_args that [Read] honours.
func Options() []string {
	return append([]string{"proxy_url", "jump_host", "jump_password"}, sshclient.Options(jumpPrefix)...)
}

// SecretOptions lists those of [Options] that hold a secret.
func SecretOptions() []string {
	return slices.Concat([]string{"jump_password"}, sshclient.SecretOptions(jumpPrefix), []string{"proxy_url"})
}

// Route is the way to a device. It is safe for concurrent use, and holds
// nothing but the connections that it has returned.
type Route struct {
	hops
	pool *Pool
	peer atomic.Pointer[netip.Addr] // of the last direct connection
}

// hops are the stations on the way, each of which may be zero.
type hops struct {
	proxy proxyServer
	jump  sshclient.Target
}

// Read returns the route that the options describe. Faults go to opts.
func Read(opts *options.Reader, pool *Pool) *Route {
	r := &Route{hops: hops{proxy: readProxy(opts)}, pool: pool}
	if text := strings.TrimSpace(opts.Text("jump_host", "")); text != "" {
		account, err := parseJumpHost(text)
		if err != nil {
			opts.Refuse("jump_host", err)
		}
		account.Password = opts.Text("jump_password", "")
		r.jump = sshclient.Read(opts, jumpPrefix, account)
	}
	return r
}

// Access tells how a user reaches a host and port by this route.
func (r *Route) Access(address, transport, username string) drivers.Access {
	access := drivers.Access{Address: address, Via: cmp.Or(r.jump.Address, r.proxy.address), Transport: transport, Username: username}
	if literal, err := netip.ParseAddrPort(address); err == nil {
		access.IP = ipOf(literal)
	} else if peer := r.peer.Load(); peer != nil {
		access.IP = *peer
	}
	return access
}

func ipOf(address netip.AddrPort) netip.Addr { return address.Addr().WithZone("").Unmap() }

func parseJumpHost(text string) (sshclient.Account, error) {
	at := strings.LastIndex(text, "@") // a user's name may have one too
	if at > 0 && !strings.ContainsAny(text[:at], ":,") {
		if server, err := url.Parse("//" + text[at+1:]); err == nil {
			if address, ok := addressOf(server, "22"); ok {
				return sshclient.Account{Address: address, User: text[:at]}, nil
			}
		}
	}
	return sshclient.Account{}, errors.New("must be one USER@HOST or USER@HOST:PORT; a password goes in jump_password")
}

// addressOf returns the host and port of a URL that has nothing after them.
func addressOf(server *url.URL, defaultPort string) (string, bool) {
	port := cmp.Or(server.Port(), defaultPort)
	number, err := strconv.ParseUint(port, 10, 16)
	bare := strings.TrimPrefix(server.Path, "/")+server.RawQuery+server.Fragment == ""
	return net.JoinHostPort(strings.ToLower(server.Hostname()), port), bare && server.Hostname() != "" && err == nil && number > 0
}

// Dial connects to a host and port, whose name the last hop resolves. The
// context covers only the dialling.
func (r *Route) Dial(ctx context.Context, address string) (net.Conn, error) {
	if r.jump.Address != "" {
		return r.pool.dial(ctx, r.hops, address)
	}
	conn, err := r.proxy.dial(ctx, address)
	if err == nil && r.hops == (hops{}) {
		r.peer.Store(new(ipOf(conn.RemoteAddr().(*net.TCPAddr).AddrPort())))
	}
	return conn, err
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, RootCause(ctx, err)
	}
	return conn, nil
}

// RootCause prefers the context's reason, and strips a layer that repeats the address.
func RootCause(ctx context.Context, err error) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // a socket's copy of the deadline can fire first
	}
	if wrapper, ok := errors.AsType[*net.OpError](err); ok {
		err = wrapper.Err
	}
	return cmp.Or(context.Cause(ctx), err)
}
