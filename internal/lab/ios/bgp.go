package ios

import (
	"cmp"
	"net/netip"
	"strings"

	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/farend"
)

func bgpPeers(config *ciscoconfig.Node) (peers []farend.Peer) {
	for _, router := range config.All("router bgp ") {
		as := strings.TrimPrefix(router.Line, "router bgp ")
		peers = append(peers, peersIn(router, "default", as)...)
		for _, family := range router.All("address-family ") {
			if _, vrf, ok := strings.Cut(family.Line, " vrf "); ok {
				peers = append(peers, peersIn(family, vrf, as)...)
			}
		}
	}
	return peers
}

func peersIn(section *ciscoconfig.Node, vrf, localAS string) (peers []farend.Peer) {
	seen := map[netip.Addr]bool{}
	for _, line := range section.All("neighbor ") {
		name := strings.Fields(line.Line)[1]
		own := "neighbor " + name + " "
		group := "neighbor " + section.Value(own+"peer-group ") + " "
		address, err := netip.ParseAddr(name)
		if as := cmp.Or(section.Value(own+"remote-as "), section.Value(group+"remote-as ")); err == nil && as != "" && !seen[address] {
			seen[address] = true
			peers = append(peers, farend.Peer{
				VRF: vrf, Address: address, LocalAS: localAS, RemoteAS: as, Shut: section.Has(own+"shutdown") || section.Has(group+"shutdown"),
			})
		}
	}
	return peers
}

func familyOf(p farend.Peer) string {
	kind, version := "IP", "v6"
	if p.VRF != "default" {
		kind = "VPN"
	}
	if p.Address.Is4() {
		version = "v4"
	}
	return kind + version + " Unicast"
}
