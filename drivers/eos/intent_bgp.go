package eos

import (
	"cmp"
	"maps"
	"net/netip"
	"strings"
	"unicode"

	"goproxy/drivers"
	"goproxy/drivers/eos/internal/show"
	"goproxy/drivers/internal/intent"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

func routersOf(config *conftree.Section) map[string]intent.Router {
	routers := map[string]intent.Router{}
	for _, top := range config.After("router bgp ") {
		global := routerOf(top, intent.Router{})
		routers[parse.DefaultVRF] = global
		for vrf, settings := range top.After("vrf ") {
			if vrf != parse.DefaultVRF {
				routers[vrf] = routerOf(settings, global)
			}
		}
	}
	return routers
}

func routerOf(settings *conftree.Section, global intent.Router) intent.Router {
	r := intent.NewRouter()
	r.Shut = global.Shut || settings.Prints("shutdown")
	maps.Copy(r.Groups, global.Groups)
	for activation, on := range global.Activations {
		if _, isGroup := global.Groups[activation.Neighbor]; isGroup {
			r.Activations[activation] = on
		}
	}
	addActivations(r, drivers.IPv4Unicast, settings)
	for mode, lines := range settings.After("address-family ") {
		addActivations(r, show.FamilyOfMode(mode), lines)
	}
	for line := range settings.After("") {
		line, negated := strings.CutPrefix(line, "no ")
		switch f := conftree.Words(strings.Fields(line)); { // the names of groups keep their case
		case f.Starts("bgp", "listen", "range", "*", "peer-group", "*") && !negated:
			if prefix, err := netip.ParsePrefix(f[3]); err == nil {
				r.Ranges[prefix.Masked()] = intent.Neighbor{Group: f[5]}
			}
		case f.Starts("neighbor", "interface", "*", "peer-group", "*") && !negated:
			for _, port := range portsIn(f[2]) {
				r.Ports[port] = intent.Neighbor{Group: f[4]}
			}
		case f.Starts("neighbor", "*", "*") && (!negated || f[2] == "shutdown"):
			if address, err := netip.ParseAddr(f[1]); err == nil {
				key := withFullZone(address)
				r.Static[key] = withSetting(r.Static[key], address.String(), f[2:], negated)
			} else {
				r.Groups[f[1]] = withSetting(r.Groups[f[1]], f[1], f[2:], negated)
			}
		}
	}
	return r
}

func addActivations(r intent.Router, family drivers.Family, settings *conftree.Section) {
	for line := range settings.After("") {
		line, negated := strings.CutPrefix(line, "no ")
		if f := conftree.Words(strings.Fields(line)); f.Is("neighbor", "*", "activate") {
			name := f[1]
			if address, err := netip.ParseAddr(name); err == nil {
				name = address.String()
			}
			r.Activations[intent.Activation{Neighbor: name, Family: family}] = !negated
		}
	}
}

func withSetting(n intent.Neighbor, name string, setting conftree.Words, negated bool) intent.Neighbor {
	n.Printed = name
	switch {
	case setting.Starts("shutdown"):
		n.Shut, n.Unshut = !negated, negated
	case setting.Starts("remote-as"):
		n.RemoteAS = setting.At(1)
	case setting.Is("peer", "group", "*"), setting.Is("peer-group", "*"):
		n.Group = setting[len(setting)-1]
	}
	return n.Need(setting)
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
		for _, line := range (&mergeRules{}).Normalize("interface " + item) {
			ports = append(ports, strings.TrimPrefix(line, "interface "))
		}
	}
	return ports
}

func fullPortName(short string) string { return cmp.Or(portsIn(short)...) }

// withFullZone spells out the port of a link-local address, such as fe80::1%Et1.
func withFullZone(address netip.Addr) netip.Addr {
	if address.Zone() == "" {
		return address
	}
	return address.WithZone(fullPortName(address.Zone()))
}

func addSubnets(subnets intent.Subnets, port string, settings *conftree.Section) {
	vrf := cmp.Or(settings.Value("vrf forwarding "), settings.Value("vrf "), parse.DefaultVRF)
	for _, command := range []string{"ip address ", "ipv6 address "} {
		for tail := range settings.After(command) {
			subnets.Add(vrf, port, conftree.Keywords(strings.TrimPrefix(tail, "virtual ")).At(0))
		}
	}
}
