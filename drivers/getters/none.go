package getters

import (
	"context"

	"goproxy/drivers"
)

// None is the [Getters] of a platform that has none. Each refuses by name.
type None struct{}

var _ Getters = None{}

func lacks[R any](method string) (none R, _ error) { return none, Unsupported(method) }

// Interfaces refuses.
func (None) Interfaces(context.Context) (Interfaces, error) {
	return lacks[Interfaces]("get_interfaces")
}

// Counters refuses.
func (None) Counters(context.Context) (Counters, error) {
	return lacks[Counters]("get_interfaces_counters")
}

// Addresses refuses.
func (None) Addresses(context.Context) (Addresses, error) {
	return lacks[Addresses]("get_interfaces_ip")
}

// Optics refuses.
func (None) Optics(context.Context) (Optics, error) {
	return lacks[Optics]("get_optics")
}

// Environment refuses.
func (None) Environment(context.Context) (Environment, error) {
	return lacks[Environment]("get_environment")
}

// LLDPNeighbors refuses.
func (None) LLDPNeighbors(context.Context) (LLDPNeighbors, error) {
	return lacks[LLDPNeighbors]("get_lldp_neighbors")
}

// LLDPDetails refuses.
func (None) LLDPDetails(context.Context, string) (LLDPDetails, error) {
	return lacks[LLDPDetails]("get_lldp_neighbors_detail")
}

// ARPTable refuses.
func (None) ARPTable(context.Context, string) (ARPTable, error) {
	return lacks[ARPTable]("get_arp_table")
}

// MACTable refuses.
func (None) MACTable(context.Context) (MACTable, error) {
	return lacks[MACTable]("get_mac_address_table")
}

// VLANs refuses.
func (None) VLANs(context.Context) (VLANs, error) {
	return lacks[VLANs]("get_vlans")
}

// VRFs refuses.
func (None) VRFs(context.Context) (VRFs, error) {
	return lacks[VRFs]("get_network_instances")
}

// Routes refuses.
func (None) Routes(context.Context, RouteQuery) (Routes, error) {
	return lacks[Routes]("get_route_to")
}

// BGPConfig refuses.
func (None) BGPConfig(context.Context) (BGPConfig, error) {
	return lacks[BGPConfig]("get_bgp_config")
}

// BGPNeighbors refuses.
func (None) BGPNeighbors(context.Context) (BGPNeighbors, error) {
	return lacks[BGPNeighbors]("get_bgp_neighbors")
}

// BGPSessions refuses.
func (None) BGPSessions(context.Context, string) (BGPSessions, error) {
	return lacks[BGPSessions]("get_bgp_neighbors_detail")
}

// NTPServers refuses.
func (None) NTPServers(context.Context) (NTPServers, error) {
	return lacks[NTPServers]("get_ntp_servers")
}

// NTPPeers refuses.
func (None) NTPPeers(context.Context) (NTPPeers, error) {
	return lacks[NTPPeers]("get_ntp_peers")
}

// NTPStats refuses.
func (None) NTPStats(context.Context) (NTPStats, error) {
	return lacks[NTPStats]("get_ntp_stats")
}

// SNMP refuses.
func (None) SNMP(context.Context) (SNMP, error) {
	return lacks[SNMP]("get_snmp_information")
}

// Users refuses.
func (None) Users(context.Context) (Users, error) {
	return lacks[Users]("get_users")
}

// Config refuses.
func (None) Config(context.Context, drivers.Store, ConfigForm) (string, error) {
	return lacks[string]("get_config with full or sanitized")
}

// Ping refuses.
func (None) Ping(context.Context, PingQuery) (Ping, error) {
	return lacks[Ping]("ping")
}

// Traceroute refuses.
func (None) Traceroute(context.Context, TracerouteQuery) (Traceroute, error) {
	return lacks[Traceroute]("traceroute")
}
