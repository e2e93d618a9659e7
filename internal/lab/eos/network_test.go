package eos_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"goproxy/internal/lab/eos"
)

const routedSetup = "configure;vrf instance blue;rd 1:1;exit;vlan 10;exit;" +
	"interface Ethernet1;no switchport;ip address 10.0.0.0/31;ipv6 address 2001:db8::1/64;" +
	"interface Ethernet2;no switchport;vrf blue;ip address 10.2.0.1/24;ip address 10.3.0.1/24 secondary;" +
	"interface Ethernet3;switchport access vlan 10;interface Loopback0;ip address 10.255.0.1/32;exit;" +
	"ip route 10.9.0.0/16 10.0.0.1;ip route 10.8.0.0/16 Null0;ip route 10.7.0.0/16 172.16.0.1;" +
	"ntp server 192.0.2.1;ntp server vrf blue 192.0.2.2 prefer;snmp-server location rack 4;" +
	"username ops privilege 7 role viewer nopassword;username ops ssh-key ssh-rsa AAAA ops;" +
	"router bgp 65001;neighbor SPINE peer group;neighbor SPINE remote-as 65000;neighbor 10.0.0.1 peer group SPINE;" +
	"neighbor 172.16.0.1 remote-as 65002;neighbor 2001:db8::2 remote-as 65001;end"

// at returns the JSON that a path such as "vrfs default peers" leads to in a command's model.
func (b *bench) at(command, path string) string {
	b.t.Helper()
	var v any = b.last("json", command)
	for key := range strings.FieldsSeq(path) {
		if list, ok := v.([]any); ok && len(list) > 0 {
			v = list[0]
		}
		parent, _ := v.(object)
		v = parent[key]
	}
	text, err := json.Marshal(v)
	if err != nil {
		b.t.Fatal(err)
	}
	return string(text)
}

func TestModelsFollowTheConfig(t *testing.T) {
	t.Parallel()
	const shutPort, peer = "interface Ethernet1;shutdown", "vrfs default peers 10.0.0.1 peerState"
	for _, c := range []struct{ command, path, before, change, after string }{
		{"show lldp neighbors", "lldpNeighbors port", `"Ethernet1"`, shutPort, `"Ethernet2"`},
		{"show lldp neighbors et1 detail", "lldpNeighbors Ethernet1 lldpNeighborInfo ttl", "120", "no lldp run", "null"},
		{"show arp vrf all", "vrfs blue ipV4Neighbors address", `"10.2.0.2"`, "interface Ethernet2;ip address 10.2.0.9/24", `"10.2.0.1"`},
		{"show mac address-table", "unicastTable tableEntries vlanId", "10", "interface Ethernet3;switchport access vlan 20", "20"},
		{"show vrf", "vrfs blue routeDistinguisher", `"1:1"`, "router bgp 65001;vrf blue;rd 2:2", `"2:2"`},
		{"show ip interface", "interfaces Ethernet2 interfaceAddress secondaryIpsOrderedList address", `"10.3.0.1"`, "default interface Ethernet2", "null"},
		{"show ipv6 interface", "interfaces Ethernet1 lineProtocolStatus", `"up"`, shutPort, `"down"`},
		{"show interfaces", "interfaces Ethernet1 interfaceCounters outUcastPkts", "864000", shutPort, "0"},
		{"show interfaces transceiver", "interfaces Ethernet1 rxPower", "-2.75", shutPort, "-30"},
		{"show ip bgp summary vrf all", peer, `"Established"`, shutPort, `"Active"`},
		{"show ip bgp summary", peer, `"Established"`, "router bgp 65001;neighbor SPINE shutdown", `"Idle"`},
		{"show ip bgp summary", "vrfs default routerId", `"10.255.0.1"`, "router bgp 65001;router-id 1.1.1.1", `"1.1.1.1"`},
		{"show bgp neighbors 10.0.0.1 vrf all", "vrfs default peerList peerTcpInfo state", `"ESTABLISHED"`, shutPort, "null"},
		{"show ipv6 bgp peers vrf all", "vrfs default peerList v6PrefixesReceived", "1", shutPort, "0"},
		{"show ip route vrf default 10.9.1.0/24 static detail", "vrfs default routes 10.9.0.0/16 vias interface", `"Ethernet1"`, shutPort, "null"},
		{"show ip route", "vrfs default routes 10.7.0.0/16 routeAction", "null", "ip route 10.7.0.0/16 Null0", `"drop"`},
		{"show snmp v2-mib location", "location", `"rack 4"`, "no snmp-server location", `""`},
		{"show users accounts", "users ops privLevel", "7", "username ops privilege 9", "9"},
		{"show users accounts", "users ops sshAuthorizedKey", `"ssh-rsa AAAA ops"`, "no username ops ssh-key", "null"},
	} {
		b := newBench(t, eos.Options{})
		b.run(routedSetup)
		check(t, c.command+": "+c.path, b.at(c.command, c.path), c.before)
		b.run("configure;" + c.change)
		check(t, c.command+" after "+c.change, b.at(c.command, c.path), c.after)
	}
}

