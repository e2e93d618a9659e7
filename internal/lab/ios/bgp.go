package ios

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"strings"

	"goproxy/internal/lab/internal/cisco"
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

// showBGP prints the first few of the eighty lines that a switch gives each neighbour.
func showBGP(w io.Writer, st *cisco.State) {
	if st.Config.Value("router bgp ") == "" {
		fmt.Fprint(w, "% BGP not active\n\n")
		return
	}
	peers := bgpPeers(st.Config)
	for _, family := range []string{"IPv4 Unicast", "IPv6 Unicast", "VPNv4 Unicast", "VPNv6 Unicast"} {
		fmt.Fprintln(w, "For address family:", family)
		for _, p := range peers {
			if familyOf(p) == family {
				showPeer(w, p, st.Established(p))
			}
		}
		fmt.Fprintln(w)
	}
}

func showPeer(w io.Writer, p farend.Peer, established bool) {
	vrf, link := "", "external"
	if p.VRF != "default" {
		vrf = "  vrf " + p.VRF + ","
	}
	if p.RemoteAS == p.LocalAS {
		link = "internal"
	}
	fmt.Fprintf(w, "BGP neighbor is %s,%s  remote AS %s, %s link\n", strings.ToUpper(p.Address.String()), vrf, p.RemoteAS, link)
	if p.Shut {
		fmt.Fprintln(w, "  Administratively shut down")
	}
	if established {
		fmt.Fprint(w, "  BGP version 4, remote router ID 198.51.100.1\n  BGP state = Established, up for 00:01:00\n\n")
	} else {
		fmt.Fprint(w, "  BGP version 4, remote router ID 0.0.0.0\n  BGP state = Idle, down for 00:01:00\n\n")
	}
}
