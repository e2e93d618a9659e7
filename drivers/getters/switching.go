package getters

import "goproxy/value"

// LLDPNeighbors is get_lldp_neighbors.
type LLDPNeighbors []LLDPNeighbor

// LLDPNeighbor is a device that was heard on a local port.
type LLDPNeighbor struct {
	LocalPort, Hostname, Port string
}

// Value implements [Result].
func (all LLDPNeighbors) Value() any {
	return grouped(all, func(n LLDPNeighbor) (_, _ any) {
		return n.LocalPort, value.NewDict("hostname", n.Hostname, "port", n.Port)
	})
}

// LLDPDetails is get_lldp_neighbors_detail.
type LLDPDetails []LLDPDetail

// LLDPDetail is all that a neighbour says of itself.
type LLDPDetail struct {
	LLDPNeighbor
	// Parent is the local port's aggregate, or the port itself.
	Parent                                        string
	PortDescription, SystemDescription, ChassisID string
	// Capabilities and Enabled are sorted, and have NAPALM's names.
	Capabilities, Enabled []string
}

// Value implements [Result].
func (all LLDPDetails) Value() any {
	return grouped(all, func(n LLDPDetail) (_, _ any) {
		return n.LocalPort, value.NewDict(
			"parent_interface", n.Parent, "remote_port", n.Port, "remote_port_description", n.PortDescription,
			"remote_system_name", n.Hostname, "remote_system_description", n.SystemDescription, "remote_chassis_id", n.ChassisID,
			"remote_system_capab", value.ListOf(n.Capabilities), "remote_system_enable_capab", value.ListOf(n.Enabled),
		)
	})
}

// ARPTable is get_arp_table.
type ARPTable []ARPEntry

// ARPEntry has its age in seconds, or -1.
type ARPEntry struct {
	Interface, MAC, IP string
	Age                float64
}

// Value implements [Result].
func (all ARPTable) Value() any {
	return listed(all, func(e ARPEntry) any {
		return value.NewDict("interface", e.Interface, "mac", e.MAC, "ip", e.IP, "age", e.Age)
	})
}

// MACTable is get_mac_address_table.
type MACTable []MACEntry

// MACEntry tells where a unicast address is.
type MACEntry struct {
	MAC, Interface string
	VLAN, Moves    int
	Active, Static bool
	LastMove       float64
}

// Value implements [Result].
func (all MACTable) Value() any {
	return listed(all, func(e MACEntry) any {
		return value.NewDict("mac", e.MAC, "interface", e.Interface, "vlan", e.VLAN, "active", e.Active,
			"static", e.Static, "moves", e.Moves, "last_move", e.LastMove)
	})
}

// VLANs is get_vlans.
type VLANs []VLAN

// VLAN has its ID as text, as in NAPALM.
type VLAN struct {
	ID, Name   string
	Interfaces []string
}

// Value implements [Result].
func (all VLANs) Value() any {
	return keyed(all, func(v VLAN) (_, _ any) {
		return v.ID, value.NewDict("name", v.Name, "interfaces", value.ListOf(v.Interfaces))
	})
}
