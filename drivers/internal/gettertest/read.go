// Package gettertest tests any platform's getters against recorded and hand-written output.
package gettertest

import (
	"context"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/value"
)

// Device is all that can be read from a device.
type Device struct {
	Facts   func(context.Context) (drivers.Facts, error)
	Getters getters.Getters
}

// Read runs a getter by the name of its folder of recordings.
func (d Device) Read(ctx context.Context, getter string) (any, error) {
	switch getter {
	case "get_facts":
		f, err := d.Facts(ctx)
		return value.NewDict("hostname", f.Hostname, "fqdn", f.FQDN, "vendor", f.Vendor, "model", f.Model, "serial_number", f.Serial,
			"os_version", f.OSVersion, "uptime", f.Uptime.Seconds(), "interface_list", value.ListOf(f.Interfaces)), err
	case "get_config", "get_config_sanitized":
		configs := value.NewDict("candidate", "")
		for _, store := range []drivers.Store{drivers.Startup, drivers.Running} {
			text, err := d.Getters.Config(ctx, store, getters.ConfigForm{Sanitized: getter != "get_config"})
			if err != nil {
				return nil, err
			}
			configs.Set(string(store), text)
		}
		return configs, nil
	}
	result, err := Get(ctx, d.Getters, getter)
	if err != nil {
		return nil, err
	}
	return result.Value(), nil
}

// Get runs a getter with the arguments that the recordings were made with.
func Get(ctx context.Context, g getters.Getters, getter string) (getters.Result, error) {
	const destination = "8.8.8.8" // only a word in a command that goes to a stand-in
	switch getter {
	case "get_arp_table":
		return g.ARPTable(ctx, "")
	case "get_arp_table_with_vrf":
		return g.ARPTable(ctx, "TEST")
	case "get_bgp_config":
		return g.BGPConfig(ctx)
	case "get_bgp_neighbors":
		return g.BGPNeighbors(ctx)
	case "get_bgp_neighbors_detail":
		return g.BGPSessions(ctx, "")
	case "get_environment":
		return g.Environment(ctx)
	case "get_interfaces":
		return g.Interfaces(ctx)
	case "get_interfaces_counters":
		return g.Counters(ctx)
	case "get_interfaces_ip":
		return g.Addresses(ctx)
	case "get_lldp_neighbors":
		return g.LLDPNeighbors(ctx)
	case "get_lldp_neighbors_detail":
		return g.LLDPDetails(ctx, "")
	case "get_mac_address_table":
		return g.MACTable(ctx)
	case "get_network_instances":
		return g.VRFs(ctx)
	case "get_ntp_servers":
		return g.NTPServers(ctx)
	case "get_ntp_stats":
		return g.NTPStats(ctx)
	case "get_optics":
		return g.Optics(ctx)
	case "get_route_to", "get_route_to_longer":
		return g.Routes(ctx, getters.RouteQuery{Destination: "1.0.4.0/24", Protocol: "bgp", Longer: getter != "get_route_to"})
	case "get_route_to_ipv6":
		return g.Routes(ctx, getters.RouteQuery{Destination: "2001:db8::/32", Protocol: "direct"})
	case "get_snmp_information":
		return g.SNMP(ctx)
	case "get_users":
		return g.Users(ctx)
	case "get_vlans":
		return g.VLANs(ctx)
	case "ping":
		return g.Ping(ctx, getters.PingQuery{Destination: destination, Timeout: 2, Size: 100, Count: 5})
	case "traceroute":
		return g.Traceroute(ctx, getters.TracerouteQuery{Destination: destination, TTL: 255, Timeout: 2})
	}
	return nil, fmt.Errorf("the test knows no getter %s", getter)
}

// Peers lists the BGP peers that are up, each as VRF/ADDRESS, or returns "error".
func Peers(ctx context.Context, g getters.Getters) string {
	peers, err := getters.ReadPeers(g, ctx)
	if err != nil {
		return "error"
	}
	names := make([]string, len(peers))
	for i, peer := range peers {
		names[i] = peer.VRF + "/" + peer.Address
	}
	return strings.Join(names, " ")
}
