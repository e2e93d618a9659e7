package rollout

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/test/internal/rig"
)

// leaf has a routed port with two sessions, an SVI, a port-channel and MLAG. Ethernet6 and the peer 10.9.9.9 are down.
const leaf = `vlan 10,20,30,4094
ip routing
interface Ethernet1
no switchport
ip address 10.0.0.0/29
interface Ethernet2
description old
interface Ethernet3
switchport mode trunk
channel-group 3 mode active
interface Port-Channel3
switchport mode trunk
interface Ethernet4
switchport access vlan 20
interface Ethernet6
switchport access vlan 30
shutdown
interface Vlan10
ip address 10.1.0.1/24
interface Vlan4094
ip address 10.2.0.0/31
mlag configuration
domain-id pair
local-interface Vlan4094
peer-address 10.2.0.1
peer-link Port-Channel3
router bgp 65000
neighbor SPINE peer group
neighbor SPINE remote-as 65001
neighbor 10.0.0.1 peer group SPINE
neighbor 10.0.0.2 remote-as 65002
neighbor 10.9.9.9 remote-as 65009
address-family evpn
neighbor SPINE activate`

// takenDown returns that section of a plan's page.
func takenDown(page string) string {
	_, rest, _ := strings.Cut(page, "takes down what is up now: sw1\n    ")
	section, _, _ := strings.Cut(rest, "\n\n")
	return section
}

func TestARemovalNamesWhatIsUp(t *testing.T) {
	const sessions = "BGP session 10.0.0.1\n    BGP session 10.0.0.2"
	s := newOwner(t, 1, leaf)
	for pattern, want := range map[string]string{
		"router bgp * > neighbor 10.0.0.2":                "BGP session 10.0.0.2",
		"router bgp * > neighbor 10.9.9.9":                "",
		"router bgp * > neighbor SPINE remote-as":         "BGP session 10.0.0.1",
		"router bgp * > address-family evpn > neighbor *": "EVPN on BGP session 10.0.0.1",
		"router bgp *":                            sessions,
		"interface Ethernet1 > ip address":        "interface Ethernet1\n    " + sessions,
		"interface Ethernet2":                     "",
		"interface Ethernet3 > channel-group":     "interface Ethernet3\n    interface Port-Channel3\n    the MLAG peering",
		"interface Ethernet4":                     "interface Ethernet4",
		"interface Ethernet6 > switchport access": "",
		"interface Vlan10":                        "interface Vlan10",
		"vlan 10":                                 "interface Vlan10",
		"vlan 20":                                 "interface Ethernet4",
		"vlan 30":                                 "",
		"mlag configuration > peer-address":       "the MLAG peering",
	} {
		s.states(owning("stale", "ntp server 192.0.2.1", "owns: ['"+pattern+"']"))
		if got := takenDown(s.Expect(3, "loses this stale config", "plan", "-t", "*").Stdout); got != want {
			t.Errorf("%s takes down %q, want %q", pattern, got, want)
		}
	}
}

const (
	ownsPeers = "owns: ['router bgp * > neighbor 10*']"
	peers     = "router bgp 65000\n   neighbor 10.0.0.1 peer group SPINE\n"
	upPeer    = "neighbor 10.0.0.2 remote-as 65002"
	downPeer  = "neighbor 10.9.9.9 remote-as 65009"
)

func TestOnlyASavedPlanRemovesASessionThatIsUp(t *testing.T) {
	s := newOwner(t, 1, leaf)
	s.states(owning("peers", peers+"   "+upPeer, ownsPeers))
	s.Expect(0, "", "apply", "-t", "*")
	s.wantLine(downPeer, false)

	s.states(owning("first", "vlan 40"), owning("peers", peers, ownsPeers))
	s.refuses("since it takes down what is up: BGP session 10.0.0.2;", "apply", "-t", "*")
	s.refuses("since it takes down what is up: BGP session 10.0.0.2;", verified("-t", "*")...)
	file := s.savePlan("")
	s.Expect(0, "1 BGP session is still up; 1 exempt", "apply", "--plan", file, "--verify", "--settle", "0s")
	s.wantLine(upPeer, false)
}

