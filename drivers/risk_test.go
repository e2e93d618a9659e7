package drivers_test

import (
	"net/netip"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/ios"
	"goproxy/drivers/junos"
	"goproxy/drivers/nxos"
	"goproxy/value"
)

// verdictOf is "" for a harmless change, "timer" for one that can do without, and else "cut".
func verdictOf(risk drivers.Risk) string {
	switch {
	case len(risk.MayCut) > 0:
		return "cut"
	case len(risk.Touches) > 0:
		return "timer"
	}
	return ""
}

func checkRisks(t *testing.T, syntax drivers.Syntax, running string, access drivers.Access, texts map[string][]string) {
	t.Helper()
	for want, all := range texts {
		for _, text := range all {
			commands, err := syntax.Split(text + "\n")
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			estimate, err := syntax.(drivers.Estimator).Estimate(running, drivers.Candidate{Texts: [][]drivers.Command{commands}})
			if err != nil || estimate.Diff == "" {
				t.Errorf("%q has no diff: %v", text, err)
			}
			risk := syntax.Risk(drivers.Configs{Running: running, Proposed: estimate.Proposed}, access, []string{"N3w", "old"})
			if got := verdictOf(risk); got != want || want != "" && syntax.Harmless(estimate.Diff) {
				t.Errorf("%q: got %q %v, want %q", text, got, risk.Touches, want)
			}
			if strings.Contains(strings.Join(risk.Touches, " "), "hunter2") {
				t.Errorf("%q: the subjects %v have a secret", text, risk.Touches)
			}
		}
	}
}

const inBandEOS = `username admin privilege 15 role ops secret sha512 $6$a$b
role ops
   10 permit command .*
vlan 10,20,30
vrf instance red
ip access-list API
   10 permit ip 10.0.0.0/8 any
   20 deny ip host 10.6.6.6 any
ip access-list EDGE
   10 permit ip any any
ip access-list SNMP
   10 permit ip any any
snmp-server community c ro SNMP
interface Port-Channel1
   no switchport
   ip address 10.0.0.1/31
interface Ethernet1
   channel-group 1 mode active
interface Ethernet2
   switchport mode trunk
   switchport trunk allowed vlan 10,20
interface Ethernet3
   switchport access vlan 20
interface Ethernet4
   no switchport
   vrf red
   ip address 10.7.0.1/31
   ip access-group EDGE in
interface Ethernet5
interface Ethernet6
   switchport access vlan 10
interface Vlan10
   ip address 192.0.2.10/24
ip routing
ip route 0.0.0.0/0 10.0.0.0
ip route vrf red 0.0.0.0/0 10.7.0.0
ip prefix-list IN seq 10 permit 0.0.0.0/0
route-map IN permit 10
   match ip address prefix-list IN
router bgp 65000
   neighbor 10.0.0.0 remote-as 65001
   neighbor 10.0.0.0 route-map IN in
management api gnmi
   transport grpc default
      ip access-group API
`

func inBand(transport string) drivers.Access {
	return drivers.Access{IP: netip.MustParseAddr("192.0.2.10"), Transport: transport, Username: "admin"}
}

