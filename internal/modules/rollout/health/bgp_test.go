package health_test

import (
	"cmp"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/modules/rollout/health"
)

const vtep = `vrf instance red
route-map NONE deny 10
ip access-list EDGE
   deny tcp any any eq bgp
   permit ip any any
interface Ethernet1
   no switchport
   ip address 10.0.0.0/31
interface Ethernet2
   no switchport
   vrf red
   ip address 10.2.0.0/31
interface Vxlan1
   vxlan vrf red vni 5001
router bgp 65000
   neighbor SPINE peer group
   neighbor OTHER peer group
   neighbor 10.0.0.1 peer group SPINE
   neighbor 10.0.0.1 remote-as 65001
   address-family evpn
      neighbor SPINE activate
   vrf red
      neighbor 10.2.0.1 remote-as 65002
`

const (
	bgpMode = "router bgp 65000\n"
	cutOff  = "interface Ethernet1\nip access-group EDGE in"
	bothUp  = "2 BGP sessions are still up"
	oneGoes = "1 BGP session is still up; 1 exempt, as shut or removed on purpose"
)

func TestFamiliesPrefixesAndTenants(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		setup, text, want string
		failed            bool
	}{
		{"", bgpMode + "neighbor 10.0.0.1 peer group OTHER", "10.0.0.1 has lost the address family EVPN", true},
		{"", bgpMode + "no bgp default ipv4-unicast", "10.0.0.1 has lost the address family IPv4 unicast; 10.2.0.1 in VRF red was up, and is down", true},
		{
			"", bgpMode + "neighbor SPINE route-map NONE in",
			"10.0.0.1 has lost all its EVPN prefixes (it had 1); 10.0.0.1 has lost all its IPv4 unicast prefixes (it had 1)", true,
		},
		{
			"", "no interface Vxlan1\n" + bgpMode + "neighbor SPINE route-map NONE in",
			"10.0.0.1 has lost all its IPv4 unicast prefixes (it had 1)", true,
		},
		{bgpMode + "neighbor SPINE route-map NONE in", "vlan 10", bothUp, false},
		{"", bgpMode + "address-family evpn\nno neighbor SPINE activate", bothUp, false},
		{"", bgpMode + "no neighbor 10.0.0.1", oneGoes, false},
		{"", bgpMode + "no address-family evpn", bothUp, false},
		{"", bgpMode + "address-family ipv4\nno neighbor 10.0.0.1 activate", bothUp, false},
		{"", bgpMode + "vrf red\naddress-family ipv4\nno neighbor 10.2.0.1 activate", oneGoes, false},
		{"", "interface Vxlan1\nno vxlan vrf red vni 5001", bothUp, false},
		{"", "interface Vxlan1\nno vxlan vrf red vni 5001\n" + bgpMode + "no vrf red\nexit\nno vrf instance red", oneGoes, false},
		{"service routing protocols model ribd", "vlan 10", bothUp + "; EVPN prefixes were not checked, since the device does not count them", false},
	} {
		t.Run(tt.text, func(t *testing.T) {
			t.Parallel()
			findings := verify(t, "http", vtep+"exit\nexit\n"+tt.setup, tt.text)
			if want := (health.Finding{Check: "bgp", Text: tt.want, Failed: tt.failed}); !reflect.DeepEqual(findings["bgp"], want) {
				t.Errorf("got %+v, want %+v", findings["bgp"], want)
			}
			if findings["links"].Failed {
				t.Errorf("got %+v", findings["links"])
			}
		})
	}
}

func TestTheLabsTenantHasAnSVIThatNoConfigShows(t *testing.T) {
	t.Parallel()
	sw := boot(t, vtep)
	shown, err := sw.Exec("show interfaces")
	if err != nil || !strings.Contains(shown, "Vlan4094 is up") || strings.Contains(sw.Running(), "Vlan4094") {
		t.Errorf("got %v, with:\n%s", err, shown)
	}
}

func TestOnlyTheLastTenantTakesVXLANDown(t *testing.T) {
	t.Parallel()
	const none = "interface Vxlan1\n"
	const one = none + "   vxlan vrf red vni 5001\n"
	for proposed, want := range map[string]bool{none: true, one: false} {
		change := drivers.Configs{Running: one + "   vxlan vlan 10 vni 10\n", Proposed: proposed}
		if got := eos.Driver().Syntax.(drivers.IntentReader).Intent(change).DropsLink("Vxlan1"); got != want {
			t.Errorf("%q: got %v", proposed, got)
		}
	}
}

func TestPeersMustBeHeardAfterTheChange(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for name, tt := range map[string]struct {
		text, want          string
		settle, timer, wait time.Duration
	}{
		"a keepalive ends the wait":  {text: "vlan 10", want: bothUp, settle: 30 * s, wait: 10 * s},
		"no wait for what was heard": {text: "vlan 10", want: bothUp, settle: 45 * s},
		"no wait for what goes":      {text: "no router bgp 65000", want: "2 exempt, as shut or removed on purpose", settle: 30 * s},
		"a peer that is cut off": {
			text: cutOff, want: "10.0.0.1 has been silent for 1m6s, though a keepalive is due every 1m0s", settle: 30 * s, wait: 16 * s,
		},
		"no wait for what is overdue": {
			text: cutOff, want: "10.0.0.1 has been silent for 1m35s, though a keepalive is due every 1m0s", settle: 75 * s,
		},
		"the timer bounds the wait": {
			text: "vlan 10", settle: 30 * s, timer: 33 * s, wait: 3 * s,
			want: "10.0.0.1, 10.2.0.1 in VRF red: not heard since the change took effect, " +
				"and the commit timer leaves no time to wait for a keepalive; give a longer --revert-after",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			commit := time.Date(2026, 1, 1, 0, 0, 20, 0, time.UTC) // keepalives come on the minute
			var elapsed atomic.Int64
			now := func() time.Time { return commit.Add(time.Duration(elapsed.Load())) }
			sw, err := simulated.New(simulated.Options{Name: "sw1", Now: now, OnlyKeepalives: true})
			must(t, err)
			configure(t, sw, vtep)
			twin := boot(t, vtep)
			configure(t, twin, tt.text)
			conn, _ := connect(t, sw, "http")
			device := begin(t, conn)
			baseline, err := health.Take(t.Context(), device, eos.Driver().Syntax, health.Change{Configs: drivers.Configs{Running: sw.Running(), Proposed: twin.Running()}})
			must(t, err)
			baseline.Clock = health.Clock{Now: now, After: func(d time.Duration) <-chan time.Time {
				elapsed.Add(int64(d))
				return time.After(0)
			}}
			configure(t, sw, tt.text)
			elapsed.Add(int64(tt.settle))
			baseline.Check(t.Context(), device)
			got := baseline.Listen(t.Context(), device, commit, commit.Add(cmp.Or(tt.timer, time.Hour)))
			waited := now().Sub(commit) - tt.settle
			if got.Text != tt.want || got.Failed != strings.HasPrefix(tt.want, "10.") || waited != tt.wait {
				t.Errorf("got %+v after %s", got, waited)
			}
		})
	}
}
