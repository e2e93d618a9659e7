package show

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/value"
)

// ARPTable gives as an entry's age the time until it expires, as NAPALM does.
func (d Device) ARPTable(ctx context.Context, vrf string) (all getters.ARPTable, _ error) {
	if vrf != "" {
		return nil, getters.Unsupported("get_arp_table for one VRF")
	}
	reply, err := d.Call(ctx, netconf.Tag("get-arp-table-information", netconf.Tag("expiration-time"), netconf.Tag("no-resolve")))
	for _, entry := range reply.All("arp-table-entry") {
		all = append(all, getters.ARPEntry{
			Interface: entry.Text("interface-name"), MAC: parse.MAC(entry.Text("mac-address")), IP: parse.IP(entry.Text("ip-address")),
			Age: float64(parse.IntOr(entry.Text("time-to-expire"), -1)),
		})
	}
	return all, err
}

// MACTable reads the table of a switch, old or new, or else that of a router's bridge domains.
func (d Device) MACTable(ctx context.Context) (all getters.MACTable, _ error) {
	reply, err := d.Call(ctx, netconf.Tag("get-ethernet-switching-table-information", netconf.Tag("extensive")))
	if drivers.Rejected(err) && !isIdle(err) {
		reply, err = d.Call(ctx, netconf.Tag("get-bridge-mac-table", netconf.Tag("extensive")))
	}
	if isIdle(err) {
		return nil, nil
	}
	for _, table := range [...]struct{ entry, address, port, vlan string }{
		{"mac-table-entry", "mac-address", "mac-interface", "mac-vlan-tag"},
		{"l2ng-l2ald-mac-entry-vlan", "l2ng-l2-mac-address", "l2ng-l2-mac-logical-interface", "l2ng-l2-vlan-id"},
		{"l2ald-mac-entry", "l2-mac-address", "l2-mac-logical-interface", "l2-bridge-vlan"},
	} {
		for _, entry := range reply.All(table.entry) {
			if address := entry.Text(table.address); address != "" && address != "*" { // * stands for flooding
				all = append(all, getters.MACEntry{
					MAC: parse.MAC(address), Interface: entry.First(table.port).Text(), VLAN: parse.IntOr(entry.Text(table.vlan), 0),
					Active: true, Static: entry.Text("mac-type") == "Static",
				})
			}
		}
	}
	return all, err
}

// isIdle reports whether an RPC failed only because its feature is not in use.
func isIdle(err error) bool {
	return drivers.Rejected(err) && strings.Contains(err.Error(), "subsystem") && strings.Contains(err.Error(), "not running")
}

func (d Device) neighbors(ctx context.Context) ([]*netconf.Node, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-lldp-neighbors-information"))
	if isIdle(err) {
		return nil, nil
	}
	return reply.All("lldp-neighbor-information"), err
}

func localPort(neighbor *netconf.Node) string {
	return cmp.Or(neighbor.Text("lldp-local-interface"), neighbor.Text("lldp-local-port-id"))
}

// LLDPNeighbors is empty where LLDP is off.
func (d Device) LLDPNeighbors(ctx context.Context) (all getters.LLDPNeighbors, _ error) {
	neighbors, err := d.neighbors(ctx)
	for _, n := range neighbors {
		all = append(all, getters.LLDPNeighbor{
			LocalPort: localPort(n), Hostname: n.Text("lldp-remote-system-name"),
			Port: cmp.Or(n.Text("lldp-remote-port-id"), n.Text("lldp-remote-port-description")),
		})
	}
	return all, err
}

// LLDPDetails takes an RPC for each port that has a neighbour.
func (d Device) LLDPDetails(ctx context.Context, port string) (all getters.LLDPDetails, _ error) {
	ports := []string{port}
	if port == "" {
		neighbors, err := d.neighbors(ctx)
		if err != nil {
			return nil, err
		}
		ports = value.Map(neighbors, localPort)
		slices.Sort(ports)
	}
	for _, port := range slices.Compact(ports) {
		reply, err := d.Call(ctx, netconf.Tag("get-lldp-interface-neighbors", netconf.Leaf("interface-device", port)))
		if drivers.Rejected(err) && strings.Contains(err.Error(), "syntax error") { // older switches
			reply, err = d.Call(ctx, netconf.Tag("get-lldp-interface-neighbors-information", netconf.Leaf("interface-name", port)))
		}
		if err != nil {
			return nil, err
		}
		for _, n := range reply.All("lldp-neighbor-information") {
			all = append(all, detail(port, n))
		}
	}
	return all, nil
}

func detail(port string, n *netconf.Node) getters.LLDPDetail {
	return getters.LLDPDetail{
		LLDPNeighbor:      getters.LLDPNeighbor{LocalPort: port, Hostname: n.Text("lldp-remote-system-name"), Port: n.Text("lldp-remote-port-id")},
		Parent:            n.Text("lldp-local-parent-interface-name"),
		PortDescription:   n.Text("lldp-remote-port-description"),
		SystemDescription: n.First("lldp-remote-system-description").Text(),
		ChassisID:         parse.MAC(n.Text("lldp-remote-chassis-id")),
		Capabilities:      capabilities(n.Text("lldp-remote-system-capabilities-supported")),
		Enabled:           capabilities(n.Text("lldp-remote-system-capabilities-enabled")),
	}
}

// capabilities picks NAPALM's names, in order, out of a text such as "Bridge WLAN Access Point".
func capabilities(text string) []string {
	names := []string{"bridge", "docsis-cable-device", "other", "repeater", "router", "station", "telephone", "wlan-access-point"}
	return slices.DeleteFunc(names, func(name string) bool {
		first, _, _ := strings.Cut(name, "-")
		return !strings.Contains(strings.ToLower(text), first)
	})
}