func TestRiskOnEOS(t *testing.T) {
	const bgp = "router bgp 65000\n   "
	checkRisks(t, eos.Driver().Syntax, inBandEOS, inBand("gnmi"), map[string][]string{
		"": {
			"vlan 40\n   name forty", "no vlan 30", "vlan 10\n   name mgmt", "hostname x", "ntp server 10.1.1.1", "username bob secret hunter2",
			"interface Vlan10\n   description shutdown", "interface Ethernet3\n   switchport access vlan 30", "interface Ethernet5\n   shutdown",
			"interface Ethernet2\n   switchport trunk allowed vlan 10,30", "interface Ethernet2\n   switchport trunk allowed vlan add 30",
			"interface Ethernet2\n   switchport trunk allowed vlan remove 20", "ip access-list NEW\n   10 deny ip any any",
			"ip access-list SNMP\n   5 deny ip any any", "route-map UNUSED deny 10", "role other\n   10 deny command .*",
		},
		"timer": {
			"username admin privilege 15 role ops secret N3w", "username admin ssh-key ssh-ed25519 AAAA", "aaa accounting exec default start-stop logging",
			"tacacs-server host 10.1.1.1 key hunter2", "interface Ethernet5\n   no switchport\n   ip address 10.9.0.1/31", "interface Ethernet4\n   shutdown",
			"interface Ethernet5\n   ip access-group EDGE in", "ip access-list EDGE\n   5 deny ip any any", "no ip route vrf red 0.0.0.0/0 10.7.0.0",
			"ip access-list API\n   30 permit ip any any", "ip access-list API\n   no 20", "management ssh\n   shutdown",
			"management api gnmi\n   operation set persistence", "management api gnmi\n   transport grpc second\n      port 6031",
			bgp + "neighbor 10.9.0.0 remote-as 65002\n   neighbor 10.9.0.0 route-map IN in", bgp + "network 10.1.0.0/24",
			bgp + "neighbor 10.0.0.0 description spine", bgp + "vrf red\n      no neighbor 10.7.0.0\n      shutdown", "router ospf 1\n   passive-interface default",
		},
		"cut": {
			"username admin privilege 15 role ops secret hunter2", "username admin privilege 15 role network-operator secret N3w",
			"role ops\n   5 deny command .*", "aaa authentication login default group tacacs+", "aaa authorization commands all default group tacacs+",
			"ip access-list API\n   5 deny ip any any", "ip access-list API\n   no 10", "no ip access-list API", "system control-plane\n   ip access-group EDGE in",
			"management api gnmi\n   transport grpc default\n      ip access-group EDGE", "interface Vlan10\n   ip access-group EDGE in",
			"no ip route 0.0.0.0/0 10.0.0.0", "ip route 10.0.0.0/8 Null0", "no ip routing", "no vlan 10", "vlan 10\n   state suspend",
			"interface Ethernet1\n   shutdown", "interface Ethernet1\n   no channel-group", "int po1\n   shut", "interface Port-Channel1\n   mtu 1400",
			"interface Ethernet2\n   shutdown", "interface Ethernet2\n   switchport trunk allowed vlan 20", "interface Ethernet2\n   switchport trunk allowed vlan remove 10",
			"interface Ethernet6\n   switchport access vlan 20", bgp + "neighbor 10.0.0.0 shutdown", bgp + "no neighbor 10.0.0.0", "no router bgp 65000",
			"route-map IN deny 5", "ip prefix-list IN seq 5 deny 0.0.0.0/0",
		},
	})
}

func TestRiskOnIOS(t *testing.T) {
	const running = `aaa new-model
aaa authentication login default local
username admin privilege 15 secret 9 $9$a$b
vlan 10
vlan 20
interface Port-channel1
 switchport trunk allowed vlan 10,20
 switchport mode trunk
interface GigabitEthernet1/0/1
 switchport trunk allowed vlan 10,20
 switchport mode trunk
 channel-group 1 mode active
interface GigabitEthernet1/0/2
 switchport access vlan 20
interface Vlan10
 ip address 192.0.2.10 255.255.255.0
ip default-gateway 192.0.2.1
access-list 10 permit 10.0.0.0 0.255.255.255
access-list 20 permit any
snmp-server community c RO 20
line vty 0 4
 access-class 10 in
 transport input ssh
`
	checkRisks(t, ios.Driver().Syntax, running, inBand("ssh"), map[string][]string{
		"": {
			"int gi1/0/2\n switchport access vlan 30", "int po1\n switchport trunk allowed vlan add 30", "no access-list 20", "no vlan 20",
			"username bob secret hunter2", "line con 0\n exec-timeout 5 0",
		},
		"timer": {
			"access-list 10 permit 192.0.2.0 0.0.0.255", "enable secret hunter2", "line vty 0 4\n exec-timeout 5 0", "ip ssh version 2",
			"username admin privilege 15 secret 0 N3w", "interface Vlan20\n ip address 10.2.0.1 255.255.255.0", "ip http server",
			"aaa authentication fail-message %\nWrong login\n%", "aaa authentication banner %\nAuthorised use only\n%",
		},
		"cut": {
			"username admin privilege 1 secret 0 N3w", "username admin privilege 15 secret hunter2", "aaa authentication login default group tacacs+ local",
			"no access-list 10\naccess-list 10 permit 172.16.0.0 0.0.255.255", "line vty 0 4\n access-class 20 in", "no ip default-gateway", "ip routing",
			"ip default-gateway 192.0.2.2", "no vlan 10", "int gi1/0/1\n shut", "int po1\n switchport trunk allowed vlan remove 10",
			"control-plane\n service-policy input COPP", "interface Vlan10\n ip access-group 20 in",
		},
	})
	const bgp, drain = "router bgp 65001\n neighbor 192.0.2.1 remote-as 65002\n", "router bgp 65001\n neighbor 192.0.2.1 route-map DRAIN in"
	checkRisks(t, ios.Driver().Syntax, running+bgp, inBand("ssh"), map[string][]string{"cut": {drain}})
	checkRisks(t, ios.Driver().Syntax, bgp, inBand("ssh"), map[string][]string{"timer": {drain}}) // no routed port, so no peer
	for config, hasTimer := range map[string]bool{running: false, running + "archive\n path flash:a\n": true} {
		if risk := ios.Driver().Syntax.Risk(drivers.Configs{Running: config, Proposed: config}, inBand("ssh"), nil); (risk.NoTimer == nil) != hasTimer {
			t.Errorf("with a timer: %t, got %v", hasTimer, risk.NoTimer)
		}
	}
}

