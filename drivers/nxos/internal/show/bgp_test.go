package show

import (
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

const wrappedSummary = `BGP summary information for VRF default, address family IPv4 Unicast
BGP router identifier 10.0.0.1, local AS number 1.10
Neighbor        V    AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd
2001:db8:e0:df::
                4    12345678
                         327465  327268      145    0    0     3w1d 4
10.0.0.3        4 65003       0       0        0    0    0 00:01:00 Shut (Admin)

BGP summary information for VRF default, address family L2VPN EVPN
BGP router identifier 10.0.0.1, local AS number 1.10
Neighbor        V    AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd
10.0.0.3        4 65003       0       0        0    0    0 00:01:00 Shut (Admin)
`

func TestSummaryKeepsEveryFamilyAndRefusesABrokenRow(t *testing.T) {
	all, err := summaryText(wrappedSummary)
	testkit.Must(t, err)
	wrapped, shut := all[0].Peers[0], all[0].Peers[1]
	if wrapped.RemoteAS != 12345678 || wrapped.LocalAS != 65546 || wrapped.Uptime != 22*86400 || wrapped.Families[0].Received != 4 ||
		shut.Up || shut.Enabled || len(shut.Families) != 2 || shut.Families[1].Name != "l2vpn" {
		t.Errorf("got %+v", all)
	}
	if _, err := summaryText(strings.TrimSuffix(wrappedSummary, " 00:01:00 Shut (Admin)\n")); err == nil {
		t.Error("a row that was cut off passed")
	}
}

func TestRecordedSummary(t *testing.T) {
	all, err := summaryText(testkit.ReadFile(t, testkit.Recordings(t, "textfsm/cisco_nxos/show_ip_bgp_summary_vrf/*.raw")[0]))
	testkit.Must(t, err)
	peers := 0
	for _, vrf := range all {
		peers += len(vrf.Peers)
	}
	if len(all) != 3 || peers != 14 {
		t.Errorf("got %d peers in %+v", peers, all)
	}
}
