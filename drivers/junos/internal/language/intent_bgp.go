package language

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers/internal/intent"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// MayRunBGP reports whether a config has BGP anywhere, or hides a part from the login.
func MayRunBGP(config string) bool {
	for s, active := range statements(config) {
		if at := slices.Index(s, "protocols"); active && at >= 0 && s[at:].Starts("protocols", "bgp") {
			return true
		}
	}
	return strings.Contains(config, "ACCESS-DENIED")
}

func routingOf(all settings, ports intent.Ports) intent.Routing {
	routing, homes, bgp := intent.NewRouting(), map[string]string{}, map[string]settings{}
	for _, s := range all {
		instance := parse.DefaultVRF
		if s.Starts("routing-instances", "*") {
			instance, s = s[1], s[2:]
			routing.VRFs[instance] = true
		}
		switch {
		case s.Starts("interface", "*"):
			homes[unitName(s[1])] = instance
		case s.Starts("protocols", "bgp"):
			bgp[instance] = append(bgp[instance], s[2:])
		}
	}
	for instance, own := range bgp {
		routing.Routers[instance] = routerOf(own)
	}
	for _, s := range all {
		if s.Starts("interfaces", "*", "unit", "*", "family", "*", "address", "*") {
			if unit := s[1] + "." + s[3]; !ports[s[1]].Shut && !ports[unit].Shut {
				routing.Subnets.Add(cmp.Or(homes[unit], parse.DefaultVRF), unit, s[7])
			}
		}
	}
	return routing
}

// unitName adds the unit that Junos assumes.
func unitName(name string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return name + ".0"
}

// level is the protocol, a group, or a neighbour in a group. Each inherits from those before.
type level struct{ group, neighbor string }

// peering is the settings of a level.
type peering struct {
	intent.Neighbor
	// port is where a link-local neighbour is.
	port string
}

func (p peering) with(setting conftree.Words) peering {
	switch {
	case setting.Starts("disable"), setting.Starts("shutdown"):
		p.Shut = true
	case setting.Starts("peer-as", "*"):
		p.RemoteAS = setting[1]
	case setting.Starts("local-interface", "*"):
		p.port = unitName(setting[1])
	}
	p.Neighbor = p.Need(setting)
	return p
}

// routerOf takes the statements under "protocols bgp". It leaves out the groups
// themselves, since a neighbour cannot outlive its group, and may move to another.
func routerOf(bgp settings) intent.Router {
	levels := map[level]peering{}
	for _, s := range bgp {
		var at level
		if s.Starts("group", "*") {
			if at.group, s = s[1], s[2:]; s.Starts("neighbor", "*") {
				at.neighbor, s = s[1], s[2:]
			}
		}
		levels[at] = levels[at].with(s)
	}
	inherited := func(group string) intent.Neighbor {
		return levels[level{group: group}].Inherit(levels[level{}].Neighbor)
	}
	r := intent.NewRouter()
	for at, own := range levels {
		if address, err := netip.ParseAddr(at.neighbor); err == nil {
			if address.IsLinkLocalUnicast() {
				address = address.WithZone(cmp.Or(address.Zone(), own.port, levels[level{group: at.group}].port))
			}
			own.Printed = address.String()
			r.Static[address] = own.Inherit(inherited(at.group))
		}
	}
	for _, s := range bgp {
		if s.Starts("group", "*") {
			listen(r, s[2:], inherited(s[1]))
		}
	}
	return r
}

// listen takes a group's statement, if that lets in peers which it does not name.
func listen(r intent.Router, s conftree.Words, group intent.Neighbor) {
	if s.Starts("dynamic-neighbor", "*") {
		s = s[2:]
	}
	switch {
	case s.Starts("peer-auto-discovery", "interface", "*"):
		r.Ports[unitName(s[2])] = group
	case s.Starts("allow"):
		for _, word := range s[1:] {
			if prefix, err := netip.ParsePrefix(word); err == nil {
				r.Ranges[prefix.Masked()] = group
			}
		}
	}
}
