package drivers_test

import (
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/ios"
	"goproxy/drivers/junos"
	"goproxy/drivers/nxos"
)

// dropped lists which of the probes, such as "link:Ethernet1", a change takes down on purpose.
func dropped(syntax drivers.Syntax, running, proposed, probes string) string {
	intent := syntax.(drivers.IntentReader).Intent(drivers.Configs{Running: running, Proposed: proposed})
	bgp, _ := intent.(drivers.BGPIntent)
	mlag, _ := intent.(drivers.MLAGIntent)
	drops := map[string]func(string) bool{
		"link": intent.DropsLink, "lldp": intent.DropsLLDP,
		"bgp": func(address string) bool { return bgp.DropsPeer(drivers.Peer{VRF: "global", Address: address}) },
		"red": func(address string) bool { return bgp.DropsPeer(drivers.Peer{VRF: "red", Address: address}) },
		"mlag": func(port string) bool {
			return port == "" && mlag.DropsMLAG() || port != "" && mlag.DropsMLAGPort(port)
		},
	}
	var found []string
	for probe := range strings.FieldsSeq(probes) {
		if kind, name, _ := strings.Cut(probe, ":"); drops[kind](name) {
			found = append(found, probe)
		}
	}
	if bgp != nil {
		for _, peer := range bgp.Successors() {
			found = append(found, "new:"+peer.Address)
		}
	}
	return strings.Join(found, " ")
}

const eosFabric = `vrf instance red
interface Port-Channel5
   mlag 5
interface Ethernet1
   ip address 10.0.0.0/31
interface Ethernet1.7
   vrf red
   ip address 10.7.0.0/31
interface Ethernet2
   channel-group 5 mode active
interface Ethernet3
   channel-group 5 mode on
interface Ethernet4
mlag configuration
   peer-link Port-Channel9
router bgp 65000
   bgp listen range 10.9.0.0/24 peer-group Hosts remote-as 65009
   neighbor Hosts peer group
   neighbor Spines peer group
   neighbor Spines remote-as 65001
   neighbor 10.0.0.1 peer group Spines
   neighbor 10.0.0.1 description one
   neighbor 10.1.1.1 remote-as 65002
   neighbor interface Et6-7,4,Po8 peer-group Hosts remote-as 65003
   vrf red
      neighbor 10.7.0.1 peer group Spines
end
`

