package junos

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
	"goproxy/internal/lab/junos/internal/config"
)

// The network around a switch is made up from its config, the same way every time: each
// port that is enabled and has a unit has a neighbour, with an address on each of its subnets.

const frontPorts = 48

// A port is an interface of any kind. Its settings are nil if the config does not mention it.
type port struct {
	name     string
	number   int
	settings *config.Node
}

func (s *Switch) ports() []port {
	section := s.running().Find("interfaces")
	var ports []port
	add := func(name string) {
		if !slices.ContainsFunc(ports, func(p port) bool { return p.name == name }) {
			ports = append(ports, port{name, len(ports), section.Find(name)})
		}
	}
	for n := range frontPorts {
		add("ge-0/0/" + strconv.Itoa(n))
	}
	for _, settings := range section.All("") {
		add(settings.Name())
	}
	return ports
}

func (p port) up() bool { return p.settings.Find("disable") == nil }

func (p port) status() string { return syntax.UpOrDown(p.up()) }

func (p port) isFront() bool { return strings.Contains(p.name, "/") }

// liveUnits returns the units on which a neighbour can be heard.
func (p port) liveUnits() []*config.Node {
	if !p.up() || strings.HasPrefix(p.name, "lo") {
		return nil
	}
	return slices.DeleteFunc(p.settings.All("unit"), func(unit *config.Node) bool { return unit.Find("disable") != nil })
}

func (p port) unitName(unit *config.Node) string { return p.name + "." + unit.Name() }

func (s *Switch) mac(p port) string {
	id := s.identity()
	return net.HardwareAddr{0x54, 0xe0, 0x32, id[0], id[1], byte(p.number)}.String()
}

func (p port) neighbourMAC() string {
	return fmt.Sprintf("02:00:00:00:%02x:%02x", p.number>>8, byte(p.number))
}

func (s *Switch) interfaceInformation(call *element) string {
	terse, only := call.has("terse"), call.value("interface-name")
	var ports []string
	for _, p := range s.ports() {
		if only != "" && only != p.name || call.has("routing-instance") {
			continue
		}
		fields := leaf("name", p.name) + leaf("admin-status", p.status()) + leaf("oper-status", p.status()) +
			leaf("description", p.settings.Find("description").Value())
		if !terse {
			fields += leaf("mtu", cmp.Or(p.settings.Find("mtu").Value(), "1514")) + leaf("speed", "1000mbps") +
				leaf("current-physical-address", s.mac(p)) + s.sinceBoot("interface-flapped")
		}
		for _, unit := range p.settings.All("unit") {
			fields += logicalInterface(p, unit, terse)
		}
		ports = append(ports, wrap("physical-interface", fields))
	}
	if only != "" && ports == nil {
		return rpcErrors(refusal("device %s not found", only))
	}
	return wrap(`interface-information junos:style="normal"`, ports...)
}

func logicalInterface(p port, unit *config.Node, terse bool) string {
	flag := "<iff-up/>\n"
	if unit.Find("disable") != nil {
		flag = "<iff-down/>\n"
	}
	fields := leaf("name", p.unitName(unit)) + leaf("description", unit.Find("description").Value()) + wrap("if-config-flags", flag)
	for _, family := range unit.All("family") {
		details := leaf("address-family-name", strings.Replace(family.Name(), "ethernet-switching", "eth-switch", 1))
		for _, prefix := range prefixes(family) {
			address := leaf("ifa-local", prefix.String())
			switch {
			case prefix.IsSingleIP():
				address = leaf("ifa-local", prefix.Addr().String())
			case !terse:
				address = leaf("ifa-destination", prefix.Masked().String()) + leaf("ifa-local", prefix.Addr().String())
			}
			details += wrap("interface-address", address)
		}
		fields += wrap("address-family", details)
	}
	return wrap("logical-interface", fields)
}

func prefixes(family *config.Node) (all []netip.Prefix) {
	for _, address := range family.All("address") {
		if prefix, err := netip.ParsePrefix(address.Name()); err == nil {
			all = append(all, prefix)
		}
	}
	return all
}

