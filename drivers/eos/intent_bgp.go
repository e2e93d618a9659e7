package eos

import (
	"cmp"
	"maps"
	"net/netip"
	"strings"
	"unicode"

	"goproxy/drivers/internal/intent"
)

func routersOf(config outline) map[string]intent.Router {
	routers := map[string]intent.Router{}
	for _, top := range config.all("router bgp ") {
		global := routerOf(top, intent.Router{})
		routers[defaultVRF] = global
		for vrf, settings := range top.all("vrf ") {
			if vrf != defaultVRF {
				routers[vrf] = routerOf(settings, global)
			}
		}
	}
	return routers
}

func routerOf(settings outline, global intent.Router) intent.Router {
	r := intent.NewRouter()
	r.Shut = global.Shut || settings.has("shutdown")
	maps.Copy(r.Groups, global.Groups)
	for line := range settings.all("") {
		line, negated := strings.CutPrefix(line, "no ")
		switch f := words(strings.Fields(line)); { // the names of groups keep their case
		case f.start("bgp", "listen", "range", anyWord, "peer-group", anyWord) && !negated:
			if prefix, err := netip.ParsePrefix(f[3]); err == nil {
				r.Ranges[prefix.Masked()] = intent.Neighbor{Group: f[5]}
			}
		case f.start("neighbor", "interface", anyWord, "peer-group", anyWord) && !negated:
			for _, port := range portsIn(f[2]) {
				r.Ports[port] = intent.Neighbor{Group: f[4]}
			}
		case f.start("neighbor", anyWord, anyWord) && (!negated || f[2] == "shutdown"):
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

func withSetting(n intent.Neighbor, name string, setting words, negated bool) intent.Neighbor {
	n.Printed = name
	switch {
	case setting.start("shutdown"):
		n.Shut, n.Unshut = !negated, negated
	case setting.start("remote-as"):
		n.RemoteAS = setting.at(1)
	case setting.is("peer", "group", anyWord), setting.is("peer-group", anyWord):
		n.Group = setting[len(setting)-1]
	}
	return n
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

func fullPortName(short string) string { return cmp.Or(portsIn(short)...) }

// withFullZone spells out the port of a link-local address, such as fe80::1%Et1.
func withFullZone(address netip.Addr) netip.Addr {
	if address.Zone() == "" {
		return address
	}
	return address.WithZone(fullPortName(address.Zone()))
}

func addSubnets(subnets intent.Subnets, port string, settings outline) {
	vrf := cmp.Or(settings.after("vrf forwarding "), settings.after("vrf "), defaultVRF)
	for _, command := range []string{"ip address ", "ipv6 address "} {
		for tail := range settings.all(command) {
			subnets.Add(vrf, port, keywords(strings.TrimPrefix(tail, "virtual ")).at(0))
		}
	}
}
