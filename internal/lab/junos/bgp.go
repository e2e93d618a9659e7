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

func (s *Switch) bgpPeers() []farend.Peer {
	peers := s.peersIn(mainInstance, s.running())
	for _, instance := range s.running().Find("routing-instances").All("") {
		peers = append(peers, s.peersIn(instance.Name(), instance)...)
	}
	return peers
}

func (s *Switch) peersIn(instance string, top *config.Node) (peers []farend.Peer) {
	bgp := top.Find("protocols", "bgp")
	system := cmp.Or(top.Find("routing-options", "autonomous-system"), s.running().Find("routing-options", "autonomous-system"))
	for _, group := range bgp.All("group") {
		for _, neighbor := range group.All("neighbor") {
			setting := func(name string) *config.Node { return cmp.Or(neighbor.Find(name), group.Find(name), bgp.Find(name)) }
			local := cmp.Or(setting("local-as"), system).Value()
			if address, err := netip.ParseAddr(neighbor.Name()); err == nil {
				peers = append(peers, farend.Peer{
					VRF: instance, Group: group.Name(), Address: address,
					LocalAS: local, RemoteAS: cmp.Or(setting("peer-as").Value(), local), Shut: setting("shutdown") != nil,
				})
			}
		}
	}
	return peers
}

// reaches reports whether a peer is on the subnet of a working unit of its instance.
func (s *Switch) reaches(peer farend.Peer) bool {
	for _, p := range s.ports() {
		for _, unit := range p.liveUnits() {
			own := slices.Concat(prefixes(unit.Find("family inet")), prefixes(unit.Find("family inet6")))
			if s.instanceOf(p.unitName(unit)) == peer.VRF && slices.ContainsFunc(own, func(subnet netip.Prefix) bool { return subnet.Contains(peer.Address) }) {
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
		address, state := p.Address.String(), "Idle"
		if s.reaches(p) && s.farEnds.Establishes(p) {
			address, state = address+"+179", "Established"
		}
		peers = append(peers, wrap(`bgp-peer junos:style="detail"`, leaf("peer-address", address), leaf("peer-as", p.RemoteAS), leaf("local-as", p.LocalAS),
			leaf("peer-group", p.Group), leaf("peer-cfg-rti", p.VRF), leaf("peer-fwd-rti", p.VRF), leaf("peer-state", state)))
	}
	if peers == nil {
		return leaf("output", "\nBGP is not running\n")
	}
	return wrap("bgp-information", peers...)
}
