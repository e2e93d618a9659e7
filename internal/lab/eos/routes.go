package eos

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goproxy/internal/lab/eos/internal/config"
)

// A route is one way to a prefix.
type route struct {
	prefix     netip.Prefix
	protocol   string // connected, static or bgp
	kind       string // the model's routeType
	preference int
	port       string
	nextHop    netip.Addr
	peer       bgpPeer
}

// routes returns a VRF's routing table, with only the preferred ways to each prefix.
func (n network) routes(vrf string) (routes []route) {
	for _, p := range n.ports {
		for _, own := range p.prefixes {
			if p.vrf == vrf && p.up() {
				routes = append(routes, route{prefix: own.Masked(), protocol: "connected", kind: "connected", port: p.name})
			}
		}
	}
	for _, keywords := range []string{"ip route ", "ipv6 route "} {
		for line := range n.top.All(keywords) {
			if r, ok := n.staticRoute(vrf, strings.Fields(line)); ok {
				routes = append(routes, r)
			}
		}
	}
	router := n.router(vrf)
	for _, p := range router.peers {
		if p.accepted(p.unicast()) > 0 {
			routes = append(routes, route{
				prefix: p.announces(), protocol: "bgp", kind: router.linkType(p)[:1] + "BGP", preference: 200,
				port: p.link.port, nextHop: p.address, peer: p,
			})
		}
	}
	best := map[netip.Prefix]int{}
	for _, r := range slices.Backward(routes) {
		best[r.prefix] = r.preference
	}
	return slices.DeleteFunc(routes, func(r route) bool { return r.preference > best[r.prefix] })
}

// staticRoute reads "[vrf NAME] PREFIX HOP". It leaves out a route whose next hop is on no subnet of ours.
func (n network) staticRoute(vrf string, words []string) (route, bool) {
	home := defaultVRF
	if words[0] == "vrf" {
		home, words = words[1], words[2:]
	}
	prefix, err := netip.ParsePrefix(words[0])
	if err != nil || home != vrf || len(words) < 2 {
		return route{}, false
	}
	r := route{prefix: prefix.Masked(), protocol: "static", kind: "static", preference: 1}
	if strings.EqualFold(words[1], "Null0") {
		r.kind = "dropRoute"
		return r, true
	}
	if r.nextHop, err = netip.ParseAddr(words[1]); err != nil {
		r.port = words[1]
		return r, n.port(r.port).up()
	}
	via, ok := n.linkTo(vrf, r.nextHop)
	r.port = via.port
	return r, ok
}

// A routeQuery is the arguments of "show ip route" or "show ip bgp".
type routeQuery struct {
	v6, longer    bool
	vrf, protocol string
	target        netip.Prefix
}

func readRouteQuery(words []string) (routeQuery, error) {
	q := routeQuery{v6: words[1] == "ipv6"}
	for i := 3; i < len(words); i++ {
		prefix, prefixErr := netip.ParsePrefix(words[i])
		address, addressErr := netip.ParseAddr(words[i])
		switch word := words[i]; {
		case word == "vrf" && i+1 < len(words):
			i++
			q.vrf = words[i]
		case word == "longer-prefixes":
			q.longer = true
		case slices.Contains([]string{"connected", "static", "bgp", "ospf", "isis", "rip"}, word):
			q.protocol = word
		case prefixErr == nil:
			q.target = prefix.Masked()
		case addressErr == nil:
			q.target = netip.PrefixFrom(address, address.BitLen())
		case word != "detail":
			return q, config.NewSyntaxError(words, i)
		}
	}
	return q, nil
}

// of picks the routes within the target, or else its longest match.
func (q routeQuery) of(routes []route) []route {
	longest := 0
	routes = slices.DeleteFunc(routes, func(r route) bool {
		switch {
		case r.prefix.Addr().Is6() != q.v6, q.protocol != "" && r.protocol != q.protocol:
			return true
		case !q.target.IsValid():
			return false
		case q.longer:
			return !q.target.Overlaps(r.prefix) || r.prefix.Bits() < q.target.Bits()
		case !q.target.Overlaps(r.prefix) || r.prefix.Bits() > q.target.Bits():
			return true
		}
		longest = max(longest, r.prefix.Bits())
		return false
	})
	return slices.DeleteFunc(routes, func(r route) bool { return r.prefix.Bits() < longest })
}

// showRoutes serves both the routing table and BGP's, which is the part of it that peers sent.
func (c *cli) showRoutes(in call) (reply, error) {
	q, err := readRouteQuery(in.words)
	if err != nil {
		return reply{}, err
	}
	n := c.sw.network()
	names, err := n.vrfs(q.vrf)
	if in.words[2] == "bgp" {
		q.protocol = "bgp"
	}
	vrfs, text := object{}, ""
	for _, vrf := range names {
		routes, rows := q.of(n.routes(vrf)), table{}
		for _, r := range routes {
			via := "is directly connected"
			if r.nextHop.IsValid() {
				via = "via " + r.nextHop.String()
			}
			rows.add(" "+r.kind, r.prefix, via, r.port)
		}
		text += fmt.Sprintf("VRF: %s\n%s\n", vrf, &rows)
		switch router := n.router(vrf); {
		case in.words[2] == "route" && q.v6 && q.vrf != "all": // IPv6's model has no level for the VRF.
			return reply{text: text, model: routesModel(routes)}, nil
		case in.words[2] == "route":
			vrfs[vrf] = routesModel(routes)
		case router.asn != "":
			vrfs[vrf] = router.pathsModel(routes)
		}
	}
	return reply{text: text, model: object{"vrfs": vrfs}}, err
}

func routesModel(routes []route) object {
	byPrefix, vias := object{}, map[netip.Prefix][]object{}
	for _, r := range routes {
		action, via := "forward", object{"interface": r.port}
		if r.nextHop.IsValid() {
			via["nexthopAddr"] = r.nextHop
		}
		if r.kind == "dropRoute" {
			action, vias[r.prefix] = "drop", []object{}
		} else {
			vias[r.prefix] = append(vias[r.prefix], via)
		}
		byPrefix[r.prefix.String()] = object{
			"routeType": r.kind, "routeAction": action, "preference": r.preference, "metric": 0, "vias": vias[r.prefix],
			"directlyConnected": !r.nextHop.IsValid(), "hardwareProgrammed": true, "kernelProgrammed": true,
		}
	}
	return object{"routes": byPrefix}
}

func (r bgpRouter) pathsModel(routes []route) object {
	entries := object{}
	for _, learnt := range routes {
		path := object{"asPathType": "External", "asPath": learnt.peer.asn() + " i"}
		if learnt.kind == "iBGP" {
			path = object{"asPathType": "Internal", "asPath": "i"}
		}
		entries[learnt.prefix.String()] = object{
			"address": learnt.prefix.Addr(), "maskLength": learnt.prefix.Bits(), "totalPaths": 1,
			"bgpRoutePaths": []object{{
				"asPathEntry": path, "nextHop": learnt.nextHop, "localPreference": 100, "med": 0, "weight": 0,
				"routeType": object{"active": true, "valid": true},
				"routeDetail": object{
					"origin": "Igp", "communityList": []string{},
					"peerEntry": object{"peerAddr": learnt.nextHop, "peerRouterId": learnt.peer.id()},
				},
			}},
		}
	}
	return object{"vrf": r.vrf, "routerId": r.id, "asn": r.asn, "bgpRouteEntries": entries}
}
