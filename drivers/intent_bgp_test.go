package drivers_test

import (
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/ios"
	"goproxy/drivers/junos"
	"goproxy/drivers/nxos"
)

// droppedByText is dropped for a text that only an estimate turns into a config.
func droppedByText(t *testing.T, syntax drivers.Syntax, running, text string, replace bool, probes string) string {
	t.Helper()
	commands, err := syntax.Split(text)
	if err != nil {
		t.Fatal(err)
	}
	estimate, err := syntax.(drivers.Estimator).Estimate(running, drivers.Candidate{Texts: [][]drivers.Command{commands}, Replace: replace})
	if err != nil {
		t.Fatal(err)
	}
	return dropped(syntax, running, estimate.Proposed, probes)
}

const iosRouter = `vrf definition red
interface GigabitEthernet1/0/1
 ip address 10.0.0.0 255.255.255.254
 ipv6 address 2001:DB8::/127
interface GigabitEthernet1/0/2
 vrf forwarding red
 ip address 10.0.0.0 255.255.255.254
router bgp 65000
 template peer-session Base
  remote-as 65002
 exit-peer-session
 template peer-session Core
  inherit peer-session Base
 exit-peer-session
 bgp listen range 10.9.0.0/24 peer-group Hosts
 neighbor Spines peer-group
 neighbor Spines remote-as 65001
 neighbor 10.0.0.1 peer-group Spines
 neighbor 10.1.1.1 inherit peer-session Core
 neighbor 2001:DB8::1 remote-as 65003
 neighbor 2001:DB8::1 description six
 neighbor FE80::1%GigabitEthernet1/0/2 remote-as 65004
 !
 address-family ipv4
  neighbor 10.0.0.1 activate
  neighbor 10.1.1.1 activate
 exit-address-family
 !
 address-family ipv6
  neighbor 2001:DB8::1 activate
 exit-address-family
 !
 address-family ipv4 vrf red
  neighbor Hosts peer-group
  neighbor Hosts remote-as 65009
  neighbor 10.0.0.1 remote-as 65005
  neighbor 10.0.0.1 activate
 exit-address-family
end
`

