package eos

import (
	"slices"
	"strings"

	"goproxy/internal/lab/eos/internal/config"
)

// The address families, as models name them.
const (
	ipv4Unicast = "ipv4Unicast"
	ipv6Unicast = "ipv6Unicast"
	l2VpnEvpn   = "l2VpnEvpn"
)

// familiesOf returns those that are activated for a peer. The far end agrees to them all.
func familiesOf(p bgpPeer, settings, global config.Section) (families []string) {
	byDefault := !global.Has("no bgp default ipv4-unicast") && !settings.Has("no bgp default ipv4-unicast")
	for _, family := range []struct {
		name, mode string
		on         bool
	}{
		{ipv4Unicast, "address-family ipv4", byDefault && p.address.Is4()},
		{ipv6Unicast, "address-family ipv6", byDefault && p.address.Is6()},
		{l2VpnEvpn, "address-family evpn", false},
	} {
		apply := func(router config.Section, name string) {
			line, mode := "neighbor "+name+" activate", router.Find(family.mode)
			atTop := func(line string) bool { return family.name == ipv4Unicast && router.Has(line) }
			family.on = (family.on || mode.Has(line) || atTop(line)) && !mode.Has("no "+line) && !atTop("no "+line)
		}
		apply(global, p.group())
		apply(settings, p.address.String())
		if family.on {
			families = append(families, family.name)
		}
	}
	return families
}

// received counts the routes of a family that a peer sends.
func (p bgpPeer) received(family string) int {
	if p.established && slices.Contains(p.families, family) && (family == l2VpnEvpn || (family == ipv6Unicast) == p.address.Is6()) {
		return 1
	}
	return 0
}

// accepted counts those that pass the inbound route map. A switch goes on counting the others as received.
func (p bgpPeer) accepted(family string) int {
	if p.rejected {
		return 0
	}
	return p.received(family)
}

// deniesAll reports whether a route map exists, and has no clause that permits.
func (n network) deniesAll(routeMap string) (denies bool) {
	for clause := range n.top.All("route-map " + routeMap + " ") {
		if denies = strings.HasPrefix(clause, "deny"); !denies {
			break
		}
	}
	return denies
}

func (p bgpPeer) capabilities() object {
	families := object{}
	for _, family := range p.families {
		families[family] = object{"advertised": true, "received": p.established, "enabled": p.established}
	}
	return object{"multiprotocolCaps": families}
}

// showBGPFamilies is the summary of all address families, which only the multi-agent model has.
func (c *cli) showBGPFamilies(in call) (reply, error) {
	n := c.sw.network()
	if n.top.Has("service routing protocols model ribd") {
		return reply{}, failed("Not supported")
	}
	routers, err := n.routersIn(in)
	vrfs, rows := object{}, table{{"VRF", "Neighbor", "AS", "Session State", "AFI/SAFI", "NLRI Rcd", "NLRI Acc"}}
	for _, r := range routers {
		peers := object{}
		for _, p := range r.peers {
			peer, state := object{"peerState": p.state(), "peerAsn": p.asn()}, "advertised"
			if p.established {
				state = "negotiated"
			}
			for _, family := range p.families {
				peer[family] = object{"afiSafiState": state, "nlrisReceived": p.received(family), "nlrisAccepted": p.accepted(family)}
				rows.add(r.vrf, p.address, p.asn(), p.state(), family, p.received(family), p.accepted(family))
			}
			peers[p.address.String()] = peer
		}
		vrfs[r.vrf] = object{"vrf": r.vrf, "routerId": r.id, "asn": r.asn, "peers": peers}
	}
	return reply{text: rows.String(), model: object{"vrfs": vrfs}}, err
}
