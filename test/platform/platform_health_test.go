package platform

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// verifies returns the call that makes a change under --verify. Where a merge has no timer, it is a replace.
func (b *bench) verifies(text string) []string {
	b.T.Helper()
	b.manage(text)
	if !b.timesMerges {
		twin := b.platform
		twin.config = b.running()
		_, whole := rehearse(b.T, twin, text)
		b.manage(whole)
		b.Write("salt/change.sls", "whole: {netconfig.managed: [template_name: 'salt://text0.cfg', replace: True]}\n")
	}
	return []string{"rollout.apply", "change", "verify=True", "settle=0s"}
}

// undoes requires a change to fail a check, and to leave nothing behind.
func (b *bench) undoes(text, failure string) {
	b.T.Helper()
	before := b.running()
	b.refuse(failure+"; the change was undone", b.verifies(text)...)
	b.checkHolds(before)
}

// keeps requires a change to pass with a finding, and to outlast its timer.
func (b *bench) keeps(text, check, finding string) {
	b.T.Helper()
	before := b.running()
	if r := b.succeed(b.verifies(text)...); !strings.Contains(r.Said, fmt.Sprintf("%q: %q", check, finding)) {
		b.T.Errorf("the check %s should say %q: %s", check, finding, r.Said)
	}
	b.ahead.Add(int64(time.Hour))
	if b.checkHolds(b.running()); b.running() == before {
		b.T.Errorf("%q was undone", text)
	}
}

// peering has three sessions: 10.0.0.1 and 2001:db8::1 on one port, and 10.0.0.1 again in the VRF red.
type peering struct{ base, wrongAS, shutInVRF, shutPort string }

func peeringOf(driver string) (p peering, ok bool) {
	p, ok = map[string]peering{
		"ios": {
			base: `vrf definition red
interface GigabitEthernet1/0/1
 no switchport
 ip address 10.0.0.0 255.255.255.254
 ipv6 address 2001:DB8::/127
interface GigabitEthernet1/0/2
 no switchport
 vrf forwarding red
 ip address 10.0.0.0 255.255.255.254
router bgp 65000
 neighbor 10.0.0.1 remote-as 65001
 neighbor 2001:DB8::1 remote-as 65001
 address-family ipv4 vrf red
  neighbor 10.0.0.1 remote-as 65002
`,
			wrongAS:   "router bgp 65000\n neighbor 2001:DB8::1 remote-as 65009\n address-family ipv4 vrf red\n  neighbor 10.0.0.1 remote-as 65009\n",
			shutInVRF: "router bgp 65000\n address-family ipv4 vrf red\n  neighbor 10.0.0.1 shutdown\n",
			shutPort:  "interface GigabitEthernet1/0/1\n shutdown\n",
		},
		"nxos": {
			base: `feature bgp
vrf context red
interface Ethernet1/1
  no switchport
  ip address 10.0.0.0/31
  ipv6 address 2001:db8::/127
interface Ethernet1/2
  no switchport
  vrf member red
  ip address 10.0.0.0/31
router bgp 65000
  neighbor 10.0.0.1
    remote-as 65001
  neighbor 2001:db8::1
    remote-as 65001
  vrf red
    neighbor 10.0.0.1
      remote-as 65002
`,
			wrongAS:   "router bgp 65000\n  neighbor 2001:db8::1\n    remote-as 65009\n  vrf red\n    neighbor 10.0.0.1\n      remote-as 65009\n",
			shutInVRF: "router bgp 65000\n  vrf red\n    neighbor 10.0.0.1\n      shutdown\n",
			shutPort:  "interface Ethernet1/1\n  shutdown\n",
		},
		"junos": {
			base: `set interfaces ge-0/0/1 unit 0 family inet address 10.0.0.0/31
set interfaces ge-0/0/1 unit 0 family inet6 address 2001:db8::/127
set interfaces ge-0/0/2 unit 0 family inet address 10.0.0.0/31
set routing-options autonomous-system 65000
set protocols bgp group spines neighbor 10.0.0.1 peer-as 65001
set protocols bgp group spines neighbor 2001:db8::1 peer-as 65001
set routing-instances red interface ge-0/0/2.0
set routing-instances red protocols bgp group edge neighbor 10.0.0.1 peer-as 65002
`,
			wrongAS: "set protocols bgp group spines neighbor 2001:db8::1 peer-as 65009\n" +
				"set routing-instances red protocols bgp group edge neighbor 10.0.0.1 peer-as 65009\n",
			shutInVRF: "deactivate routing-instances red protocols bgp group edge\n",
			shutPort:  "set interfaces ge-0/0/1 disable\n",
		},
	}[strings.TrimSuffix(driver, "_ssh")]
	return p, ok
}

func TestPlatformUndoesWhatBreaksBGP(t *testing.T) {
	t.Parallel()
	for _, p := range platforms(t) {
		texts, ok := peeringOf(p.driver)
		if !ok {
			continue // EOS has the stories of TestRollout
		}
		t.Run(p.driver, func(t *testing.T) {
			b := newBench(t, p)
			b.keeps(texts.base, "bgp", "none was up")
			b.undoes(texts.wrongAS, "the check 'bgp' failed: 10.0.0.1 in VRF red was up, and is down; 2001:db8::1 was up, and is down")
			b.keeps(texts.shutInVRF, "bgp", "2 BGP sessions are still up; 1 exempt, as shut or removed on purpose")
			b.keeps(texts.shutPort, "bgp", "2 exempt, as shut or removed on purpose")
		})
	}
}

func TestPlatformUndoesWhatBreaksVPC(t *testing.T) {
	t.Parallel()
	const pair = `feature vpc
vpc domain 1
  peer-keepalive destination 192.0.2.11
interface port-channel1
  vpc peer-link
interface port-channel5
  vpc 5
`
	all := platforms(t)
	b := newBench(t, all[slices.IndexFunc(all, func(p platform) bool { return p.driver == "nxos" })]) // SSH reads the same text
	b.keeps(pair, "mlag", "none was up")
	b.undoes("vpc domain 1\n  peer-keepalive destination 192.0.2.12\n",
		`the check 'mlag' failed: the MLAG peering was up, and is partly up \(the peer is not connected\)`)
	b.undoes("interface port-channel1\n  shutdown\n",
		`the check 'mlag' failed: MLAG 5 on Port-channel5 was up, and is down; the MLAG peering was up, and is down \(the peer link is not up\)`)
	b.keeps("interface port-channel5\n  shutdown\n", "mlag", "1 MLAG link is still up; 1 exempt, as shut or removed on purpose")
}