func TestRiskOnNXOS(t *testing.T) {
	const running = `feature nxapi
feature bgp
username admin password 5 $5$a$b  role network-admin
ip access-list MGMT
  10 permit ip any any
ip route 0.0.0.0/0 10.0.0.0
vrf context management
  ip route 0.0.0.0/0 192.0.2.1
interface Ethernet1/1
  no switchport
  ip address 10.0.0.1/31
  no shutdown
interface mgmt0
  ip access-group MGMT in
  vrf member management
  ip address 192.0.2.10/24
router bgp 65000
  neighbor 10.0.0.0
    remote-as 65001
`
	inDefaultVRF := []string{"int e1/1\n  shutdown", "no ip route 0.0.0.0/0 10.0.0.0", "router bgp 65000\n  neighbor 10.0.0.0\n    shutdown", "no feature bgp"}
	checkRisks(t, nxos.Driver().Syntax, running, inBand("https"), map[string][]string{
		"":      {"vrf context management\n  ip name-server 10.1.1.1", "interface mgmt0\n  description oob", "feature lldp"},
		"timer": append([]string{"username admin password 0 N3w role network-admin", "line vty\n  access-class MGMT in"}, inDefaultVRF...),
		"cut": {
			"username admin password 0 hunter2 role network-admin", "no username admin role network-admin", "ip access-list MGMT\n  5 deny ip any any",
			"vrf context management\n  no ip route 0.0.0.0/0 192.0.2.1", "vrf context management\n  ip route 10.0.0.0/8 192.0.2.9",
			"aaa authentication login default group radius", "nxapi https port 8443",
		},
	})
	behindNAT := drivers.Access{IP: netip.MustParseAddr("203.0.113.1"), Transport: "https", Username: "admin"}
	checkRisks(t, nxos.Driver().Syntax, running, behindNAT, map[string][]string{
		"timer": {"router bgp 65000\n  neighbor 10.9.0.0\n    remote-as 65002\n    password hunter2"}, "cut": inDefaultVRF,
	})
	// The management VRF is not enough if the AAA servers are reached by another.
	withServers := running + "aaa authentication login default group T\naaa group server tacacs+ T\n  server 10.1.1.1\n"
	checkRisks(t, nxos.Driver().Syntax, withServers, inBand("https"), map[string][]string{"cut": append(inDefaultVRF, "tacacs-server key hunter2")})
}

func TestRiskOnJunos(t *testing.T) {
	const running = `system { host-name a; login { user admin { class super-user; authentication { encrypted-password "x"; } } user bob { class operator; } } services { ssh; } }
interfaces {
    ae0 { unit 0 { family inet { address 10.0.0.1/31; } } }
    ge-0/0/1 { description up; ether-options { 802.3ad ae0; } }
    ge-0/0/2 { unit 0 { family ethernet-switching { vlan { members ten; } } } }
    lo0 { unit 0 { family inet { filter { input RE; } } } }
}
routing-options { static { route 0.0.0.0/0 next-hop 10.0.0.0; } }
firewall { filter RE { term a { then accept; } term b { then discard; } } filter SPARE { term c { then reject; } } }
vlans { ten { vlan-id 10; } }
`
	for _, tt := range []struct {
		old, new string
		risky    bool
	}{
		{"host-name a", "host-name b", false}, {"class operator", "class read-only", false}, {"description up", "description down", false},
		{"members ten", "members twenty", false}, {"then reject", "then accept", false}, {"vlan-id 10", "vlan-id 11", false},
		{`"x"`, `"X"`, true}, {"class super-user", "class operator", true}, {"host-name a;", "host-name a; authentication-order tacplus;", true},
		{"ssh;", "ssh { connection-limit 1; }", true}, {"description up;", "disable;", true}, {"route 0.0.0.0/0", "inactive: route 0.0.0.0/0", true},
		{"then accept", "then discard", true}, {"input RE", "input SPARE", true}, {"10.0.0.1/31", "10.0.0.3/31", true},
		{"term a { then accept; } term b { then discard; }", "term b { then discard; } term a { then accept; }", true},
	} {
		configs := drivers.Configs{Running: running, Proposed: strings.Replace(running, tt.old, tt.new, 1)}
		if risk := junos.Driver().Syntax.Risk(configs, inBand("netconf"), nil); (len(risk.Touches) > 0) != tt.risky {
			t.Errorf("%q for %q: %v", tt.new, tt.old, risk.Touches)
		}
	}
	for diff, want := range map[string]bool{
		"[edit]\n+  vlans {\n+      ten {\n+          vlan-id 10;\n+      }\n+  }": true, "[edit system]\n-  host-name a;\n+  host-name b;": true,
		"[edit vlans]\n-   ten {\n-       vlan-id 10;\n-   }": false, "[edit interfaces ae0]\n+   disable;": false, "[edit]\n!    inactive: system { ... }": false,
	} {
		if junos.Driver().Syntax.Harmless(diff) != want {
			t.Errorf("%q is harmless: %t", diff, !want)
		}
	}
}

