package cisco

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/internal/testkit"
)

const (
	catalyst = `Building configuration...
version 16.9
hostname sw1
username admin privilege 15 secret 5 $1$a$b
ip domain name example.com
interface GigabitEthernet1
 vrf forwarding Mgmt
 ip address 192.0.2.1 255.255.255.0
interface GigabitEthernet2
 switchport trunk allowed vlan 10,11
 switchport trunk allowed vlan add 20-22
 shutdown
ip route vrf Mgmt 0.0.0.0 0.0.0.0 192.0.2.9
ip access-list extended A
 remark web
 permit tcp any any eq www
 deny   ip any any
ip prefix-list P seq 5 permit 10.0.0.0/8
snmp-server community public RO
banner motd ^C
hostname fake
^C
line vty 0 4
 login local
 transport input ssh
end
`
	nexus = `!Command: show running-config
version 9.3(1)
feature nxapi
username admin password 5 $5$a$b  role network-admin
ntp server 192.0.2.7 use-vrf default
ip access-list A
  10 permit ip 192.0.2.7/32 any
vlan 1,10-11
vlan 10
  name ten
vrf context management
  ip route 0.0.0.0/0 192.0.2.9
interface Vlan1
  no shutdown
interface Vlan10
interface Ethernet1/1
interface Ethernet1/2
  shutdown
interface mgmt0
  vrf member management
  ip address 192.0.2.1/24
`
)

