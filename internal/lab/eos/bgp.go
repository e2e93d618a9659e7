package eos

import (
	"cmp"
	"crypto/sha256"
	"net/netip"
	"slices"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/internal/farend"
)

// A bgpRouter is BGP in one VRF.
type bgpRouter struct {
	vrf, asn, id string
	settings     config.Section
	peers        []bgpPeer
}

type bgpPeer struct {
	address netip.Addr
	link    link // zero unless the peer lies on one of our subnets
	// lines are the peer's own settings and then its group's, without "neighbor NAME".
	lines       []string
	established bool
	families    []string
	// filtered is set if an access list drops its messages, and rejected if a route map denies all its routes.
	filtered, rejected bool
	quiet              time.Duration
}

// rememberFarEnds is called before the running config changes, so that the far ends keep the AS numbers that they had.
func (s *Switch) rememberFarEnds() {
	var peers []farend.Peer
	silent := map[peerKey]time.Time{}
	if s.running.Top().Value("router bgp ") != "" {
		for _, r := range s.network().routers {
			for _, p := range r.peers {
				peers = append(peers, r.farEnd(p))
				if key := (peerKey{r.vrf, p.address}); p.filtered {
					silent[key] = s.silences.start(key)
				}
			}
		}
	}
	s.farEnds = s.farEnds.Remember(farend.SettingsOf(peers))
	s.silences = silences{since: silent, changed: s.options.Now()}
}

func (r bgpRouter) farEnd(p bgpPeer) farend.Peer {
	return farend.Peer{VRF: r.vrf, Address: p.address, LocalAS: r.localASN(p), RemoteAS: p.asn(), Shut: p.shut()}
}

func (n network) readBGP() (routers []bgpRouter) {
	for asn, global := range n.top.All("router bgp ") {
		routers = append(routers, n.readRouter(defaultVRF, asn, global, global))
		for vrf, settings := range global.All("vrf ") {
			routers = append(routers, n.readRouter(vrf, asn, settings, global))
		}
	}
	return routers
}

func (n network) readRouter(vrf, asn string, settings, global config.Section) bgpRouter {
	r := bgpRouter{vrf: vrf, asn: asn, settings: settings}
	r.id = cmp.Or(settings.Value("router-id "), global.Value("router-id "), n.highestAddress(vrf).String())
	index := map[netip.Addr]int{}
	for line := range settings.All("neighbor ") {
		name, setting, _ := strings.Cut(line, " ")
		address, err := netip.ParseAddr(name)
		if err != nil {
			continue
		}
		if _, known := index[address]; !known {
			index[address] = len(r.peers)
			r.peers = append(r.peers, bgpPeer{address: address})
		}
		r.peers[index[address]].lines = append(r.peers[index[address]].lines, setting)
	}
	for i := range r.peers {
		peer := &r.peers[i]
		peer.link, _ = n.linkTo(vrf, peer.address)
		for setting := range global.All("neighbor " + peer.group() + " ") {
			peer.lines = append(peer.lines, setting)
		}
		if settings.Has("shutdown") || global.Has("shutdown") {
			peer.lines = append(peer.lines, "shutdown")
		}
		peer.families = familiesOf(*peer, settings, global)
		peer.filtered, peer.rejected = n.filters(*peer), n.deniesAll(peer.setting("route-map ", " in"))
		peer.quiet = n.quiet(r, *peer)
		_, hold := r.timers(*peer)
		expired := peer.filtered && peer.quiet >= time.Duration(hold)*time.Second
		peer.established = peer.link.port != "" && len(peer.families) > 0 && !expired && n.farEnds.Establishes(r.farEnd(*peer))
	}
	// Without an AS a peer is only half configured, and is not shown.
	r.peers = slices.DeleteFunc(r.peers, func(p bgpPeer) bool { return p.asn() == "" })
	return r
}

// highestAddress picks a router id, from a loopback if there is one.
func (n network) highestAddress(vrf string) netip.Addr {
	for _, kind := range []string{"Loopback", ""} {
		var addresses []netip.Addr
		for _, p := range n.ports {
			if own := p.family(false); len(own) > 0 && p.vrf == vrf && strings.HasPrefix(p.name, kind) {
				addresses = append(addresses, own[0].Addr())
			}
		}
		if len(addresses) > 0 {
			return slices.MaxFunc(addresses, netip.Addr.Compare)
		}
	}
	return netip.IPv4Unspecified()
}

// router returns the zero router for a VRF without BGP.
func (n network) router(vrf string) bgpRouter {
	return first(n.routers, func(r bgpRouter) bool { return r.vrf == vrf })
}

// setting returns what stands between prefix and suffix in the first line that has both.
func (p bgpPeer) setting(prefix, suffix string) string {
	for _, line := range p.lines {
		if rest, ok := strings.CutPrefix(line, prefix); ok && strings.HasSuffix(rest, suffix) {
			return strings.TrimSuffix(rest, suffix)
		}
	}
	return ""
}

func (p bgpPeer) group() string {
	return cmp.Or(p.setting("peer group ", ""), p.setting("peer-group ", ""))
}

func (p bgpPeer) asn() string { return p.setting("remote-as ", "") }

func (p bgpPeer) shut() bool { return slices.Contains(p.lines, "shutdown") }

func (p bgpPeer) state() string {
	switch {
	case p.shut(), len(p.families) == 0:
		return "Idle"
	case p.established:
		return "Established"
	}
	return "Active"
}

// id is the peer's router id: made up from its address, in the range set aside for benchmarks.
func (p bgpPeer) id() netip.Addr {
	if !p.established {
		return netip.IPv4Unspecified()
	}
	sum := sha256.Sum256(p.address.AsSlice())
	return netip.AddrFrom4([4]byte{198, 18, sum[0], sum[1]})
}

// announces returns the one route that an established peer sends: a host route that follows from its id.
func (p bgpPeer) announces() netip.Prefix {
	if p.address.Is4() {
		return netip.PrefixFrom(p.id(), 32)
	}
	id := p.id().As4()
	return netip.PrefixFrom(netip.AddrFrom16([16]byte{0x20, 0x01, 0x00, 0x02, 14: id[2], id[3]}), 128)
}

// unicast is the family of the peer's own address.
func (p bgpPeer) unicast() string {
	if p.address.Is6() {
		return ipv6Unicast
	}
	return ipv4Unicast
}

// prefixes counts the routes of one family that were sent to a peer and received from it.
func (r bgpRouter) prefixes(p bgpPeer, v6 bool) (sent, received int) {
	if p.address.Is6() != v6 || p.received(p.unicast()) == 0 {
		return 0, 0
	}
	family := "address-family ipv4"
	if v6 {
		family = "address-family ipv6"
	}
	for _, section := range []config.Section{r.settings, r.settings.Find(family)} {
		for line := range section.All("network ") {
			if prefix, _, _ := strings.Cut(line, " "); strings.Contains(prefix, ":") == v6 {
				sent++
			}
		}
	}
	return sent, 1
}

func (r bgpRouter) linkType(p bgpPeer) string {
	if p.asn() == r.asn {
		return "internal"
	}
	return "external"
}