// rewriting returns a leaf in whose replies one text takes the place of another, while isOn is set.
func rewriting(t *testing.T, from, to string) (_ owner, isOn *atomic.Bool) {
	s, isOn := ownerOf(t, 1), new(atomic.Bool)
	s.Switches[0], s.Servers[0] = rig.Serve(t, eos.Options{Name: "sw1"}, func(sw http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			sw.ServeHTTP(reply, r)
			body := reply.Body.String()
			if isOn.Load() {
				body = strings.ReplaceAll(body, from, to)
			}
			w.WriteHeader(reply.Code)
			_, _ = io.WriteString(w, body)
		})
	})
	s.SetLogin(0, "")
	s.typeIn(0, leaf)
	return s, isOn
}

func TestASessionThatCannotBeReadIsNotDown(t *testing.T) {
	s, garbled := rewriting(t, `"peerList"`, `"neighbours"`)
	garbled.Store(true)
	s.states(owning("peers", peers+"   "+upPeer, ownsPeers))
	s.refuses("cannot tell whether what goes is up: read the BGP sessions", "apply", "-t", "*")
	s.refuses("cannot tell whether what goes is up", "plan", "-t", "*")

	s.states(owning("vlans", "vlan 10,20,4094", "owns: ['vlan *']")) // it has no bearing on BGP
	s.typeIn(0, "default interface Ethernet6")
	s.Expect(0, "", "apply", "-t", "*")
	s.wantLine("vlan 10,20,4094", true)
}

// The far end decides whether a session is up, so the config is the same in both cases.
func TestAPlanHoldsForWhatWasUp(t *testing.T) {
	s, hidden := rewriting(t, "Established", "Active")
	s.states(owning("peers", peers, ownsPeers))
	whileUp := s.savePlan("takes down what is up now")
	hidden.Store(true)
	whileDown := s.savePlan("")

	hidden.Store(false)
	s.refuses("now takes down what was not up when the plan was made: BGP session 10.0.0.2;", "apply", "--plan", whileDown)
	hidden.Store(true)
	s.Expect(0, "", "apply", "--plan", whileUp)
	s.wantLine(upPeer, false)
}

func TestAPlanIsRefusedIfMoreHasGoneStale(t *testing.T) {
	s := newOwner(t, 1, "vlan 10-12")
	s.Write("salt/top.sls", "base: {'*': [vlan, other]}")
	s.Write("salt/other.sls", owning("other", "vlan 11"))
	s.states(owning("vlans", "vlan 10", "owns: ['vlan *']"))
	file := filepath.Join(t.TempDir(), "change.plan")
	s.Expect(3, "vlan 12", "plan", "-t", "*", "vlan", "--save", file)
	s.Write("salt/other.sls", owning("other", "vlan 10"))
	s.refuses("the rendered text, or what is stale, has changed", "apply", "--plan", file)
}

func TestVerifyExcusesOnlyWhatThePlanHasNamed(t *testing.T) {
	s := newOwner(t, 1, leaf+"\nroute-map IN deny 10\nroute-map IN permit 20\nrouter bgp 65000\nneighbor SPINE route-map IN in")
	s.states(owning("map", "route-map IN deny 10", "owns: ['route-map IN']"))
	before := s.Switches[0].Running()
	s.Expect(1, "10.0.0.1 has lost all its .*was undone", "apply", "--plan", s.savePlan(""), "--verify", "--settle", "0s")
	if now := s.Switches[0].Running(); now != before {
		t.Fatalf("it runs:\n%s", now)
	}

	// The state's own text needs no plan, also beside a removal.
	s.states(owning("peers", peers+"   "+upPeer+"\n   neighbor 10.0.0.2 shutdown", ownsPeers))
	s.Expect(0, "1 BGP session is still up; 1 exempt", verified("-t", "*")...)
	s.wantLine(downPeer, false)

	s.states(owning("stale", "vlan 20", "owns: ['vlan 10', 'interface Ethernet1', 'router bgp * > address-family evpn']"))
	s.Expect(0, "passed its checks", "apply", "--plan", s.savePlan("interface Ethernet1\n"), "--verify", "--settle", "0s")
}
