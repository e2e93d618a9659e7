package show

import (
	"cmp"
	"context"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

// Interfaces lists the ports, and then their units, which share most of a port's state.
func (d Device) Interfaces(ctx context.Context) (getters.Interfaces, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-interface-information"))
	if err != nil {
		return nil, err
	}
	var ports, units getters.Interfaces
	for _, port := range reply.All("physical-interface") {
		state := getters.Interface{
			Name: port.Text("name"), Description: port.Text("description"),
			Up: port.Text("oper-status") == "up", Enabled: port.Text("admin-status") != "down",
			MAC:         cmp.Or(parse.MAC(port.Text("current-physical-address")), "None"), // as NAPALM prints Python's None
			LastFlapped: float64(cmp.Or(parse.IntOr(port.At("interface-flapped").Attr("seconds"), 0), -1)),
			MTU:         parse.IntOr(port.Text("mtu"), 0), Speed: speed(port),
		}
		ports = append(ports, state)
		for _, unit := range port.All("logical-interface") {
			state.Name, state.Description = unit.Text("name"), unit.Text("description")
			state.Enabled = unit.At("if-config-flags", "iff-down") == nil
			units = append(units, state)
		}
	}
	return append(ports, units...), nil
}

var rate = lazy.Regexp(`(\d+) ?(g?)`)

// speed is in Mbit/s, or -1.
func speed(port *netconf.Node) float64 {
	text := strings.ToLower(port.Text("speed"))
	if strings.HasPrefix(text, "auto") {
		text = strings.ToLower(port.Text("ethernet-autonegotiation", "link-partner-speed"))
	}
	match := rate().FindStringSubmatch(text)
	switch {
	case match == nil:
		return -1
	case match[2] == "g":
		return 1000 * float64(parse.IntOr(match[1], 0))
	}
	return float64(parse.IntOr(match[1], -1))
}

// Addresses lists the units that have one.
func (d Device) Addresses(ctx context.Context) (all getters.Addresses, _ error) {
	reply, err := d.Call(ctx, netconf.Tag("get-interface-information", netconf.Tag("terse")))
	if err != nil {
		return nil, err
	}
	for _, unit := range reply.All("logical-interface") {
		found := getters.InterfaceAddresses{Name: unit.Text("name"), IPv4: addresses(unit, "inet", 32), IPv6: addresses(unit, "inet6", 128), Sparse: true}
		if found.IPv4 != nil || found.IPv6 != nil {
			all = append(all, found)
		}
	}
	return all, nil
}

func addresses(unit *netconf.Node, familyName string, bits int) (all []getters.Address) {
	for _, family := range unit.All("address-family") {
		if family.Text("address-family-name") != familyName {
			continue
		}
		for _, local := range family.All("ifa-local") {
			address, length, _ := strings.Cut(local.Text(), "/")
			all = append(all, getters.Address{IP: parse.IP(address), PrefixLength: parse.IntOr(length, bits)})
		}
	}
	return all
}
