package net

import (
	"context"

	"goproxy/drivers/getters"
	"goproxy/internal/modules/napalm"
	"goproxy/proxy"
	"goproxy/value"
)

// getterFunctions read a device's state.
func getterFunctions() []proxy.Function {
	optional := func(name string) value.Param { return value.Optional(name, nil) }
	return []proxy.Function{
		napalm.Function("interfaces", "get_interfaces", "Return each interface's state, description, speed, MTU and MAC address."),
		napalm.Function("ipaddrs", "get_interfaces_ip", "Return each interface's IPv4 and IPv6 addresses."),
		napalm.Function("environment", "get_environment", "Return the state of fans, temperatures, power, CPU and memory."),
		napalm.Function("optics", "get_optics", "Return each transceiver's light levels and bias current."),
		napalm.Function("ping", "ping", "Have the device ping a destination.", value.Required("destination"),
			optional("source"), optional("ttl"), optional("timeout"), optional("size"), optional("count"), optional("vrf")),
		napalm.Function("traceroute", "traceroute", "Have the device trace the route to a destination.", value.Required("destination"),
			optional("source"), optional("ttl"), optional("timeout"), optional("vrf")),
		{
			Name: "lldp", Doc: "Describe the LLDP neighbours of each interface, or of one.",
			Params: value.Params{value.Optional("interface", "")}, Effect: proxy.Reads, Run: lldp,
		}, {
			Name: "arp", Doc: "Return the ARP entries that match all the arguments given.",
			Params: value.Params{value.Optional("interface", ""), value.Optional("ipaddr", ""), value.Optional("macaddr", "")},
			Effect: proxy.Reads, Run: arp,
		}, {
			Name: "mac", Doc: "Return the entries of the MAC address table that match all the arguments given.",
			Params: value.Params{value.Optional("address", ""), value.Optional("interface", ""), value.Optional("vlan", 0)},
			Effect: proxy.Reads, Run: mac,
		},
	}
}

func lldp(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	neighbors, err := napalm.Get(ctx, call, func(g getters.Getters, ctx context.Context) (getters.LLDPDetails, error) {
		return g.LLDPDetails(ctx, "")
	})
	port := args.Text("interface")
	neighbors = napalm.Where(neighbors, port, func(n getters.LLDPDetail) string { return n.LocalPort })
	if port != "" && len(neighbors) == 0 {
		return answer(value.NewDict(port, nil), err)
	}
	return napalm.Report(neighbors, err)
}

func arp(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	table, err := napalm.Get(ctx, call, func(g getters.Getters, ctx context.Context) (getters.ARPTable, error) { return g.ARPTable(ctx, "") })
	table = napalm.Where(table, args.Text("interface"), func(e getters.ARPEntry) string { return e.Interface })
	table = napalm.Where(table, args.Text("ipaddr"), func(e getters.ARPEntry) string { return e.IP })
	table = napalm.Where(table, args.Text("macaddr"), func(e getters.ARPEntry) string { return e.MAC })
	return napalm.Report(table, err)
}

func mac(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	table, err := napalm.Get(ctx, call, getters.Getters.MACTable)
	vlan, _ := args.Get("vlan").(int) // Salt ignores any other type
	table = napalm.Where(table, vlan, func(e getters.MACEntry) int { return e.VLAN })
	table = napalm.Where(table, args.Text("address"), func(e getters.MACEntry) string { return e.MAC })
	table = napalm.Where(table, args.Text("interface"), func(e getters.MACEntry) string { return e.Interface })
	return napalm.Report(table, err)
}
