// Package dnsutil is the part of Salt's dnsutil module that looks up addresses.
//
// A name with no address gives an empty list, as in Salt where dig is installed.
// Unlike there, a look-up that fails is an error, so that a name server's
// outage never empties an access list.
package dnsutil

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/ipaddr"
	"goproxy/proxy"
	"goproxy/value"
)

// TimeLimit bounds one look-up, with its retries.
const TimeLimit = 15 * time.Second

// Module returns the dnsutil module.
func Module() proxy.Module { return resolver{dial: new(net.Dialer).DialContext}.module() }

// resolver asks name servers, which it reaches through dial.
type resolver struct {
	dial func(ctx context.Context, network, server string) (net.Conn, error)
}

func (r resolver) module() proxy.Module {
	params := value.Params{value.Required("host"), value.Optional("nameserver", nil)}
	return proxy.Module{Name: "dnsutil", Functions: []proxy.Function{
		proxy.Reads.Function("A", "List the IPv4 addresses of a name.", r.lookup("ip4"), params...),
		proxy.Reads.Function("AAAA", "List the IPv6 addresses of a name.", r.lookup("ip6"), params...),
		proxy.Reads.Function("check_ip", "Tell whether a text is an address, with or without a prefix length.", checkIP, value.Required("ip_addr")),
	}}
}

func (r resolver) lookup(family string) proxy.Body {
	return func(ctx context.Context, _ *proxy.Call, args value.Bound) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, TimeLimit)
		defer cancel()
		host := args.Text("host")
		found, err := r.asking(args.Text("nameserver")).LookupNetIP(ctx, family, host)
		// The resolver's own message names the system's server, whichever was asked.
		if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
			return nil, fmt.Errorf("cannot look up %q: %s", host, failure.Err)
		}
		addresses := &value.List{}
		for _, addr := range found {
			if family == "ip4" {
				addr = addr.Unmap()
			}
			addresses.Append(addr.String())
		}
		return addresses, ctx.Err()
	}
}

// asking returns a resolver that asks one name server, or the system's if that is empty.
func (r resolver) asking(nameserver string) *net.Resolver {
	dial := func(ctx context.Context, network, server string) (net.Conn, error) {
		if nameserver != "" {
			server = net.JoinHostPort(nameserver, "53")
		}
		return r.dial(ctx, network, server)
	}
	return &net.Resolver{PreferGo: true, StrictErrors: true, Dial: dial}
}

func checkIP(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	text, _ := args.Get("ip_addr").(string)
	address, length, hasLength := strings.Cut(text, "/")
	addr, err := ipaddr.ParseAddr(address)
	return err == nil && (!hasLength || isPrefixLength(length, addr)), nil
}

// isPrefixLength keeps to Salt's bounds, which leave out the shortest prefixes.
func isPrefixLength(text string, addr netip.Addr) bool {
	shortest := 1
	if addr.Is6() {
		shortest = 8
	}
	bits, err := strconv.Atoi(strings.TrimSpace(text))
	return err == nil && shortest <= bits && bits <= addr.BitLen()
}