func TestRiskOfOpenConfigEdits(t *testing.T) {
	const (
		port = "/interfaces/interface[name="
		vrf  = "/network-instances/network-instance[name="
	)
	for edit, mayCut := range map[string]bool{
		`update ` + port + `Vlan10]/config {"enabled":false}`: true, `update ` + port + `Vlan10]/config/enabled false`: true,
		`update ` + port + `Vlan10]/config {"name":"Vlan10","description":"x","enabled":true}`: false, `delete ` + port + `Vlan10]/config/description`: false,
		`replace ` + port + `Ethernet1]/config {"description":"x"}`: true, `update ` + port + `Ethernet5]/config {"enabled":false}`: false,
		`delete ` + port + `*]`: true, `delete /interfaces`: true, `delete /`: true, `replace /system {"config":{"hostname":"x"}}`: true,
		`update /interfaces {"openconfig-interfaces:interface":[{"name":"Ethernet2","config":{"enabled":false}}]}`: true,
		`update /interfaces {"interface":[{"name":"Ethernet2","config":{"description":"x"}}]}`:                     false,
		`update openconfig:/system {"config":{"hostname":"x"}}`:                                                    false, `update /system/ssh-server/config {"enable":false}`: true,
		`delete /system/aaa/authentication/users/user[username=admin]`: true, `delete /system/aaa/authentication/users/user[username=bob]`: false,
		`delete /acl/acl-sets/acl-set[name=API][type=ACL_IPV4]`: true, `delete /acl/acl-sets/acl-set[name=SNMP][type=ACL_IPV4]`: false,
		`delete ` + vrf + `default]/vlans/vlan[vlan-id=10]`: true, `delete ` + vrf + `default]/vlans/vlan[vlan-id=30]`: false,
		`delete ` + vrf + `default]/protocols`: true, `delete ` + vrf + `red]/protocols`: false, `update eos_native:/Sysdb/x 1`: true,
	} {
		fields := append(strings.Fields(edit), "null")
		v, err := value.ParseJSON(fields[2])
		if err != nil {
			t.Fatal(err)
		}
		edits := []drivers.SetOp{{Operation: drivers.Operation(fields[0]), Path: fields[1], Value: v}}
		if risk := eos.Driver().Syntax.(drivers.EditJudge).EditRisk(inBandEOS, edits, inBand("gnmi")); (len(risk.MayCut) > 0) != mayCut {
			t.Errorf("%s: %+v", edit, risk)
		}
	}
}

// FuzzRisk requires that no config panics, and that one which stays as it is has no risk.
func FuzzRisk(f *testing.F) {
	f.Add(inBandEOS, "interface \nvlan 1\n no\nusername admin\nrouter \n vrf\nno vrf x\nip address 1.1.1.1 2.2.2.2")
	f.Add("system { login { user; } }\ninterfaces { filter; term; }\nfirewall filter;", "[edit\n+}\n!")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, syntax := range []drivers.Syntax{eos.Driver().Syntax, ios.Driver().Syntax, nxos.Driver().Syntax, junos.Driver().Syntax} {
			syntax.Harmless(b)
			syntax.Risk(drivers.Configs{Running: a, Proposed: b}, inBand("ssh"), nil)
			syntax.Risk(drivers.Configs{Running: b, Proposed: a}, inBand("ssh"), nil)
			if risk := syntax.Risk(drivers.Configs{Running: a, Proposed: a}, inBand("ssh"), nil); len(risk.Touches) > 0 {
				t.Errorf("%T: %v", syntax, risk.Touches)
			}
		}
	})
}