// lldpNeighbours lists all neighbours briefly, or those on one port in detail.
func (s *Switch) lldpNeighbours(only string) string {
	lldp := s.running().Find("protocols", "lldp")
	var neighbours []string
	for _, p := range s.ports() {
		setting := cmp.Or(lldp.Find("interface "+p.name), lldp.Find("interface all"))
		listens := setting != nil && setting.Find("disable") == nil && lldp.Find("disable") == nil
		link, wired := s.options.Wiring.LinkOn(p.name)
		if !listens || !p.isFront() || !p.up() || !wired && len(p.liveUnits()) == 0 || only != "" && only != p.name {
			continue
		}
		fields := leaf("lldp-local-parent-interface-name", "-") + leaf("lldp-remote-chassis-id-subtype", "Mac address") +
			leaf("lldp-remote-chassis-id", p.neighbourMAC()) + leaf("lldp-remote-port-id", cmp.Or(link.RemotePort, "ge-0/0/0")) +
			leaf("lldp-remote-system-name", cmp.Or(link.Neighbour, "neighbour"+strconv.Itoa(p.number)))
		if only == "" {
			fields = leaf("lldp-local-port-id", p.name) + fields
		} else {
			fields = leaf("lldp-local-interface", p.name) + fields + leaf("lldp-remote-port-description", "to "+s.hostname()) +
				wrap("lldp-system-description", leaf("lldp-remote-system-description", "Juniper Networks, Inc. "+model)) +
				leaf("lldp-remote-system-capabilities-supported", "Bridge Router") + leaf("lldp-remote-system-capabilities-enabled", "Bridge Router")
		}
		neighbours = append(neighbours, wrap("lldp-neighbor-information", fields))
	}
	return wrap("lldp-neighbors-information", neighbours...)
}

func (s *Switch) arpTable() string {
	var entries []string
	for _, p := range s.ports() {
		for _, unit := range p.liveUnits() {
			for _, own := range prefixes(unit.Find("family inet")) {
				if peer := peerOf(own); own.Contains(peer) {
					entries = append(entries, arpEntry(p.neighbourMAC(), peer, p.unitName(unit)))
				}
			}
		}
	}
	for _, host := range s.options.Wiring.Resolved() {
		entries = append(entries, arpEntry(host.MAC.String(), host.Address, fmt.Sprintf("irb.%d [%s.0]", host.VLAN, host.Port)))
	}
	return wrap(`arp-table-information junos:style="normal"`, entries...)
}

func arpEntry(mac string, address netip.Addr, unit string) string {
	return wrap("arp-table-entry", leaf("mac-address", mac), leaf("ip-address", address.String()),
		leaf("interface-name", unit), leaf("time-to-expire", " 1031"), wrap("arp-table-entry-flags", "<none/>\n"))
}

// peerOf returns the address next to the switch's own: the one below, unless that is the subnet's.
func peerOf(own netip.Prefix) netip.Addr {
	below, first := own.Addr().Prev(), own.Masked().Addr()
	if own.Contains(below) && (below != first || own.Bits() == below.BitLen()-1) {
		return below
	}
	return own.Addr().Next()
}

func (s *Switch) macTable() string {
	var entries []string
	ports := s.ports()
	for _, vlan := range s.running().Find("vlans").All("") {
		id := vlan.Find("vlan-id").Value()
		for _, p := range ports {
			for _, unit := range p.liveUnits() {
				members := strings.Fields(unit.Find("family ethernet-switching", "vlan", "members").Value())
				if slices.ContainsFunc(members, func(member string) bool { return member == vlan.Name() || member == id || member == "all" }) {
					entries = append(entries, macEntry(p.neighbourMAC(), vlan.Name(), id, p.unitName(unit)))
				}
			}
		}
	}
	for _, p := range slices.DeleteFunc(ports, func(p port) bool { return !p.up() }) {
		for _, host := range s.options.Wiring.HostsOn(p.name) {
			id := strconv.Itoa(host.VLAN)
			entries = append(entries, macEntry(host.MAC.String(), "vlan"+id, id, p.name+".0"))
		}
	}
	return wrap("l2ng-l2ald-rtb-macdb", entries...)
}

func macEntry(mac, vlanName, vlanID, unit string) string {
	return wrap(`l2ng-l2ald-mac-entry-vlan junos:style="extensive"`, leaf("l2ng-l2-mac-address", mac),
		leaf("l2ng-l2-mac-vlan-name", vlanName), leaf("l2ng-l2-vlan-id", vlanID), leaf("l2ng-l2-mac-logical-interface", unit))
}
