package ipaddr

import (
	"math/big"
	"net"
	"net/netip"

	"goproxy/value"
)

// MaxHosts is how many addresses [Interface.Hosts] lists: those of an IPv4 /12.
const MaxHosts = 1 << 20

func (i Interface) prefix() netip.Prefix { return netip.PrefixFrom(i.Addr, i.Bits).Masked() }

// Network returns i without its host bits.
func (i Interface) Network() Interface {
	if first := i.prefix().Addr(); first != i.Addr.WithZone("") {
		i.Addr = first
	}
	return i
}

// Contains reports whether addr is in i's network, whatever their zones.
func (i Interface) Contains(addr netip.Addr) bool { return i.prefix().Contains(addr.WithZone("")) }

// Netmask returns the prefix length as a mask.
func (i Interface) Netmask() netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(i.Bits, i.Addr.BitLen()))
	return mask
}

// Broadcast returns the last address of i's network.
func (i Interface) Broadcast() netip.Addr {
	octets := i.Addr.AsSlice()
	for n, mask := range i.Netmask().AsSlice() {
		octets[n] |= ^mask
	}
	last, _ := netip.AddrFromSlice(octets)
	return last
}

// Size returns the number of addresses in i's network.
func (i Interface) Size() *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(i.Addr.BitLen()-i.Bits))
}

// Hosts lists the usable addresses of i's network. Unless it has only one or
// two, that leaves out the first, and in IPv4 the last.
func (i Interface) Hosts() ([]netip.Addr, error) {
	if i.Size().Cmp(big.NewInt(MaxHosts)) > 0 {
		return nil, &value.LimitError{Limit: "number of hosts in a network", Max: MaxHosts}
	}
	hosts := make([]netip.Addr, i.Size().Int64())
	next := i.prefix().Addr()
	for n := range hosts {
		hosts[n], next = next, next.Next()
	}
	switch {
	case len(hosts) == 1:
		return []netip.Addr{i.Addr}, nil
	case len(hosts) == 2:
		return hosts, nil
	case i.Addr.Is4():
		return hosts[1 : len(hosts)-1], nil
	}
	return hosts[1:], nil
}
