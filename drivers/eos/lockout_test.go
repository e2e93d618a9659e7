package eos_test

import (
	"cmp"
	"net/netip"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
)

const guarded = `! Command: show running-config
username admin privilege 15 secret sha512 $6$a$b
username admin ssh-key ssh-ed25519 AAAA
username admin2 secret sha512 $6$c$d
tacacs-server host 10.0.0.9
aaa authentication login default group tacacs+ local
!
banner login
interface Management1
   ip address 10.0.0.5/24
EOF
!
management api http-commands
   no shutdown
   !
   vrf MGMT
      no shutdown
   !
   vrf INBAND
      no shutdown
!
interface Ethernet1
   vrf TENANT
   ip address 10.0.0.5/31
!
interface Loopback0
   vrf INBAND
   ip address 10.1.1.1/32
   ipv6 address 2001:db8::1/128
!
interface Management1
   vrf MGMT
   ip address 10.0.0.5/24
!
ip route 0.0.0.0/0 10.2.0.1
ip route vrf MGMT 0.0.0.0/0 10.0.0.1
ip route vrf INBAND 10.9.0.0/16 10.3.0.1
!
router bgp 1
   vrf INBAND
      rd 1:1
end
`

func TestLockout(t *testing.T) {
	const (
		api        = "management api http-commands\n   no shutdown\n"
		management = "interface Management1\n   vrf MGMT\n   ip address 10.0.0.5/24\n"
		admin      = "username admin privilege 15 secret sha512 $6$a$b\n"
		inBand     = "ip route vrf INBAND 10.9.0.0/16 10.3.0.1\n"
	)
	for _, tt := range []struct{ name, old, new, ip, user, want string }{
		{name: "another port changes", old: "   ip address 10.0.0.5/31\n", new: "   shutdown\n"},
		{name: "another user goes", old: "username admin2 secret sha512 $6$c$d\n"},
		{name: "our hash changes", old: "$6$a$b", new: "$6$e$f"},
		{name: "the mask changes", old: management, new: strings.Replace(management, "/24", "/23", 1)},
		{name: "the gateway changes", old: "0.0.0.0/0 10.0.0.1", new: "0.0.0.0/0 10.0.0.2"},
		{name: "another VRF's route goes", old: "ip route 0.0.0.0/0 10.2.0.1\n"},
		{name: "HTTP is turned on", old: api, new: api + "   protocol http port 8080\n"},
		{name: "the port is spelt out", old: api, new: api + "   protocol https port 443\n"},
		{name: "a local user loses TACACS", old: "tacacs-server host 10.0.0.9\n"},
		{name: "an unused address goes", old: management, ip: "10.1.1.1"},
		{name: "a VRF with BGP loses its static route", old: inBand, ip: "10.1.1.1"},

		{name: "eAPI is shut", old: api, new: "management api http-commands\n", want: "eAPI"},
		{name: "HTTPS is off", old: api, new: api + "   no protocol https\n", want: "eAPI over HTTPS on port 443"},
		{name: "the port moves", old: "end\n", new: "management http-server\n   protocol https port 8443\n", want: "eAPI over HTTPS on port 443"},
		{name: "eAPI leaves our VRF", old: "   vrf MGMT\n      no shutdown\n", want: "eAPI in the VRF MGMT"},
		{name: "the port leaves its VRF", old: management, new: strings.Replace(management, "   vrf MGMT\n", "", 1), want: "eAPI in the VRF default"},
		{name: "the address goes", old: management, want: "the management address 10.0.0.5 on Management1"},
		{name: "the port is shut", old: management, new: management + "   shutdown\n", want: "the management address 10.0.0.5 on Management1"},
		{name: "the address goes, behind NAT", old: management, ip: "192.0.2.1", want: "the management address 10.0.0.5 on Management1"},
		{name: "the in-band address changes", old: "10.1.1.1/32", new: "10.1.1.11/32", ip: "10.1.1.1", want: "the management address 10.1.1.1 on Loopback0"},
		{name: "the IPv6 address goes", old: "   ipv6 address 2001:db8::1/128\n", ip: "2001:db8::1", want: "the management address 2001:db8::1 on Loopback0"},
		{name: "the route goes", old: "ip route vrf MGMT 0.0.0.0/0 10.0.0.1\n", want: "every route of the management VRF MGMT"},
		{name: "all in-band routing goes", old: inBand + "!\nrouter bgp 1\n   vrf INBAND\n      rd 1:1\n", ip: "10.1.1.1", want: "every route of the management VRF INBAND"},
		{name: "only our SSH key stays", old: admin, want: "the user admin"},
		{name: "our password is disabled", old: admin, new: "username admin secret *\n", want: "the user admin"},
		{name: "a remote user loses TACACS", old: "group tacacs+ local", new: "local", user: "ops", want: "the AAA servers that know the user ops"},
	} {
		if !strings.Contains(guarded, tt.old) {
			t.Fatalf("%s: the config lacks %q", tt.name, tt.old)
		}
		configs := drivers.Configs{Running: guarded, Proposed: strings.Replace(guarded, tt.old, tt.new, 1)}
		access := drivers.Access{IP: netip.MustParseAddr(cmp.Or(tt.ip, "10.0.0.5")), Transport: "https", Username: cmp.Or(tt.user, "admin")}
		if got := eos.Driver().Syntax.Lockout(configs, access); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestOnlyAdds(t *testing.T) {
	for diff, want := range map[string]bool{
		"": true,
		"@@ -84,6 +84,7 @@\n !\n interface Ethernet22\n    shutdown\n+   description no-shutdown\n !": true,
		"interface Ethernet1\n+   description a\n+vlan 10":                                            true,

		"@@ -1,2 +1,1 @@\n-username admin nopassword\n !":         false,
		"@@ -1,2 +1,3 @@\n interface Management1\n+   shutdown":   false,
		"interface Management1\n-   ip address 10.0.0.5/24":       false,
		"interface Management1\n   -ip address 10.0.0.5/24":       false,
		"interface Management1\n   +shutdown":                     false,
		"interface Management1\n+   vrf MGMT":                     false,
		"management api http-commands\n+   no protocol https":     false,
		"management api http-commands\n+   protocol https port 1": false,
		"+aaa authentication login command-api local":             false,
	} {
		if got := eos.Driver().Syntax.OnlyAdds(diff); got != want {
			t.Errorf("OnlyAdds(%q) = %v", diff, got)
		}
	}
}
