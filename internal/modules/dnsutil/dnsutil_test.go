package dnsutil

import (
	"context"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"goproxy/internal/modules/moduletest"
	"goproxy/proxy"
	"goproxy/value"
)

func TestCheckIPMatchesSalt(t *testing.T) {
	moduletest.Replay(t, Module(), "testdata/salt.jsonl")
}

func TestLookups(t *testing.T) {
	server := serve(t)
	var asked atomic.Value
	r := resolver{dial: func(ctx context.Context, _, wanted string) (net.Conn, error) {
		asked.Store(wanted)
		return new(net.Dialer).DialContext(ctx, "udp", server)
	}}
	device := moduletest.NewSite(t, nil, r.module()).Device
	for _, c := range []struct {
		function, host string
		want           any // nil for an error
	}{
		{"dnsutil.A", "ntp.test.", "['127.0.0.9']"},
		{"dnsutil.AAAA", "ntp.test.", "['::1']"},
		{"dnsutil.A", "missing.test.", "[]"},
		{"dnsutil.A", "broken.test.", nil},
	} {
		result := device.Run(t.Context(), proxy.Request{Function: c.function, Args: value.Args{Positional: []any{c.host, "127.0.0.2"}}})
		if got := moduletest.Shown(result); got != c.want {
			t.Errorf("%s %s = %v, %v; want %v", c.function, c.host, got, result.Err, c.want)
		}
		if got := asked.Swap(""); got != "127.0.0.2:53" {
			t.Errorf("%s %s asked %q", c.function, c.host, got)
		}
	}
}

// serve runs a name server until the test ends, and returns its address.
func serve(t *testing.T) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		buffer := make([]byte, 1500)
		for {
			var m dnsmessage.Message
			n, client, err := conn.ReadFrom(buffer)
			if err != nil || m.Unpack(buffer[:n]) != nil {
				return
			}
			answer(&m)
			if packet, err := m.Pack(); err == nil {
				_, _ = conn.WriteTo(packet, client)
			}
		}
	}()
	return conn.LocalAddr().String()
}

func answer(m *dnsmessage.Message) {
	m.Response, m.RecursionAvailable = true, true
	switch question := m.Questions[0]; question.Name.String() {
	case "ntp.test.":
		var body dnsmessage.ResourceBody = &dnsmessage.AResource{A: [4]byte{127, 0, 0, 9}}
		if question.Type == dnsmessage.TypeAAAA {
			body = &dnsmessage.AAAAResource{AAAA: netip.IPv6Loopback().As16()}
		}
		m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: body}}
	case "broken.test.":
		m.RCode = dnsmessage.RCodeServerFailure
	default:
		m.RCode = dnsmessage.RCodeNameError
	}
}
