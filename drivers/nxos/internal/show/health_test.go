package show_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/gettertest"
)

const (
	bare, inUse = "version 9.3(8)\nfeature bgp\n", "version 9.3(8)\nvpc domain 1\nrouter bgp 65000\n"

	sessions = `Total peers 4, established peers 3
ASN 65000
VRF default, local ASN 65000
peers 3, established peers 2, local router-id 10.0.0.0
State: I-Idle, A-Active, O-Open, E-Established, C-Closing, S-Shutdown

Neighbor        ASN    Flaps LastUpDn|LastRead|LastWrit St Port(L/R)  Notif(S/R)
10.0.0.1        4200000001
                      0     3w6d    |00:00:21|0.599405 E   26058/179        0/0
10.0.0.3        65001 2     00:30:22|never   |never    I   0/0          2/0
fe80::1%port-channel15
                 1.10 0     00:07:53|00:00:02|00:00:24 E   42142/179        0/0

VRF Red, local ASN 65000
peers 1, established peers 1, local router-id 10.0.0.0
State: I-Idle, A-Active, O-Open, E-Established, C-Closing, S-Shutdown

Neighbor        ASN    Flaps LastUpDn|LastRead|LastWrit St Port(L/R)  Notif(S/R)
2001:db8:1900:1::1:101 65002 5     02:29:16|00:00:15|00:00:13 E   179/32874      5/0
`
	vpcs = `vPC domain id                     : 1
Peer status                       : peer adjacency formed ok
vPC keep-alive status             : peer is alive
Number of vPCs configured         : 3

vPC Peer-link status
id    Port   Status Active vlans
1     Po1    up     1,100-102,200-
                    202

vPC status
Id    Port          Status Consistency Reason                Active vlans
5     Po5           up     success     success               1
6     Po6           up     failed      vPC type-1            -
7     Po7           down*  success     success               -
`
)

// printing is a switch that gives one output for both features.
func printing(output, config string) getters.Getters {
	return ssh.Answering(map[string]string{"show bgp sessions vrf all": output, "show vpc": output, "show running-config": config})
}

// vpcOf names what works, or returns "error".
func vpcOf(ctx context.Context, g getters.Getters) string {
	state, err := getters.ReadMLAG(g, ctx)
	if err != nil {
		return "error"
	}
	var words []string
	note := func(word string, holds bool) {
		if holds {
			words = append(words, word)
		}
	}
	note("active", state.Active)
	note("alive", state.Connected)
	note("linked", state.PeerLinkUp)
	for _, port := range state.Ports {
		note(fmt.Sprintf("%s:%s", port.ID, port.Name), port.Up)
		note("in part", port.Up && !port.Full)
	}
	return strings.Join(words, " ")
}

func TestPeers(t *testing.T) {
	const all = "global/10.0.0.1 global/fe80::1%Port-channel15 Red/2001:db8:1900:1::1:101"
	for _, tt := range []struct{ output, config, want string }{
		{sessions, inUse, all},
		{strings.ReplaceAll(sessions, "\n", "\r\n"), inUse, all},
		{"Total peers 0, established peers 0\nASN 65000\n", inUse, ""},
		{"\nNote: BGP process currently not running\n", inUse, ""},
		{"", bare, ""},
		{"", inUse, "error"},
		{"", "System is busy\n", "error"},
		{strings.ReplaceAll(sessions, "|", " "), inUse, "error"},
		{strings.ReplaceAll(sessions, "10.0.0.1 ", "spine "), inUse, "error"},
		{sessions[:strings.LastIndex(sessions, "VRF Red")], inUse, "error"},
	} {
		if got := gettertest.Peers(t.Context(), printing(tt.output, tt.config)); got != tt.want {
			t.Errorf("got %q, want %q, for %q and %q", got, tt.want, tt.output, tt.config)
		}
	}
}

func TestVPC(t *testing.T) {
	const ports = "5:Port-channel5 6:Port-channel6 in part"
	for output, want := range map[string]string{
		vpcs: "active alive linked " + ports,
		regexp.MustCompile(" +").ReplaceAllString(vpcs, " "):                          "active alive linked " + ports,
		strings.Replace(vpcs, "peer adjacency formed ok", "peer link is down", 1):     "alive linked " + ports,
		strings.Replace(vpcs, "is alive", "is alive, but domain IDs do not match", 1): "active linked " + ports,
		strings.Replace(vpcs, "Po1    up", "Po1    down", 1):                          "active alive " + ports,
		strings.Replace(vpcs, "down*", "odd", 1):                                      "error",
		"":                                                                            "error",
	} {
		if got := vpcOf(t.Context(), printing(output, inUse)); got != want {
			t.Errorf("got %q, want %q, for %q", got, want, output)
		}
	}
}

func TestOnlyTheConfigExcusesARefusal(t *testing.T) {
	for config, want := range map[string]string{inUse: "error", bare: ""} {
		g := ssh.Answering(map[string]string{"show running-config": config})
		if peers, vpc := gettertest.Peers(t.Context(), g), vpcOf(t.Context(), g); peers != want || vpc != want {
			t.Errorf("got %q and %q, want %q, for %q", peers, vpc, want, config)
		}
	}
}

func FuzzHealth(f *testing.F) {
	f.Add(sessions)
	f.Add(vpcs)
	f.Fuzz(func(t *testing.T, output string) {
		g := printing(output, inUse)
		if got := gettertest.Peers(t.Context(), g); got == "" && !strings.Contains(output, "established peers 0") && !strings.Contains(output, "not running") {
			t.Error("it passed for no peers")
		}
		if got := vpcOf(t.Context(), g); got != "error" && !strings.Contains(output, "Peer status") {
			t.Errorf("it passed for %q", got)
		}
	})
}