func estimateOf(t *testing.T, s Syntax, running, text string, replace bool) drivers.Estimate {
	t.Helper()
	e, err := s.Estimate(running, drivers.Candidate{Texts: [][]drivers.Command{split(t, s, text)}, Replace: replace})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEstimateOfAMerge(t *testing.T) {
	check := func(s Syntax, running string, diffs map[string]string) {
		for text, want := range diffs {
			first := estimateOf(t, s, running, text, false)
			if first.Diff != want || first.Settled && want != "" {
				t.Errorf("%q: settled is %t, and the diff\n%s\nwant\n%s", text, first.Settled, first.Diff, want)
			}
			if again := estimateOf(t, s, first.Proposed, text, false); again.Diff != "" {
				t.Errorf("%q: a second run gives\n%s", text, again.Diff)
			}
		}
	}
	check(IOS(), catalyst, map[string]string{
		"hostname sw2":                                   "-hostname sw1\n+hostname sw2",
		"int gi2\nno shut\ndesc a":                       "interface GigabitEthernet2\n- shutdown\n+ description a",
		"int range gi1 - 2\n no cdp enable":              "interface GigabitEthernet1\n+ no cdp enable\ninterface GigabitEthernet2\n+ no cdp enable",
		"default interface Gi2":                          "interface GigabitEthernet2\n- switchport trunk allowed vlan 10,11,20-22\n- shutdown",
		"banner motd #hi#":                               "-banner motd ^C\n-hostname fake\n-^C\n+banner motd ^C\n+hi\n+^C",
		"ip prefix-list P deny 0.0.0.0/0":                "+ip prefix-list P seq 10 deny 0.0.0.0/0",
		"no snmp-server community public":                "-snmp-server community public RO",
		"int gi1\n no shutdown\n mtu 1500":               "",
		"int gi2\n sw tr al vl add 21":                   "",
		"ip domain-name example.com":                     "",
		"snmp-server community public ro":                "",
		"banner motd @\nhostname fake\n@":                "",
		"ip access-list ext A\npermit tcp any any eq 80": "",
		"no ip access-list extended A\nip access-list extended A\n deny   ip any any\n permit tcp any any eq www": "ip access-list extended A\n" +
			"- remark web\n- permit tcp any any eq www\n- deny   ip any any\n+ deny   ip any any\n+ permit tcp any any eq www",
		"no ip access-list extended A\nip access-list extended A\n remark web\n permit tcp any any eq 80\n deny ip any any": "",
	})
	check(NXOS(), nexus, map[string]string{
		"vlan 10-12":                                     "+vlan 12",
		"no vlan 10":                                     "-vlan 10\n-  name ten",
		"int eth1/1-2\n  no shutdown":                    "interface Ethernet1/2\n-  shutdown",
		"interface vlan 10\n  no shutdown":               "interface Vlan10\n+  no shutdown",
		"ip access-list A\n  deny ip any any":            "ip access-list A\n+  20 deny ip any any",
		"ip access-list A\n  no 10":                      "ip access-list A\n-  10 permit ip 192.0.2.7/32 any",
		"ip access-list A\npermit ip host 192.0.2.7 any": "",
		"int mgmt0\nip add 192.0.2.1 255.255.255.0":      "",
		"ntp server 192.0.2.7":                           "",
	})
}

func TestARemarkIsNotDoubled(t *testing.T) {
	got := estimateOf(t, IOS(), catalyst, "ip access-list extended A\n remark web\n remark new\n", false).Commands
	want := []drivers.Command{{Text: "ip access-list extended A", Line: 1}, {Text: "remark new", Line: 3, Depth: 1}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachCopyOfARemarkCounts(t *testing.T) {
	acl := func(n int) string { return "ip access-list extended A\n" + strings.Repeat(" remark ----\n", n) }
	if got, want := IOS().Diff(acl(5000), acl(5001)), "ip access-list extended A\n+ remark ----"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAConfigIsSettledOnItself(t *testing.T) {
	for s, config := range map[Syntax]string{IOS(): catalyst, NXOS(): nexus} {
		if e := estimateOf(t, s, config, config, true); e.Diff != "" {
			t.Errorf("a replace gives\n%s", e.Diff)
		}
	}
	if e := estimateOf(t, NXOS(), nexus, nexus, true); !e.Settled {
		t.Error("a replace is not settled")
	}
}

func TestLockout(t *testing.T) {
	check := func(s Syntax, running, transport string, losses map[string]string) {
		access := drivers.Access{IP: netip.MustParseAddr("192.0.2.1"), Transport: transport, Username: "admin"}
		for text, want := range losses {
			configs := drivers.Configs{Running: running, Proposed: estimateOf(t, s, running, text, false).Proposed}
			if got := s.Lockout(configs, access); got != want {
				t.Errorf("%q loses %q, want %q", text, got, want)
			}
		}
	}
	address := "the management address 192.0.2.1 on "
	check(IOS(), catalyst, "ssh", map[string]string{
		"no username admin": "the user admin", "username admin secret b": "", "int gi2\nshut": "",
		"int gi1\nshut": address + "GigabitEthernet1", "int gi1\n vrf forwarding b": address + "GigabitEthernet1",
		"line vty 0 4\ntransport input telnet": "SSH", "line vty 0 15\n transport input none": "SSH", "line vty 0 4\n no login": "SSH",
		"line vty 5 15\n transport input none":           "",
		"no ip route vrf Mgmt 0.0.0.0 0.0.0.0 192.0.2.9": "every route of the management VRF Mgmt",
	})
	check(NXOS(), nexus, "ssh", map[string]string{"no feature ssh": "SSH", "no feature nxapi": ""})
	check(NXOS(), nexus, "https", map[string]string{
		"no feature nxapi": "NX-API over https", "nxapi https port 8443": "NX-API over https", "no nxapi https": "NX-API over https",
		"nxapi https port 443": "", "nxapi http port 80": "",
		"int mgmt0\n no ip address": address + "mgmt0", "no vrf context management": address + "mgmt0", "no username admin": "the user admin",
	})
}

func TestDigest(t *testing.T) {
	if Digest(catalyst) != Digest("Current configuration : 9 bytes\n! Last change\nntp clock-period 1\n"+catalyst) {
		t.Error("volatile lines count")
	}
	if Digest(catalyst) == Digest(strings.Replace(catalyst, "fake\n", "fake\n!\n", 1)) {
		t.Error("a line of a banner does not count")
	}
}

func TestRecordedConfigs(t *testing.T) {
	read := func(name string) string {
		return testkit.Recording(t, "diffs/"+name+".conf")
	}
	for _, c := range []struct {
		syntax               Syntax
		folder, merge, other string
	}{
		{IOS(), "ios/", "+logging buffered 9000", "interface GigabitEthernet2\n- no ip address\n+ ip address 172.20.0.1 255.255.255.0\n" +
			"+router bgp 65000\n+ bgp log-neighbor-changes\n+ neighbor 1.1.1.1 remote-as 12345"},
		{NXOS(), "nxos/", "-feature hsrp\n-hostname nxos-spine2\n+hostname nxos-spine22\n+vlan 111\n+  name NAPALM", ""},
	} {
		initial, good := read(c.folder+"initial"), read(c.folder+"new_good")
		if got := estimateOf(t, c.syntax, initial, read(c.folder+"merge_good"), false).Diff; got != c.merge {
			t.Errorf("%s: the merge gives\n%s", c.folder, got)
		}
		if got := estimateOf(t, c.syntax, initial, good, true).Diff; c.other != "" && got != c.other {
			t.Errorf("%s: the replace gives\n%s", c.folder, got)
		}
		for _, replace := range []bool{false, true} {
			if e := estimateOf(t, c.syntax, initial, initial, replace); e.Diff != "" || !e.Settled {
				t.Errorf("%s: on itself, with replace %t, settled is %t and the diff\n%s", c.folder, replace, e.Settled, e.Diff)
			}
		}
	}
}
