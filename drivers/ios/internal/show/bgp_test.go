package show_test

import (
	"context"
	"strings"
	"testing"

	"goproxy/drivers/internal/gettertest"
)

const (
	withBGP, withoutBGP = "hostname sw1\nrouter bgp 65000\nend\n", "hostname sw1\nend\n"

	neighbours = `For address family: IPv4 Unicast
BGP neighbor is *10.9.0.5,  remote AS 65009, external link
 Description: BGP state = Idle
  BGP state = Established, up for 00:06:35
BGP neighbor is 10.0.0.3,  remote AS 1.101, external link
 Description: BGP state = Established
  BGP state = Active
BGP neighbor is FE80::1%GigabitEthernet1/0/1,  remote AS 65001, external link
  BGP state = Established, up for 1y4w

For address family: IPv6 Unicast
BGP neighbor is FE80::1%GigabitEthernet1/0/1,  remote AS 65001, external link
  BGP state = Established, up for 1y4w

For address family: VPNv6 Unicast
BGP neighbor is 2001:DB8:0::1,  vrf Red,  remote AS 65002,  local AS 65100 no-prepend, external link
  BGP state = Established, up for 3w2d
`
)

func peersFrom(ctx context.Context, output, config string) string {
	return gettertest.Peers(ctx, ios.Answering(map[string]string{"show bgp all neighbors": output, "show running-config": config}))
}

func TestPeers(t *testing.T) {
	const all = "global/10.9.0.5 global/fe80::1%GigabitEthernet1/0/1 Red/2001:db8::1"
	for _, tt := range []struct{ output, config, want string }{
		{neighbours, withBGP, all},
		{strings.ReplaceAll(neighbours, "\n", "\r\n"), withBGP, all},
		{strings.ReplaceAll(neighbours, "  ", " "), withBGP, all},
		{"For address family: IPv4 Unicast\n\nFor address family: IPv6 Unicast\n", withBGP, ""},
		{"% BGP not active\n", withBGP, ""},
		{"", withoutBGP, ""},
		{"", withBGP, "error"},
		{"", "hostname sw1\n", "error"},
		{strings.ReplaceAll(neighbours, "neighbor is", "peer"), withBGP, "error"},
		{strings.ReplaceAll(neighbours, "  BGP state", "  State"), withBGP, "error"},
		{strings.ReplaceAll(neighbours, "vrf Red", "table Red"), withBGP, "error"},
		{strings.ReplaceAll(neighbours, "10.9.0.5", "host"), withBGP, "error"},
	} {
		if got := peersFrom(t.Context(), tt.output, tt.config); got != tt.want {
			t.Errorf("got %q, want %q, for %q and %q", got, tt.want, tt.output, tt.config)
		}
	}
}

func TestOnlyTheConfigExcusesARefusal(t *testing.T) {
	for config, want := range map[string]string{withBGP: "error", withoutBGP: ""} {
		if got := gettertest.Peers(t.Context(), ios.Answering(map[string]string{"show running-config": config})); got != want {
			t.Errorf("got %q, want %q, for %q", got, want, config)
		}
	}
}

func FuzzPeers(f *testing.F) {
	f.Add(neighbours)
	f.Fuzz(func(t *testing.T, output string) {
		switch got := peersFrom(t.Context(), output, withBGP); {
		case got == "" && !strings.Contains(output, "For address family") && !strings.Contains(output, "BGP state") && !strings.Contains(output, "not active"):
			t.Error("it passed for no peers")
		case got != "" && got != "error" && !strings.Contains(output, "Established"):
			t.Errorf("it has %s up", got)
		}
	})
}
