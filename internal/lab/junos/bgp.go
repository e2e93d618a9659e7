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

func (s *Switch) established(p farend.Peer) bool { return s.reaches(p) && s.farEnds.Establishes(p) }

func (s *Switch) instanceInformation() string {
	cores := []string{wrap("instance-core", leaf("instance-name", mainInstance), leaf("instance-type", "forwarding"))}
	for _, instance := range s.running().Find("routing-instances").All("") {
		cores = append(cores, wrap("instance-core", leaf("instance-name", instance.Name()), leaf("instance-type", instance.Find("instance-type").Value())))
	}
	return wrap(`instance-information junos:style="terse"`, cores...)
}

// bgpInformation describes the peers that a call selects.
func (s *Switch) bgpInformation(call *element, describe func(farend.Peer) string) string {
	all := s.bgpPeers()
	if all == nil {
		return leaf("output", "\nBGP is not running\n")
	}
	var peers []string
	for _, p := range all {
		if address := p.Address.String(); cmp.Or(call.value("instance"), p.VRF) == p.VRF && cmp.Or(call.value("neighbor-address"), address) == address {
			peers = append(peers, describe(p))
		}
	}
	return wrap("bgp-information", peers...)
}

func (s *Switch) peerSummary(p farend.Peer) string {
	state := "Idle"
	if s.established(p) {
		state = "Established"
	}
	return wrap(`bgp-peer junos:style="terse"`, leaf("peer-address", p.Address.String()), leaf("peer-as", p.RemoteAS),
		timed("elapsed-time", 60, "1:00"), leaf("peer-state", state))
}

// peerDetail has the same counts for every session that is up.
func (s *Switch) peerDetail(p farend.Peer) string {
	address, extended := p.Address.String(), ""
	if p.Shut {
		extended = "Shutdown"
	}
	session := leaves("peer-state", "Idle", "last-state", "NoState", "last-event", "NoEvent")
	if s.established(p) {
		table := "inet6.0"
		if p.Address.Is4() {
			table = "inet.0"
		}
		if p.VRF != mainInstance {
			table = p.VRF + "." + table
		}
		address += "+179"
		session = leaves("peer-state", "Established", "last-state", "OpenConfirm", "last-event", "RecvKeepAlive", "peer-id", "198.51.100.1",
			"local-id", cmp.Or(s.running().Find("routing-options", "router-id").Value(), "0.0.0.0"), "active-holdtime", "90", "keepalive-interval", "30",
			"peer-4byte-as-capability-advertised", p.RemoteAS, "peer-addpath-not-supported", "") +
			wrap(`bgp-rib junos:style="detail"`, leaves("name", table, "send-state", "in sync", "active-prefix-count", "2", "received-prefix-count", "4",
				"accepted-prefix-count", "3", "suppressed-prefix-count", "0", "advertised-prefix-count", "1")) +
			leaves("input-messages", "8", "input-updates", "5", "output-messages", "6", "output-updates", "1") +
			wrap("bgp-output-queue", leaves("number", "1", "count", "0", "table-name", table))
	}
	return wrap(`bgp-peer junos:style="detail"`,
		leaves("peer-address", address, "peer-as", p.RemoteAS, "local-as", p.LocalAS, "peer-group", p.Group, "peer-cfg-rti", p.VRF, "peer-fwd-rti", p.VRF),
		wrap("bgp-option-information", leaves("bgp-options", "Preference PeerAS Refresh", "bgp-options-extended", extended, "holdtime", "90")),
		leaf("flap-count", "0"), session)
}

// leaves takes names and texts in turn.
func leaves(pairs ...string) string {
	var markup strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		markup.WriteString(leaf(pair[0], pair[1]))
	}
	return markup.String()
}