func TestIntentOfEOS(t *testing.T) {
	const (
		everyPeer = "bgp:10.0.0.1 bgp:10.1.1.1 bgp:10.9.0.5 bgp:fe80::1%Et4 red:10.7.0.1"
		probes    = "link:Ethernet1 link:Ethernet1.7 link:Ethernet2 link:Ethernet3 link:Port-Channel5 lldp:Ethernet1 " +
			everyPeer + " red:10.0.0.1 mlag: mlag:Port-Channel5"
	)
	under := func(line, added string) []string {
		return []string{line + "\n", line + "\n" + strings.Repeat(" ", 3+strings.IndexAny(line, "imrv")) + added + "\n"}
	}
	shut := func(line string) []string { return under(line, "shutdown") }
	bgp := func(added string) []string { return under("router bgp 65000", added) }
	for name, tt := range map[string]struct {
		edits []string
		want  string
	}{
		"nothing":             {},
		"a port is shut":      {shut("interface Ethernet1"), "link:Ethernet1 link:Ethernet1.7 lldp:Ethernet1 bgp:10.0.0.1 red:10.7.0.1"},
		"a subinterface goes": {[]string{"interface Ethernet1.7\n   vrf red\n   ip address 10.7.0.0/31\n", ""}, "link:Ethernet1.7 red:10.7.0.1"},
		"a subnet moves": {
			append(shut("interface Ethernet1.7"), "interface Ethernet4\n", "interface Ethernet4\n   vrf red\n   ip address 10.7.0.0/31\n"), "link:Ethernet1.7",
		},
		"an unnumbered port is shut": {shut("interface Ethernet4"), "bgp:fe80::1%Et4"},
		"a channel is shut":          {shut("interface Port-Channel5"), "link:Ethernet2 link:Ethernet3 link:Port-Channel5 mlag:Port-Channel5"},
		"one member is shut":         {shut("interface Ethernet2"), "link:Ethernet2"},
		"no member is left":          {append(shut("interface Ethernet2"), "   channel-group 5 mode on\n", ""), "link:Ethernet2 link:Port-Channel5 mlag:Port-Channel5"},
		"a wrong channel":            {edits: []string{"channel-group 5", "channel-group 6"}},
		"LLDP is off":                {[]string{"end\n", "no lldp run\n"}, "lldp:Ethernet1"},
		"a port stops listening":     {under("interface Ethernet1", "no lldp receive"), "lldp:Ethernet1"},
		"a port stops sending":       {edits: under("interface Ethernet1", "no lldp transmit")},
		"a neighbour is shut":        {bgp("neighbor 10.1.1.1 shutdown"), "bgp:10.1.1.1"},
		"a neighbour goes":           {[]string{"   neighbor 10.1.1.1 remote-as 65002\n", ""}, "bgp:10.1.1.1"},
		"a neighbour is renumbered":  {[]string{"10.1.1.1", "10.1.1.2"}, "bgp:10.1.1.1 new:10.1.1.2"},
		"a group is shut":            {bgp("neighbor Spines shutdown"), "bgp:10.0.0.1 red:10.7.0.1"},
		"a member overrides that":    {bgp("neighbor Spines shutdown\n   no neighbor 10.0.0.1 shutdown"), "red:10.7.0.1"},
		"a dynamic group is shut":    {bgp("neighbor Hosts shutdown"), "bgp:10.9.0.5 bgp:fe80::1%Et4"},
		"a group goes":               {[]string{"   neighbor Spines peer group\n   neighbor Spines remote-as 65001\n", ""}, "bgp:10.0.0.1 red:10.7.0.1"},
		"a group loses its AS":       {edits: []string{"   neighbor Spines remote-as 65001\n", ""}},
		"a VRF is shut":              {[]string{"      neighbor 10.7", "      shutdown\n      neighbor 10.7"}, "red:10.7.0.1"},
		"BGP is shut":                {shut("router bgp 65000"), everyPeer},
		"BGP goes":                   {[]string{"router bgp 65000", "router general"}, everyPeer},
		"a range goes":               {[]string{"bgp listen range", "! "}, "bgp:10.9.0.5"},
		"a port leaves a list":       {[]string{"Et6-7,4,", "Et6-7,"}, "bgp:fe80::1%Et4"},
		"a wrong range":              {edits: []string{"10.9.0.0/24", "10.8.0.0/24"}},
		"a wrong AS":                 {edits: []string{"remote-as 6500", "remote-as 6400", "bgp 65000", "bgp 64000"}},
		"a wrong password":           {edits: bgp("neighbor Spines password 7 abc")},
		"a wrong address":            {edits: []string{"10.0.0.0/31", "10.0.1.0/31"}},
		"a wrong peer link":          {edits: []string{"Port-Channel9", "Port-Channel8"}},
		"MLAG is shut":               {shut("mlag configuration"), "mlag: mlag:Port-Channel5"},
		"MLAG goes":                  {[]string{"mlag configuration\n   peer-link Port-Channel9\n", ""}, "mlag: mlag:Port-Channel5"},
		"a channel leaves MLAG":      {[]string{"   mlag 5\n", ""}, "mlag:Port-Channel5"},
		"a banner":                   {edits: []string{"end\n", "banner motd\nno lldp run\nEOF\n"}},
	} {
		if got := dropped(eos.Driver().Syntax, eosFabric, strings.NewReplacer(tt.edits...).Replace(eosFabric), probes); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestIntentOfCisco(t *testing.T) {
	type platform struct {
		syntax          drivers.Syntax
		running, probes string
	}
	catalyst := platform{
		ios.Driver().Syntax,
		"lldp run\ninterface Port-channel1\ninterface HundredGigE1/0/1\n channel-group 1 mode active\ninterface Vlan10\n",
		"link:HundredGigE1/0/1 link:Port-channel1 link:Vlan10 lldp:HundredGigabitEthernet1/0/1",
	}
	nexus := platform{
		nxos.Driver().Syntax,
		"feature lldp\ninterface Vlan10\n  no shutdown\ninterface Ethernet1/1\n  no switchport\n  no shutdown\ninterface Ethernet1/2\ninterface mgmt0\n",
		"link:Ethernet1/1 link:Ethernet1/2 link:Vlan10 link:Management0 lldp:Eth1/1",
	}
	for _, tt := range []struct {
		platform
		text, want string
	}{
		{catalyst, "int po1\n shut\n", "link:HundredGigE1/0/1 link:Port-channel1 lldp:HundredGigabitEthernet1/0/1"},
		{catalyst, "no interface Vlan10\n", "link:Vlan10"},
		{catalyst, "no lldp run\n", "lldp:HundredGigabitEthernet1/0/1"},
		{catalyst, "int hu1/0/1\n no lldp receive\n", "lldp:HundredGigabitEthernet1/0/1"},
		{catalyst, "int hu1/0/1\n mtu 1400\n", ""},
		{nexus, "int e1/1\n  shutdown\n", "link:Ethernet1/1 lldp:Eth1/1"},
		{nexus, "int e1/2\n  shutdown\nint mgmt0\n  shutdown\nint vlan10\n  shutdown\n", "link:Ethernet1/2 link:Vlan10 link:Management0"},
		{nexus, "int e1/2\n  no switchport\n", ""},
		{nexus, "no feature lldp\n", "lldp:Eth1/1"},
	} {
		commands, err := tt.syntax.Split(tt.text)
		if err != nil {
			t.Fatal(err)
		}
		estimate, err := tt.syntax.(drivers.Estimator).Estimate(tt.running, drivers.Candidate{Texts: [][]drivers.Command{commands}})
		if got := dropped(tt.syntax, tt.running, estimate.Proposed, tt.probes); got != tt.want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", tt.text, got, err, tt.want)
		}
	}
}

func TestIntentOfJunos(t *testing.T) {
	const (
		running = `interfaces {
    interface-range edge { member-range ge-0/0/4 to ge-0/0/6; }
    ge-0/0/0 { unit 0 { family inet; } }
    ge-0/0/1 { ether-options { 802.3ad ae0; } }
    ae0 { mtu 9000; }
}
protocols { lldp { interface all; } }
`
		probes = "link:ge-0/0/0 link:ge-0/0/0.0 link:ge-0/0/1 link:ge-0/0/2.16386 link:ge-0/0/5 link:ae0 lldp:ge-0/0/0.0 lldp:ge-0/0/1"
	)
	for _, tt := range []struct{ old, new, want string }{
		{"mtu 9000", "mtu 1400", ""},
		{"unit 0 {", "disable; unit 0 {", "link:ge-0/0/0 link:ge-0/0/0.0 lldp:ge-0/0/0.0"},
		{"family inet;", "disable;", "link:ge-0/0/0.0 lldp:ge-0/0/0.0"},
		{"unit 0", "inactive: unit 0", "link:ge-0/0/0.0 lldp:ge-0/0/0.0"},
		{"mtu 9000;", "inactive: disable;", ""},
		{"mtu 9000;", "disable;", "link:ge-0/0/1 link:ae0 lldp:ge-0/0/1"},
		{"edge {", "edge { disable;", "link:ge-0/0/5"},
		{"member-range ge-0/0/4 to ge-0/0/6", `member "ge-0/0/[4-6]"`, ""},
		{"ae0 {", "ge-0/0/2 { unit 0; } ae0 {", "link:ge-0/0/2.16386"},
		{"interface all;", "interface all; interface ge-0/0/1 { disable; }", "lldp:ge-0/0/1"},
		{"interface all;", "interface ge-0/0/1;", "lldp:ge-0/0/0.0"},
		{"interface all;", "disable; interface all;", "lldp:ge-0/0/0.0 lldp:ge-0/0/1"},
	} {
		if got := dropped(junos.Driver().Syntax, running, strings.Replace(running, tt.old, tt.new, 1), probes); got != tt.want {
			t.Errorf("%q: got %q, want %q", tt.new, got, tt.want)
		}
	}
}
