package show

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
	"goproxy/value"
)

// VRFs includes the default one, which older releases do not list.
func (s Switch) VRFs(ctx context.Context) (all getters.VRFs, _ error) {
	model, err := s.model(ctx, "show vrf")
	if err != nil {
		return nil, err
	}
	placed := map[string]bool{}
	for name, details := range model.at("vrfs").members() {
		vrf := getters.VRF{Name: name, Default: name == parse.DefaultVRF}
		if rd := details.at("routeDistinguisher").text(); rd != "<not set>" && rd != "None" {
			vrf.RouteDistinguisher = rd
		}
		for _, names := range details.at("interfaces").items() {
			for port := range strings.FieldsSeq(strings.ReplaceAll(names.text(), ",", " ")) {
				vrf.Interfaces, placed[port] = append(vrf.Interfaces, port), true
			}
		}
		all = append(all, vrf)
	}
	if slices.ContainsFunc(all, func(vrf getters.VRF) bool { return vrf.Default }) {
		return all, nil
	}
	routed, err := s.Addresses(ctx)
	rest := getters.VRF{Name: parse.DefaultVRF, Default: true}
	for _, port := range routed {
		if !placed[port.Name] {
			rest.Interfaces = append(rest.Interfaces, port.Name)
		}
	}
	return append(all, rest), err
}

// vrfName matches what EOS allows in one.
var vrfName = lazy.Regexp(`^[\w.:{}[\]-]+$`)

// routeSearch is a query in the words of EOS.
type routeSearch struct {
	family, prefixes, protocol string
}

func newRouteSearch(q getters.RouteQuery) (routeSearch, error) {
	address, err := netip.ParseAddr(q.Destination)
	if prefix, prefixErr := netip.ParsePrefix(q.Destination); prefixErr == nil {
		address, err = prefix.Addr(), nil
	}
	if err != nil || address.Zone() != "" {
		return routeSearch{}, fmt.Errorf("%w: destination must be an IP address or prefix, not %q", getters.ErrArgument, q.Destination)
	}
	search := routeSearch{family: "ip", prefixes: q.Destination + " ", protocol: q.Protocol}
	if address.Is6() {
		search.family = "ipv6"
	}
	if q.Longer {
		search.prefixes += "longer-prefixes"
	}
	if strings.EqualFold(q.Protocol, "direct") {
		search.protocol = "connected"
	}
	return search, parse.CheckWord("protocol", q.Protocol)
}

// Routes asks each VRF in turn, since `show ipv6 route` knows no `vrf all`.
func (s Switch) Routes(ctx context.Context, query getters.RouteQuery) (all getters.Routes, _ error) {
	search, err := newRouteSearch(query)
	if err != nil {
		return nil, err
	}
	listing, err := s.model(ctx, "show vrf")
	if err != nil {
		return nil, err
	}
	// The switch's own names go into commands too.
	vrfs := slices.DeleteFunc(allKeys(listing.at("vrfs")), func(name string) bool { return !vrfName().MatchString(name) })
	if slices.Sort(vrfs); len(vrfs) == 0 {
		vrfs = []string{parse.DefaultVRF}
	}
	commands := make([]string, len(vrfs))
	for i, vrf := range vrfs {
		commands[i] = fmt.Sprintf("show %s route vrf %s %s %s detail", search.family, vrf, search.prefixes, search.protocol)
	}
	tables, err := s.models(ctx, commands...)
	for i, table := range tables {
		routes, err := s.routesIn(ctx, vrfs[i], table, search)
		if err != nil {
			return nil, err
		}
		all = append(all, routes...)
	}
	return all, err
}

// routesIn reads one VRF's table, and asks BGP about the routes that came from it.
func (s Switch) routesIn(ctx context.Context, vrf string, table node, search routeSearch) (all getters.Routes, _ error) {
	if table.at("vrfs").v != nil { // the model for IPv6 lacks this level
		table = table.at("vrfs", vrf)
	}
	var bgp *node
	for prefix, entry := range table.at("routes").members() {
		route := getters.Route{Prefix: prefix, VRF: vrf, Protocol: entry.at("routeType").text(), Preference: entry.at("preference").int(0)}
		if kind := strings.ToLower(route.Protocol); search.protocol != "bgp" && kind != "ebgp" && kind != "ibgp" {
			route.Paths = forwardingPaths(entry)
			all = append(all, route)
			continue
		}
		if bgp == nil {
			model, err := s.model(ctx, fmt.Sprintf("show %s bgp %s vrf %s", search.family, search.prefixes, vrf))
			if err != nil {
				return nil, err
			}
			bgp = new(model.at("vrfs", vrf))
		}
		route.Paths = bgpPaths(entry, bgp.at("bgpRouteEntries", prefix, "bgpRoutePaths"), parse.ASNumber(bgp.at("asn").text()))
		all = append(all, route)
	}
	return all, nil
}

func forwardingPaths(entry node) (paths []getters.Path) {
	path := getters.Path{Active: !entry.at("routingDisabled").isTrue(), Selected: true}
	for _, via := range entry.at("vias").items() {
		path.NextHop, path.Interface = parse.IP(via.at("nexthopAddr").text()), via.at("interface").optionalText()
		paths = append(paths, path)
	}
	if len(paths) > 0 {
		return paths
	}
	path.Interface = new("")
	if entry.at("routeAction").text() == "drop" {
		path.NextHop = "NULL"
	}
	return []getters.Path{path}
}

// bgpPaths returns all that BGP knows for a prefix. The route's entry tells where they lead.
func bgpPaths(entry, known node, localAS int) (paths []getters.Path) {
	exits := map[string]*string{}
	for _, via := range entry.at("vias").items() {
		if vtep := via.at("vtepAddr").text(); vtep != "" {
			exits[parse.IP(vtep)] = new("vxlan1")
		} else {
			exits[parse.IP(via.at("nexthopAddr").text())] = via.at("interface").optionalText()
		}
	}
	for _, path := range known.items() {
		attributes := &getters.BGPPath{
			ASPath: path.at("asPathEntry", "asPath").text(), LocalAS: localAS, RemoteAS: localAS,
			RemoteAddress: parse.IP(cmp.Or(path.at("routeDetail", "peerEntry", "peerAddr").text(), path.at("peerEntry", "peerAddr").text())),
			Metric:        entry.at("metric").optionalInt(), LocalPreference: path.at("localPreference").optionalInt(),
			Weight: path.at("weight").optionalInt(),
		}
		if kind := path.at("asPathEntry", "asPathType").text(); kind != "Internal" && kind != "Local" {
			attributes.RemoteAS = originAS(attributes.ASPath)
		}
		attributes.Communities = value.Map(path.at("routeDetail", "communityList").items(), node.text)
		nextHop, active := parse.IP(path.at("nextHop").text()), path.at("routeType", "active").isTrue()
		paths = append(paths, getters.Path{
			NextHop: nextHop, Interface: exits[nextHop], Active: active, Selected: active,
			InactiveReason: path.at("reasonNotBestpath").text(), BGP: attributes,
		})
	}
	return paths
}

// originAS returns the last number of an AS path, which NAPALM calls remote_as.
func originAS(path string) int {
	for _, word := range slices.Backward(strings.Fields(path)) {
		if as := parse.ASNumber(strings.Trim(word, "(){}[]ie?")); as != 0 {
			return as
		}
	}
	return 0
}