func TestBGPIntentOfIOS(t *testing.T) {
	const (
		linkLocal = "bgp:fe80::1%GigabitEthernet1/0/2"
		everyPeer = "bgp:10.0.0.1 bgp:10.1.1.1 bgp:2001:db8::1 " + linkLocal + " red:10.0.0.1 red:10.9.0.5"
		bgp, red  = "router bgp 65000\n ", "router bgp 65000\n address-family ipv4 vrf red\n  "
	)
	for text, want := range map[string]string{
		"int gi1/0/1\n shut": "bgp:10.0.0.1 bgp:2001:db8::1",
		"int gi1/0/2\n shut": linkLocal + " red:10.0.0.1",
		"int gi1/0/1\n ip address 10.0.1.0 255.255.255.254":              "",
		"no router bgp 65000":                                            everyPeer,
		"no vrf definition red":                                          "red:10.0.0.1 red:10.9.0.5",
		bgp + "neighbor 10.0.0.1 shutdown":                               "bgp:10.0.0.1",
		bgp + "nei 2001:db8:0::1 shut":                                   "bgp:2001:db8::1",
		bgp + "neighbor Spines shutdown":                                 "bgp:10.0.0.1",
		bgp + "neighbor spines shutdown":                                 "",
		bgp + "no neighbor Spines peer-group":                            "bgp:10.0.0.1",
		bgp + "no neighbor Spines remote-as 65001":                       "",
		bgp + "template peer-session Base\n  shutdown":                   "bgp:10.1.1.1",
		bgp + "no neighbor 10.1.1.1":                                     "bgp:10.1.1.1",
		bgp + "no neighbor 2001:DB8::1 remote-as 65003":                  "bgp:2001:db8::1",
		bgp + "no neighbor 10.1.1.1\n neighbor 10.1.1.2 remote-as 65002": "bgp:10.1.1.1 new:10.1.1.2",
		bgp + "neighbor 2001:DB8::1 remote-as 65009":                     "",
		bgp + "neighbor Spines password wrong":                           "",
		bgp + "address-family ipv4\n  no neighbor 10.1.1.1 activate":     "bgp:10.1.1.1",
		bgp + "address-family ipv6\n  no neighbor 2001:DB8::1 activate":  "bgp:2001:db8::1",
		bgp + "no address-family ipv4 vrf red":                           "red:10.0.0.1 red:10.9.0.5",
		bgp + "no bgp listen range 10.9.0.0/24 peer-group Hosts":         "red:10.9.0.5",
		red + "neighbor 10.0.0.1 shutdown":                               "red:10.0.0.1",
		red + "neighbor Hosts shutdown":                                  "red:10.9.0.5",
		red + "neighbor 10.0.0.1 remote-as 65009":                        "",
	} {
		if got := droppedByText(t, ios.Driver().Syntax, iosRouter, text+"\n", false, everyPeer); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for name, edits := range map[string][]string{
		"a wrong local AS":             {"bgp 65000", "bgp 64000"},
		"a wrong range":                {"10.9.0.0/24", "10.8.0.0/24"},
		"a new group lacks its AS":     {" neighbor Spines remote-as 65001\n", "", "Spines", "Fabric"},
		"default activations left out": {"  neighbor 10.0.0.1 activate\n", "", "  neighbor 10.1.1.1 activate\n", ""},
	} {
		if got := droppedByText(t, ios.Driver().Syntax, iosRouter, strings.NewReplacer(edits...).Replace(iosRouter), true, everyPeer); got != "" {
			t.Errorf("%s exempts %q", name, got)
		}
	}
}

const nexusRouter = `feature bgp
feature vpc
vrf context red
vpc domain 1
  peer-keepalive destination 192.0.2.11
interface port-channel1
  vpc peer-link
interface port-channel5
  vpc 5
interface Ethernet1/1
  no switchport
  ip address 10.0.0.0/31
  no shutdown
interface Ethernet1/2
  no switchport
  vrf member red
  ip address 10.0.0.0/31
  no shutdown
router bgp 65000
  template peer-session Base
    remote-as 65001
  template peer Spines
    inherit peer-session Base
    address-family ipv4 unicast
  neighbor 10.0.0.1
    inherit peer Spines
  neighbor 2001:db8::1 remote-as 65002
    address-family ipv6 unicast
  neighbor 10.9.0.0/24
    remote-as 65009
  neighbor Ethernet1/2
    remote-as 65003
  vrf red
    neighbor 10.0.0.1
      inherit peer Spines
`

func TestBGPAndVPCIntentOfNXOS(t *testing.T) {
	const (
		linkLocal = "bgp:fe80::1%Ethernet1/2"
		everyPeer = "bgp:10.0.0.1 bgp:2001:db8::1 bgp:10.9.0.5 " + linkLocal + " red:10.0.0.1"
		everyVPC  = "mlag: mlag:Port-channel5"
		bgp       = "router bgp 65000\n  "
	)
	probes := everyPeer + " " + everyVPC
	for text, want := range map[string]string{
		"int e1/1\n  shutdown":                           "bgp:10.0.0.1",
		"int e1/2\n  shutdown":                           linkLocal + " red:10.0.0.1",
		"no feature bgp":                                 everyPeer,
		"no vrf context red":                             "red:10.0.0.1",
		bgp + "shutdown":                                 everyPeer,
		bgp + "no vrf red":                               "red:10.0.0.1",
		bgp + "neighbor 10.0.0.1\n    shutdown":          "bgp:10.0.0.1",
		bgp + "neighbor 2001:db8::1\n    shutdown":       "bgp:2001:db8::1",
		bgp + "neighbor 10.9.0.0/24\n    shutdown":       "bgp:10.9.0.5",
		bgp + "no neighbor Ethernet1/2":                  linkLocal,
		bgp + "template peer Spines\n    shutdown":       "bgp:10.0.0.1 red:10.0.0.1",
		bgp + "template peer-session Base\n    shutdown": "bgp:10.0.0.1 red:10.0.0.1",
		"no feature vpc":                                 everyVPC,
		"vpc domain 1\n  shutdown":                       everyVPC,
		"int po5\n  shutdown":                            "mlag:Port-channel5",
		"int po5\n  no vpc 5":                            "mlag:Port-channel5",
		"int po5\n  vpc 6":                               "",
		"int po1\n  shutdown":                            "",
	} {
		if got := droppedByText(t, nxos.Driver().Syntax, nexusRouter, text+"\n", false, probes); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, tt := range []struct{ old, new, want string }{
		{"remote-as 6500", "remote-as 6400", ""},
		{"bgp 65000", "bgp 64000", ""},
		{"10.9.0.0/24", "10.8.0.0/24", ""},
		{"inherit peer Spines", "inherit peer Spine", ""},
		{"    inherit peer-session Base\n", "", ""},
		{"vpc domain 1", "vpc domain 2", ""},
		{"    address-family ipv6 unicast\n", "", "bgp:2001:db8::1"},
		{"2001:db8::1", "2001:DB8::2", "bgp:2001:db8::1 new:2001:db8::2"},
	} {
		if got := droppedByText(t, nxos.Driver().Syntax, nexusRouter, strings.ReplaceAll(nexusRouter, tt.old, tt.new), true, probes); got != tt.want {
			t.Errorf("%q for %q: got %q, want %q", tt.new, tt.old, got, tt.want)
		}
	}
}

func TestBGPIntentOfJunos(t *testing.T) {
	const (
		running = `groups { drain { protocols { bgp { group spines { shutdown; } } } } }
interfaces {
    ge-0/0/1 { unit 0 { family inet { address 10.0.0.0/31; } } }
    ge-0/0/2 { unit 0 { family inet { address 10.0.0.0/31; } } }
    ge-0/0/3 { unit 0 { family inet6; } }
}
protocols { bgp { log-updown;
    group spines { peer-as 65001; neighbor 10.0.0.1; neighbor fe80::1 { local-interface ge-0/0/3.0; } }
    group core { type internal; neighbor 2001:db8::1 { description six; } }
    group hosts { peer-as 65009; allow [ 10.9.0.0/24 10.7.0.0/24 ]; }
} }
routing-instances { red { interface ge-0/0/2.0; protocols { bgp { group edge { neighbor 10.0.0.1 { peer-as 65002; } } } } } }
`
		spines = "bgp:10.0.0.1 bgp:fe80::1%ge-0/0/3.0"
		global = spines + " bgp:2001:db8::1 bgp:10.9.0.5"
	)
	for _, tt := range []struct{ old, new, want string }{
		{"peer-as 6500", "peer-as 6400", ""},
		{"group core", "group renamed", ""},
		{"10.0.0.0/31", "10.0.1.0/31", ""},
		{"10.9.0.0/24", "10.8.0.0/24", ""},
		{"interface ge-0/0/2.0;", "", ""},
		{"description six;", "inactive: shutdown;", ""},
		{"description six;", "description shutdown;", ""},
		{"description six;", "shutdown;", "bgp:2001:db8::1"},
		{"neighbor 10.0.0.1;", "inactive: neighbor 10.0.0.1;", "bgp:10.0.0.1"},
		{"2001:db8::1", "2001:db8::2", "bgp:2001:db8::1 new:2001:db8::2"},
		{"fe80::1", "fe80::2", "bgp:fe80::1%ge-0/0/3.0 new:fe80::2%ge-0/0/3.0"},
		{"group spines { peer", "inactive: group spines { peer", spines},
		{"log-updown;", "apply-groups drain;", spines},
		{"log-updown;", "disable;", global},
		{"10.9.0.0/24 ", "", "bgp:10.9.0.5"},
		{"peer-as 65009;", "shutdown { notify-message bye; }", "bgp:10.9.0.5"},
		{"red {", "inactive: red {", "red:10.0.0.1"},
		{"ge-0/0/1 {", "ge-0/0/1 { disable;", "bgp:10.0.0.1"},
		{"ge-0/0/2 {", "ge-0/0/2 { disable;", "red:10.0.0.1"},
		{"family inet6;", "disable;", "bgp:fe80::1%ge-0/0/3.0"},
	} {
		if got := dropped(junos.Driver().Syntax, running, strings.ReplaceAll(running, tt.old, tt.new), global+" red:10.0.0.1"); got != tt.want {
			t.Errorf("%q for %q: got %q, want %q", tt.new, tt.old, got, tt.want)
		}
	}
}

// FuzzIntent requires that no config panics, and that one which stays as it is exempts nothing.
func FuzzIntent(f *testing.F) {
	f.Add(iosRouter)
	f.Add(nexusRouter)
	f.Add("protocols { bgp { group a { allow 10.0.0.0/8; neighbor 10.0.0.1 { peer-as 1; } } } }")
	syntaxes := []drivers.Syntax{ios.Driver().Syntax, nxos.Driver().Syntax, junos.Driver().Syntax}
	f.Fuzz(func(t *testing.T, config string) {
		for _, syntax := range syntaxes {
			if got := dropped(syntax, config, config, "bgp:10.0.0.1 bgp:2001:db8::1 bgp:10.9.0.5 red:10.0.0.1"); got != "" {
				t.Errorf("%T exempts %q", syntax, got)
			}
		}
	})
}
