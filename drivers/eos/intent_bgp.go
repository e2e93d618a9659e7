package eos

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"goproxy/drivers"
)

// globalVRF is the getters' name for the default VRF.
const globalVRF = "global"

func (p purpose) DropsPeer(peer drivers.Peer) bool {
	address, err := netip.ParseAddr(peer.Address)
	if err != nil {
		return false
	}
	vrf := peer.VRF
	if vrf == globalVRF {
		vrf = defaultVRF
	}
	address = withFullZone(address)
	return p.before.vrfs[vrf] && !p.after.vrfs[vrf] || p.dropsNeighbor(vrf, address) || p.dropsWayTo(vrf, address)
}

func (p purpose) dropsNeighbor(vrf string, address netip.Addr) bool {
	before, after := p.before.routers[vrf], p.after.routers[vrf]
	old, existed := before.find(address)
	now, exists := after.find(address)
	switch {
	case !existed || old.shut:
		return false
	case exists:
		// Without its group, a description may be all that is left of it.
		_, hasGroup := after.groups[old.group]
		return now.shut || old.group != "" && !hasGroup && now.remoteAS == ""
	}
	// A group that now listens somewhere else may have been given the wrong place.
	_, isStatic := before.static[address]
	return isStatic || !after.listensAnew(old.group, before)
}

// dropsWayTo reports whether a peer is directly connected, and only over interfaces that go.
func (p purpose) dropsWayTo(vrf string, address netip.Addr) bool {
	if port := address.Zone(); port != "" {
		return p.DropsLink(port)
	}
	before, after := p.before.subnets.portsTo(vrf, address), p.after.subnets.portsTo(vrf, address)
	stays := func(port string) bool { return !p.DropsLink(port) }
	return len(before) > 0 && !slices.ContainsFunc(slices.Concat(before, after), stays)
}

// Successors takes a new neighbour for one if a neighbour with its AS leaves its VRF.
func (p purpose) Successors() (peers []drivers.Peer) {
	for vrf, after := range p.after.routers {
		before, vacated := p.before.routers[vrf], map[string]bool{}
		for address := range before.static {
			if _, stays := after.find(address); !stays {
				old, _ := before.find(address)
				vacated[old.remoteAS] = vacated[old.remoteAS] || !old.shut
			}
		}
		if vrf == defaultVRF {
			vrf = globalVRF
		}
		for address, own := range after.static {
			_, existed := before.find(address)
			if now, _ := after.find(address); !existed && !now.shut && vacated[now.remoteAS] {
				peers = append(peers, drivers.Peer{VRF: vrf, Address: own.printed})
			}
		}
	}
	return peers
}

// router is BGP in one VRF.
type router struct {
	shut   bool
	groups map[string]neighbor
	static map[netip.Addr]neighbor
	// ranges and ports are where it accepts peers that it does not name, each into a group.
	ranges map[netip.Prefix]string
	ports  map[string]string
}

// neighbor is the settings of a peer or of a group.
type neighbor struct {
	printed, group, remoteAS string
	// unshut overrides the group's shutdown.
	shut, unshut bool
}

func routersOf(config outline) map[string]router {
	routers := map[string]router{}
	for _, top := range config.all("router bgp ") {
		global := routerOf(top, router{})
		routers[defaultVRF] = global
		for vrf, settings := range top.all("vrf ") {
			if vrf != defaultVRF {
				routers[vrf] = routerOf(settings, global)
			}
		}
	}
	return routers
}

