package show_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/getters"
)

const (
	onePeer = `{"vrfs": {"default": {"peerList": [{"peerAddress": "10.0.0.1", "state": "Established",
		"lastRcvd": 7, "holdTime": 90, "keepaliveTime": 10, "prefixesReceived": 3, "neighborCapabilities": {"multiprotocolCaps": {
		"ipv4Unicast": {"enabled": true}, "ipv6Unicast": {"enabled": false}, "l2VpnEvpn": {"enabled": true}}}}]}}}`
	itsSummary = `{"vrfs": {"default": {"peers": {"10.0.0.1": {"peerState": "Established",
		"ipv4Unicast": {"nlrisAccepted": 2}, "l2VpnEvpn": {"nlrisAccepted": 42}}}}}}`
)

func peerStates(ctx context.Context, peers, summary string) (_ []getters.PeerState, asked []string, _ error) {
	states, err := answering(func(command string) string {
		asked = append(asked, command)
		return map[string]string{
			"show ip bgp neighbors vrf all": peers, "show ipv6 bgp peers vrf all": `{"vrfs": {}}`, "show bgp summary vrf all": summary,
		}[command]
	}).PeerStates(ctx)
	return states, asked, err
}

func TestPeerStates(t *testing.T) {
	t.Parallel()
	for summary, prefixes := range map[string]map[drivers.Family]int{
		itsSummary:                      {drivers.IPv4Unicast: 2, drivers.EVPN: 42},
		"% Not supported":               {drivers.IPv4Unicast: 3, drivers.EVPN: getters.Uncounted},
		`{"errors": ["Not supported"]}`: {drivers.IPv4Unicast: 3, drivers.EVPN: getters.Uncounted},
	} {
		got, _, err := peerStates(t.Context(), onePeer, summary)
		must(t, err)
		want := []getters.PeerState{{
			Peer: drivers.Peer{VRF: "global", Address: "10.0.0.1"}, Quiet: 7 * time.Second, Keepalive: 30 * time.Second, Prefixes: prefixes,
		}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", summary, diff)
		}
	}
	if got, _, err := peerStates(t.Context(), strings.Replace(onePeer, "90", "0", 1), itsSummary); err != nil || got[0].Keepalive != 0 {
		t.Errorf("without a hold time, got %+v, %v", got, err)
	}
	for _, idle := range []string{"% BGP inactive", `{"vrfs": {}}`, strings.Replace(onePeer, "Established", "Active", 1)} {
		if got, asked, err := peerStates(t.Context(), idle, ""); err != nil || got != nil || slices.Contains(asked, "show bgp summary vrf all") {
			t.Errorf("%s: got %+v, %v, after %q", idle, got, err, asked)
		}
	}
}

func TestAReplyOfUnknownShapeIsAnError(t *testing.T) {
	t.Parallel()
	expect := func(what string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "unknown shape") {
			t.Errorf("%s: got %v", what, err)
		}
	}
	for _, word := range []string{"vrfs", "peerList", "peerAddress", "state", "Established", "lastRcvd", "holdTime", "multiprotocolCaps", "enabled", "nlrisAccepted"} {
		_, _, err := peerStates(t.Context(), strings.ReplaceAll(onePeer, word, "other"), strings.ReplaceAll(itsSummary, word, "other"))
		expect(word, err)
	}
	strict := answering(func(string) string { return `{"other": {}}` }).Strict()
	_, err := strict.Interfaces(t.Context())
	expect("links", err)
	_, err = strict.LLDPNeighbors(t.Context())
	expect("LLDP", err)
	_, err = getters.ReadMLAG(strict, t.Context())
	expect("MLAG", err)
	_, err = getters.ReadMLAG(answering(func(string) string { return `{"state": "active"}` }).Strict(), t.Context())
	expect("MLAG's ports", err)
	strict = answering(func(string) string { return `{"state": "active", "interfaces": {"1": {"other": "up"}}}` }).Strict()
	_, err = strict.Interfaces(t.Context())
	expect("a link", err)
	_, err = getters.ReadMLAG(strict, t.Context())
	expect("an MLAG port", err)
}

func TestRecordedPeerStates(t *testing.T) {
	eachCase(t, func(t *testing.T, getter string, conn drivers.Conn, _ *replay) {
		if getter != "get_bgp_neighbors" {
			return
		}
		state := func(address string, quiet int, family drivers.Family, count int) getters.PeerState {
			return getters.PeerState{
				Peer: drivers.Peer{VRF: "global", Address: address}, Quiet: time.Duration(quiet) * time.Second, Keepalive: time.Minute,
				Prefixes: map[drivers.Family]int{family: count},
			}
		}
		var want []getters.PeerState
		if strings.HasSuffix(t.Name(), "normal") {
			want = append(want, state("10.0.0.1", 32, drivers.IPv4Unicast, 3),
				state("2001:fb8:100::2", 33, drivers.IPv6Unicast, 3), state("2001:fb8:200::2", 27, drivers.IPv6Unicast, 0))
		}
		got, err := getters.ReadPeerStates(conn.(getters.Provider).Getters(), t.Context())
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