func TestTextsFollowTheConfig(t *testing.T) {
	t.Parallel()
	b := newBench(t, eos.Options{})
	b.refuses("show ipv6 interface", 1000, "No IPv6 configured interfaces")
	b.run(routedSetup)
	for command, want := range map[string]string{
		"ping 10.255.0.1 repeat 2":                     "2 packets transmitted, 2 received",
		"ping 10.0.0.1":                                "icmp_seq=5",
		"ping 10.9.0.1":                                "0 received, 100% packet loss",
		"ping 10.2.0.2":                                "connect: Network is unreachable",
		"cli vrf blue;ping 10.2.0.2":                   "5 received",
		"ping vrf blue 10.2.0.3":                       "0 received",
		"ping example.test":                            "Name or service not known",
		"bash timeout 6 traceroute 10.9.0.1 -m 2 -w 3": " 1  10.0.0.1 (10.0.0.1)  0.250 ms  0.250 ms  0.250 ms\n 2  * * *\n",
		"show ntp associations":                        "\n*192.0.2.2 ",
		"show ip bgp neighbors 172.16.0.1 vrf all":     "BGP state is Active",
		"show bgp neighbors":                           "BGP neighbor is 2001:db8:",
		"show ip bgp 198.18.0.0/15 longer-prefixes":    "via 10.0.0.1",
	} {
		if got := b.run(command); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in:\n%s", command, want, got)
		}
	}
	check(t, "section", b.run("show running-config | section access vlan"), "interface Ethernet3\n   switchport access vlan 10\n")
	b.refuses("show arp vrf red", 1000, "VRF red not configured.")
	b.refuses("show ip route sideways", 1002, "at token 3")
	b.refuses("ping 10.0.0.1 repeat 99999999", 1002, "at token 3")
	b.refuses("bash timeout 5 ls", 1004, "no shell")
}

func TestAPeerKeepsItsAS(t *testing.T) {
	t.Parallel()
	for _, wrong := range []string{"neighbor SPINE remote-as 65009", "neighbor 10.0.0.1 remote-as 65009", "neighbor SPINE local-as 65009 no-prepend replace-as"} {
		b := newBench(t, eos.Options{})
		state := func() string { return b.at("show ip bgp summary", "vrfs default peers 10.0.0.1 peerState") }
		b.run(routedSetup)
		b.run("configure session bad;router bgp 65001;" + wrong + ";commit timer 00:01:00")
		check(t, wrong, state(), `"Active"`)
		b.wait(time.Hour)
		check(t, "after the timer", state(), `"Established"`)
		began := time.Unix(epoch, 0)
		check(t, "the log", b.CommitLog()[0], eos.Commit{Session: "bad", Began: began, Ended: began.Add(time.Minute), Reverted: true})
		b.run("configure;router bgp 65001;" + wrong)
		check(t, "live "+wrong, state(), `"Active"`)
	}
}

func TestMLAGFollowsTheConfig(t *testing.T) {
	t.Parallel()
	const setup = "configure;interface Port-Channel1;interface Port-Channel7;mlag 7;" +
		"interface Ethernet1-2;channel-group 1 mode active;interface Ethernet7;channel-group 7 mode active;" +
		"interface Vlan4094;ip address 10.0.0.0/31;" +
		"mlag configuration;domain-id pair;local-interface Vlan4094;peer-address 10.0.0.1;peer-link Port-Channel1;"
	for change, want := range map[string]string{
		"peer-address heartbeat 192.0.2.9": "active connected up up active-full",
		"interface Ethernet1;shutdown":     "active connected up up active-full",
		"interface Ethernet7;shutdown":     "active connected up up active-partial",
		"interface Port-Channel7;shutdown": "active connected up up active-partial",
		"interface Ethernet1-2;shutdown":   "inactive connecting lowerLayerDown up disabled",
		"interface Vlan4094;shutdown":      "inactive connecting up down disabled",
		"no interface Port-Channel1":       "inactive connecting null up disabled",
		"peer-address 10.0.0.3":            "inactive connecting up up disabled",
		"shutdown":                         "disabled null up up disabled",
		"no mlag configuration":            "disabled null null null disabled",
	} {
		b := newBench(t, eos.Options{})
		b.run(setup + change)
		var got []string
		for _, key := range []string{"state", "negStatus", "peerLinkStatus", "localIntfStatus"} {
			got = append(got, b.at("show mlag", key))
		}
		got = append(got, b.at("show mlag interfaces", "interfaces 7 status"))
		check(t, change, strings.ReplaceAll(strings.Join(got, " "), `"`, ""), want)
	}
}