func routerOf(settings outline, global router) router {
	r := router{
		shut: global.shut || settings.has("shutdown"), groups: map[string]neighbor{},
		static: map[netip.Addr]neighbor{}, ranges: map[netip.Prefix]string{}, ports: map[string]string{},
	}
	maps.Copy(r.groups, global.groups)
	for line := range settings.all("") {
		line, negated := strings.CutPrefix(line, "no ")
		switch f := words(strings.Fields(line)); { // the names of groups keep their case
		case f.start("bgp", "listen", "range", anyWord, "peer-group", anyWord) && !negated:
			if prefix, err := netip.ParsePrefix(f[3]); err == nil {
				r.ranges[prefix.Masked()] = f[5]
			}
		case f.start("neighbor", "interface", anyWord, "peer-group", anyWord) && !negated:
			for _, port := range portsIn(f[2]) {
				r.ports[port] = f[4]
			}
		case f.start("neighbor", anyWord, anyWord) && (!negated || f[2] == "shutdown"):
			if address, err := netip.ParseAddr(f[1]); err == nil {
				key := withFullZone(address)
				r.static[key] = r.static[key].with(address.String(), f[2:], negated)
			} else {
				r.groups[f[1]] = r.groups[f[1]].with(f[1], f[2:], negated)
			}
		}
	}
	return r
}

func (n neighbor) with(name string, setting words, negated bool) neighbor {
	n.printed = name
	switch {
	case setting.start("shutdown"):
		n.shut, n.unshut = !negated, negated
	case setting.start("remote-as"):
		n.remoteAS = setting.at(1)
	case setting.is("peer", "group", anyWord), setting.is("peer-group", anyWord):
		n.group = setting[len(setting)-1]
	}
	return n
}

// find returns the settings that a peer has or inherits.
func (r router) find(address netip.Addr) (neighbor, bool) {
	n, found := r.static[address]
	if !found {
		n.group, found = r.ports[address.Zone()]
	}
	for bits := address.BitLen(); !found && bits >= 0; bits-- {
		n.group, found = r.ranges[netip.PrefixFrom(address, bits).Masked()]
	}
	group := r.groups[n.group]
	n.remoteAS, n.shut = cmp.Or(n.remoteAS, group.remoteAS), r.shut || n.shut || group.shut && !n.unshut
	return n, found
}

// listensAnew reports whether a group has gained a range or a port.
func (r router) listensAnew(group string, before router) bool {
	return gains(before.ranges, r.ranges, group) || gains(before.ports, r.ports, group)
}

func gains[Place comparable](before, after map[Place]string, group string) bool {
	for place, owner := range after {
		if owner == group && before[place] != group {
			return true
		}
	}
	return false
}

// portsIn spells out a list such as "Et1-2,4,Po5".
func portsIn(list string) (ports []string) {
	var stem string // of the last name, for an item that has only numbers
	for item := range strings.SplitSeq(list, ",") {
		if strings.IndexFunc(item, unicode.IsDigit) == 0 {
			if strings.Contains(item, "/") {
				stem = strings.TrimRight(stem, "0123456789/.")
			}
			item = stem + item
		}
		stem = strings.TrimRight(item, "0123456789-")
		for _, line := range (&effects{}).Spell("interface " + item) {
			ports = append(ports, strings.TrimPrefix(line, "interface "))
		}
	}
	return ports
}

// withFullZone spells out the port of a link-local address, such as fe80::1%Et1.
func withFullZone(address netip.Addr) netip.Addr {
	if address.Zone() == "" {
		return address
	}
	return address.WithZone(cmp.Or(portsIn(address.Zone())...))
}

// subnets has the ports on each connected subnet.
type subnets map[subnet][]string

type subnet struct {
	vrf    string
	prefix netip.Prefix
}

func (s subnets) add(port string, settings outline) {
	vrf := cmp.Or(settings.after("vrf forwarding "), settings.after("vrf "), defaultVRF)
	for _, command := range []string{"ip address ", "ipv6 address "} {
		for tail := range settings.all(command) {
			if prefix, err := netip.ParsePrefix(keywords(strings.TrimPrefix(tail, "virtual ")).at(0)); err == nil {
				key := subnet{vrf, prefix.Masked()}
				s[key] = append(s[key], port)
			}
		}
	}
}

func (s subnets) portsTo(vrf string, address netip.Addr) (ports []string) {
	for bits := range address.BitLen() + 1 {
		ports = append(ports, s[subnet{vrf, netip.PrefixFrom(address, bits).Masked()}]...)
	}
	return ports
}
