//go:build interop

package platforms

import (
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/ios"
	"goproxy/internal/lab/junos"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// TestBGPAndComplianceGiveNAPALMsResults has peers that are up, idle and, where NAPALM can read that, shut.
func TestBGPAndComplianceGiveNAPALMsResults(t *testing.T) {
	t.Parallel()
	compare, overSSH := comparer(t), sshOptions(t)
	summary, detail := []string{"napalm.call", "get_bgp_neighbors"}, []string{"napalm.call", "get_bgp_neighbors_detail"}
	config := []string{"napalm.call", "get_bgp_config"}
	// Two results without any session would be equal too.
	hasSession := []string{"napalm.compliance_report", "salt://session.yml"}
	must := func(_ string, err error) {
		t.Helper()
		testkit.Must(t, err)
	}

	nexus, err := nxos.New(nxos.Options{Name: "sw1"})
	testkit.Must(t, err)
	must(nexus.Exec("configure terminal", "feature bgp", "interface Ethernet1/1", "no switchport", "ip address 10.1.0.1/30", "no shutdown",
		"router bgp 65000", "router-id 10.0.0.1", "neighbor 10.1.0.2", "remote-as 65001", "address-family ipv4 unicast",
		"neighbor 10.9.0.3", "remote-as 65003", "address-family ipv4 unicast", "end"))
	server, err := lab.Serve(nexus, nil)
	testkit.Must(t, err)
	defer server.Close()
	compare("nxos", harness.Settings{"transport": "http", "port": server.Port()},
		summary, []string{"napalm.compliance_report", "salt://complying.yml"}, []string{"napalm.compliance_report", "salt://failing.yml"})
	must(nexus.Exec("configure terminal", "router bgp 65000", "neighbor 10.9.0.4", "remote-as 65004", "shutdown", "address-family ipv4 unicast", "end"))
	compare("nxos_ssh", overSSH(lab.ServeSSH(nexus)), summary)

	catalyst, err := ios.New(ios.Options{Name: "sw1"})
	testkit.Must(t, err)
	must(catalyst.Exec("configure terminal", "interface GigabitEthernet1/0/1", "no switchport", "ip address 10.1.0.1 255.255.255.0",
		"router bgp 65000", "bgp router-id 10.0.0.1", "neighbor 10.1.0.2 remote-as 65001", "neighbor 10.9.0.3 remote-as 65003",
		"neighbor 10.1.0.4 remote-as 65001", "neighbor 10.1.0.4 shutdown", "neighbor 2001:db8::a remote-as 65005",
		"neighbor EDGE peer-group", "neighbor EDGE remote-as 65001", "neighbor EDGE description two words", "neighbor EDGE route-map OUT out",
		"neighbor 10.1.0.4 peer-group EDGE", "neighbor 10.1.0.2 update-source Loopback0", "neighbor 10.1.0.2 next-hop-self",
		"address-family ipv4", "neighbor EDGE maximum-prefix 100 80 restart 5", "neighbor 10.9.0.3 route-map IN in", "end"))
	compare("ios", overSSH(lab.ServeSSH(catalyst)), summary, detail, config, hasSession)

	juniper, err := junos.New(junos.Options{Name: "sw1"})
	testkit.Must(t, err)
	const group, inRed = "set protocols bgp group g ", "set routing-instances red "
	must(juniper.Exec("configure", "set routing-options autonomous-system 65000", "set routing-options router-id 10.0.0.1",
		"set interfaces me0 unit 0 family inet address 10.1.0.1/24", group+"type external", group+"peer-as 65001",
		group+"neighbor 10.1.0.2", group+"neighbor 10.9.0.3 peer-as 65003", group+"neighbor 10.1.0.4 shutdown",
		group+"multihop", group+"multipath", group+"description edge", group+"local-as 65010", group+"neighbor 10.1.0.2 export [ a b ]",
		"set policy-options policy-statement a then accept", "set policy-options policy-statement b then reject",
		inRed+"instance-type virtual-router", inRed+"protocols bgp group r neighbor 10.1.0.2 peer-as 65009", "commit"))
	compare("junos", overSSH(lab.ServeSSH(juniper)), summary, detail, config, hasSession)
}
