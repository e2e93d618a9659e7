package platform

import (
	"regexp"
	"strings"
	"testing"
)

func TestCiscoGettersReadTheSimulators(t *testing.T) {
	t.Parallel()
	for _, p := range platforms(t) {
		if p.vendor != "Cisco" {
			continue
		}
		t.Run(p.driver, func(t *testing.T) {
			port, vrf := "Ethernet1/1", "vrf context red\ninterface Ethernet1/1\n no switchport\n vrf member red\n ip address 198.51.100.1/24\n"
			if p.driver == "ios" {
				port, vrf = "GigabitEthernet1/0/1", "vrf definition red\ninterface GigabitEthernet1/0/1\n no switchport\n vrf forwarding red\n ip address 198.51.100.1 255.255.255.0\n"
			}
			b := newBench(t, p)
			b.succeed(b.load(vrf + " description to the core\n mtu 9000\n no shutdown\ninterface loopback1\n ipv6 address 2001:db8::1/64\n" + b.secret)...)
			for _, tt := range []struct{ call, has, lacks string }{
				{"net.facts", `"fqdn": "sw1.example.com".*"` + port + `"`, `Unknown|"",`},
				{"net.interfaces", `"` + port + `": \{ "is_up": true, "is_enabled": true, "description": "to the core", [^}]*"mtu": 9000`, `"speed": -1`},
				{"net.ipaddrs", `oopback1": \{ "ipv6": \{[^"]*("fe80[^}]*\}, )?"2001:db8::1": \{ "prefix_length": 64`, `\{ ?\}`},
				{"napalm.call get_lldp_neighbors", `"` + port + `": \[ \{ "hostname": "peer1".*"peer2"`, `"hostname": ""`},
				{"napalm.call get_lldp_neighbors_detail " + port, `"remote_system_name": "peer1".*"bridge", "router"`, "peer2"},
				{"napalm.call get_arp_table red", `"interface": "` + port + `", "mac": "52:54:[^"]*", "ip": "198.51.100.2"`, "192.0.2"},
				{"net.mac", `"mac": "52:54:.*"vlan": 1,`, `"interface": ""`},
				{"net.config source=running", "to the core", "Building configuration|!Command|!Time"},
				{"net.config full=True sanitized=True --show-secrets", "community (<|\\\\u003c)removed", plantedSecret},
			} {
				said := strings.Join(strings.Fields(b.succeed(strings.Fields(tt.call)...).Said), " ")
				if !regexp.MustCompile(tt.has).MatchString(said) || regexp.MustCompile(tt.lacks).MatchString(said) {
					t.Errorf("%s should match %s and not %s: %s", tt.call, tt.has, tt.lacks, said)
				}
			}
		})
	}
}
