package intent

import (
	"cmp"
	"net/netip"
	"slices"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
)

// Routing is what one config says of BGP, and of the ways to its peers.
type Routing struct {
	Routers map[string]Router // by VRF
	VRFs    map[string]bool   // those that are defined
	Subnets Subnets
	Needs   Needs // of every session
}

// NewRouting returns one with nothing in it.
func NewRouting() Routing {
	return Routing{Routers: map[string]Router{}, VRFs: map[string]bool{}, Subnets: Subnets{}}
}

// Peers implements [drivers.BGPIntent].
type Peers struct {
	Before, After Routing
	Links         Links
	// PortName spells the port of a link-local address as [Ports] does. It may be nil.
	PortName func(string) string
}

// DropsPeer reports whether a peer is shut or removed, or its VRF or its link is.
func (p Peers) DropsPeer(peer drivers.Peer) bool {
	vrf, address, ok := p.locate(peer)
	return ok && (p.Before.VRFs[vrf] && !p.After.VRFs[vrf] || p.dropsNeighbor(vrf, address) || p.dropsWayTo(vrf, address))
}

// locate names a peer as a [Routing] does.
func (p Peers) locate(peer drivers.Peer) (vrf string, _ netip.Addr, ok bool) {
	address, err := netip.ParseAddr(peer.Address)
	if vrf = peer.VRF; vrf == parse.GlobalVRF {
		vrf = parse.DefaultVRF
	}
	if port := address.Zone(); port != "" && p.PortName != nil {
		address = address.WithZone(p.PortName(port))
	}
	return vrf, address, err == nil
}

func (p Peers) dropsNeighbor(vrf string, address netip.Addr) bool {
	before, after := p.Before.Routers[vrf], p.After.Routers[vrf]
	old, existed := before.find(address)
	now, exists := after.find(address)
	switch {
	case !existed || old.Shut:
		return false
	case exists:
		// Without its group, a description may be all that is left of it.
		_, hadGroup := before.Groups[old.Group]
		_, hasGroup := after.Groups[old.Group]
		// A move to a group that has no address family may be a slip.
		deactivated := old.Activated && !now.Activated && now.Group == old.Group
		return now.Shut || deactivated || hadGroup && !hasGroup && now.RemoteAS == ""
	}
	// A group that now listens somewhere else may have been given the wrong place.
	_, isStatic := before.Static[address]
	return isStatic || !after.listensAnew(old.Group, before)
}

// dropsWayTo reports whether a peer is directly connected, and only over interfaces that go.
func (p Peers) dropsWayTo(vrf string, address netip.Addr) bool {
	if port := address.Zone(); port != "" {
		return p.Links.DropsLink(port)
	}
	before, after := p.Before.Subnets.portsTo(vrf, address), p.After.Subnets.portsTo(vrf, address)
	stays := func(port string) bool { return !p.Links.DropsLink(port) }
	return len(before) > 0 && !slices.ContainsFunc(slices.Concat(before, after), stays)
}

// Successors takes a new neighbour for one if a neighbour with its AS leaves its VRF.
func (p Peers) Successors() (peers []drivers.Peer) {
	for vrf, after := range p.After.Routers {
		before, vacated := p.Before.Routers[vrf], map[string]bool{}
		for address := range before.Static {
			if _, stays := after.find(address); !stays {
				old, _ := before.find(address)
				vacated[old.RemoteAS] = vacated[old.RemoteAS] || !old.Shut
			}
		}
		if vrf == parse.DefaultVRF {
			vrf = parse.GlobalVRF
		}
		for address, own := range after.Static {
			_, existed := before.find(address)
			if now, _ := after.find(address); !existed && !now.Shut && vacated[now.RemoteAS] {
				peers = append(peers, drivers.Peer{VRF: vrf, Address: own.Printed})
			}
		}
	}
	return peers
}

// Router is BGP in one VRF.
type Router struct {
	Shut   bool
	Groups map[string]Neighbor
	Static map[netip.Addr]Neighbor
	// Ranges and Ports are where it accepts peers that it does not name.
	Ranges map[netip.Prefix]Neighbor
	Ports  map[string]Neighbor
	// Activations has the lines that turn a family on (true) or off, on a platform that reads them.
	Activations map[Activation]bool
}

// NewRouter returns one with nothing in it.
func NewRouter() Router {
	return Router{
		Groups: map[string]Neighbor{}, Static: map[netip.Addr]Neighbor{},
		Ranges: map[netip.Prefix]Neighbor{}, Ports: map[string]Neighbor{},
		Activations: map[Activation]bool{},
	}
}

// Neighbor is the settings of a peer or of a group.
type Neighbor struct {
	// Printed is the address as the getters give it.
	Printed, Group, RemoteAS string
	// Unshut overrides the group's shutdown.
	Shut, Unshut bool
	// Activated is set if it has an address family, on a platform where a session needs one.
	Activated bool
	Needs     Needs
}

// Inherit returns the settings with what a group adds to them.
func (n Neighbor) Inherit(group Neighbor) Neighbor {
	n.RemoteAS, n.Shut = cmp.Or(n.RemoteAS, group.RemoteAS), n.Shut || group.Shut && !n.Unshut
	n.Activated, n.Needs = n.Activated || group.Activated, slices.Concat(n.Needs, group.Needs)
	return n
}

// find returns the settings that a peer has or inherits.
func (r Router) find(address netip.Addr) (Neighbor, bool) {
	n, found := r.Static[address]
	if !found {
		n, found = r.Ports[address.Zone()]
	}
	for bits := address.BitLen(); !found && bits >= 0; bits-- {
		n, found = r.Ranges[netip.PrefixFrom(address, bits).Masked()]
	}
	n = n.Inherit(r.Groups[n.Group])
	n.Shut = n.Shut || r.Shut
	return n, found
}

// listensAnew reports whether a group has gained a range or a port.
func (r Router) listensAnew(group string, before Router) bool {
	return gains(before.Ranges, r.Ranges, group) || gains(before.Ports, r.Ports, group)
}

func gains[Place comparable](before, after map[Place]Neighbor, group string) bool {
	for place, now := range after {
		if old, existed := before[place]; now.Group == group && (!existed || old.Group != group) {
			return true
		}
	}
	return false
}

// Subnets has the ports on each connected subnet.
type Subnets map[subnet][]string

type subnet struct {
	vrf    string
	prefix netip.Prefix
}

// Add takes a port's address with its length, and ignores any other text.
func (s Subnets) Add(vrf, port, address string) {
	if prefix, err := netip.ParsePrefix(address); err == nil {
		key := subnet{vrf, prefix.Masked()}
		s[key] = append(s[key], port)
	}
}

func (s Subnets) portsTo(vrf string, address netip.Addr) (ports []string) {
	for bits := range address.BitLen() + 1 {
		ports = append(ports, s[subnet{vrf, netip.PrefixFrom(address, bits).Masked()}]...)
	}
	return ports
}
