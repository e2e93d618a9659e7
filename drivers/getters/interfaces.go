package getters

import (
	"math/big"

	"goproxy/value"
)

// Interfaces is get_interfaces.
type Interfaces []Interface

// Interface is the state of a port or a logical interface.
type Interface struct {
	Name, Description, MAC string
	Up, Enabled            bool
	// LastFlapped is in seconds, or -1.
	LastFlapped float64
	MTU         int
	// Speed is in Mbit/s.
	Speed float64
	// Members are a port-channel's ports, where the platform lists them. NAPALM's result does not have them.
	Members []string
}

// Value implements [Result].
func (all Interfaces) Value() any {
	return keyed(all, func(i Interface) (_, _ any) {
		return i.Name, value.NewDict("is_up", i.Up, "is_enabled", i.Enabled, "description", i.Description,
			"last_flapped", i.LastFlapped, "mtu", i.MTU, "speed", i.Speed, "mac_address", i.MAC)
	})
}

// Counters is get_interfaces_counters.
type Counters []PortCounters

// PortCounters is the traffic of one interface.
type PortCounters struct {
	Name   string
	TX, RX Traffic
}

// Traffic is what went one way.
type Traffic struct {
	Octets, Unicast, Multicast, Broadcast, Discards, Errors Counter
}

// Counter is a 64-bit counter, which a device may not keep.
type Counter struct {
	Count uint64
	Known bool
}

// Value returns the exact count, or -1.
func (c Counter) Value() any {
	if !c.Known {
		return -1
	}
	return value.Int(new(big.Int).SetUint64(c.Count))
}

// Value implements [Result].
func (all Counters) Value() any {
	return keyed(all, func(p PortCounters) (_, _ any) {
		return p.Name, value.NewDict(
			"tx_octets", p.TX.Octets.Value(), "rx_octets", p.RX.Octets.Value(),
			"tx_unicast_packets", p.TX.Unicast.Value(), "rx_unicast_packets", p.RX.Unicast.Value(),
			"tx_multicast_packets", p.TX.Multicast.Value(), "rx_multicast_packets", p.RX.Multicast.Value(),
			"tx_broadcast_packets", p.TX.Broadcast.Value(), "rx_broadcast_packets", p.RX.Broadcast.Value(),
			"tx_discards", p.TX.Discards.Value(), "rx_discards", p.RX.Discards.Value(),
			"tx_errors", p.TX.Errors.Value(), "rx_errors", p.RX.Errors.Value(),
		)
	})
}

// Addresses is get_interfaces_ip.
type Addresses []InterfaceAddresses

// InterfaceAddresses are those of one routed interface, the primary first.
type InterfaceAddresses struct {
	Name       string
	IPv4, IPv6 []Address
	// Sparse leaves a nil family out of the result, as NAPALM does on every platform but EOS.
	Sparse bool
}

// Address is an IP address and the length of its subnet's prefix.
type Address struct {
	IP           string
	PrefixLength int
}

// Value implements [Result].
func (all Addresses) Value() any {
	entry := func(a Address) (_, _ any) { return a.IP, value.NewDict("prefix_length", a.PrefixLength) }
	return keyed(all, func(i InterfaceAddresses) (_, _ any) {
		families := &value.Dict{}
		if i.IPv4 != nil || !i.Sparse {
			families.Set("ipv4", keyed(i.IPv4, entry))
		}
		if i.IPv6 != nil || !i.Sparse {
			families.Set("ipv6", keyed(i.IPv6, entry))
		}
		return i.Name, families
	})
}

// Optics is get_optics.
type Optics []Transceiver

// Transceiver is the module in one port.
type Transceiver struct {
	Port     string
	Channels []Channel
}

// Channel is one lane of a transceiver. Power is in dBm, and current in mA.
type Channel struct {
	Index                                int
	InputPower, OutputPower, BiasCurrent Level
}

// Level is a measurement. What the device does not tell is 0.
type Level struct {
	Instant, Avg, Min, Max float64
}

func (l Level) value() any {
	return value.NewDict("instant", l.Instant, "avg", l.Avg, "min", l.Min, "max", l.Max)
}

// Value implements [Result].
func (all Optics) Value() any {
	channel := func(c Channel) any {
		return value.NewDict("index", c.Index, "state", value.NewDict(
			"input_power", c.InputPower.value(), "output_power", c.OutputPower.value(), "laser_bias_current", c.BiasCurrent.value()))
	}
	return keyed(all, func(t Transceiver) (_, _ any) {
		return t.Port, value.NewDict("physical_channels", value.NewDict("channel", listed(t.Channels, channel)))
	})
}
