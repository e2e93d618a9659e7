// Package wiring tells a simulated switch what is plugged into it, beyond what it makes up from its config.
package wiring

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// Wiring is one switch's view of the network. Ports have the switch's own full names.
type Wiring struct {
	Links []Link
	Hosts []Host
}

// A Link is a cable to another switch, which LLDP shows.
type Link struct {
	Port, Neighbour, RemotePort string
}

// A Host is in the MAC table for as long as its port is up.
type Host struct {
	MAC  net.HardwareAddr
	VLAN int
	Port string
	// Address is set on the VLAN's router, whose ARP table has it.
	Address netip.Addr
}

// Dotted returns the MAC as Cisco and Arista print it.
func (h Host) Dotted() string {
	return fmt.Sprintf("%x.%x.%x", []byte(h.MAC[:2]), []byte(h.MAC[2:4]), []byte(h.MAC[4:]))
}

// LinkOn returns the link on a port, if it has one.
func (w Wiring) LinkOn(port string) (Link, bool) {
	if i := slices.IndexFunc(w.Links, func(l Link) bool { return l.Port == port }); i >= 0 {
		return w.Links[i], true
	}
	return Link{}, false
}

// HostsOn returns the hosts behind a port.
func (w Wiring) HostsOn(port string) []Host {
	return slices.DeleteFunc(slices.Clone(w.Hosts), func(h Host) bool { return h.Port != port })
}

// Resolved returns the hosts of the ARP table.
func (w Wiring) Resolved() []Host {
	return slices.DeleteFunc(slices.Clone(w.Hosts), func(h Host) bool { return !h.Address.IsValid() })
}
