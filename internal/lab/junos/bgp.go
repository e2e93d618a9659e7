package junos

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"goproxy/internal/lab/internal/farend"
	"goproxy/internal/lab/junos/internal/config"
)

const mainInstance = "master"

// A bgpPeer is a neighbour in the config, with what it inherits.
type bgpPeer struct {
	instance, group   string
	address           netip.Addr
	localAS, remoteAS string
	shut              bool
}

func (p bgpPeer) name() string  { return p.instance + " " + p.address.String() }
func (p bgpPeer) terms() string { return p.localAS + " " + p.remoteAS }

func (s *Switch) bgpPeers() []bgpPeer {
	peers := s.peersIn(mainInstance, s.running())
	for _, instance := range s.running().Find("routing-instances").All("") {
		peers = append(peers, s.peersIn(instance.Name(), instance)...)
	}
	return peers
}

func (s *Switch) peersIn(instance string, top *config.Node) (peers []bgpPeer) {
	bgp := top.Find("protocols", "bgp")
	system := cmp.Or(top.Find("routing-options", "autonomous-system"), s.running().Find("routing-options", "autonomous-system"))
	for _, group := range bgp.All("group") {
		for _, neighbor := range group.All("neighbor") {
			setting := func(name string) *config.Node { return cmp.Or(neighbor.Find(name), group.Find(name), bgp.Find(name)) }
			local := cmp.Or(setting("local-as"), system).Value()
			if address, err := netip.ParseAddr(neighbor.Name()); err == nil {
				peers = append(peers, bgpPeer{
					instance: instance, group: group.Name(), address: address,
					localAS: local, remoteAS: cmp.Or(setting("peer-as").Value(), local), shut: setting("shutdown") != nil,
				})
			}
		}
	}
	return peers
}

// meetPeers is called before the running config changes.
func (s *Switch) meetPeers() {
	terms := farend.Terms{}
	for _, p := range s.bgpPeers() {
		terms[p.name()] = p.terms()
	}
	s.farEnds = s.farEnds.Meet(terms)
}

// reaches reports whether a peer is on the subnet of a working unit of its instance.
func (s *Switch) reaches(peer bgpPeer) bool {
	for _, p := range s.ports() {
		for _, unit := range p.liveUnits() {
			own := slices.Concat(prefixes(unit.Find("family inet")), prefixes(unit.Find("family inet6")))
			if s.instanceOf(p.unitName(unit)) == peer.instance && slices.ContainsFunc(own, func(subnet netip.Prefix) bool { return subnet.Contains(peer.address) }) {
				return true
			}
		}
	}
	return false
}

func (s *Switch) instanceOf(unit string) string {
	for _, instance := range s.running().Find("routing-instances").All("") {
		if cmp.Or(instance.Find("interface "+unit), instance.Find("interface "+strings.TrimSuffix(unit, ".0"))) != nil {
			return instance.Name()
		}
	}
	return mainInstance
}

func (s *Switch) bgpNeighbours() string {
	var peers []string
	for _, p := range s.bgpPeers() {
		address, state := p.address.String(), "Idle"
		if !p.shut && s.reaches(p) && s.farEnds.Accepts(p.name(), p.terms()) {
			address, state = address+"+179", "Established"
		}
		peers = append(peers, wrap(`bgp-peer junos:style="detail"`, leaf("peer-address", address), leaf("peer-as", p.remoteAS), leaf("local-as", p.localAS),
			leaf("peer-group", p.group), leaf("peer-cfg-rti", p.instance), leaf("peer-fwd-rti", p.instance), leaf("peer-state", state)))
	}
	if peers == nil {
		return leaf("output", "\nBGP is not running\n")
	}
	return wrap("bgp-information", peers...)
}
