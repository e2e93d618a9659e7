// Package ipaddr reads, prints and classifies IP addresses as Python 3.10's
// ipaddress module does, which is what Salt's filters and functions show.
package ipaddr

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"goproxy/value"
)

// ParseAddr reads an address without a prefix length: a text, an integer, or 4 or 16 bytes.
func ParseAddr(v any) (netip.Addr, error) {
	var addr netip.Addr
	switch v := v.(type) {
	case string:
		if !strings.Contains(v, "/") && strings.Count(v, "%") < 2 {
			addr, _ = netip.ParseAddr(v)
		}
	case value.Bytes:
		addr, _ = netip.AddrFromSlice([]byte(v))
	case bool:
		addr = netip.IPv4Unspecified()
		if v {
			addr = addr.Next()
		}
	case int:
		addr = fromNumber(big.NewInt(int64(v)))
	case *big.Int:
		addr = fromNumber(v)
	}
	if !addr.IsValid() {
		return addr, fmt.Errorf("%.100s is not an IPv4 or IPv6 address", value.Repr(v))
	}
	return addr, nil
}

func fromNumber(n *big.Int) netip.Addr {
	switch {
	case n.Sign() < 0 || n.BitLen() > 128:
		return netip.Addr{}
	case n.BitLen() <= 32:
		return netip.AddrFrom4([4]byte(n.FillBytes(make([]byte, 4))))
	}
	return netip.AddrFrom16([16]byte(n.FillBytes(make([]byte, 16))))
}

// Format prints an address. Unlike [netip.Addr.String], it keeps an
// IPv4-mapped address in hexadecimal.
func Format(addr netip.Addr) string {
	if !addr.Is4In6() {
		return addr.String()
	}
	b := addr.As16()
	text := fmt.Sprintf("::ffff:%x:%x", binary.BigEndian.Uint16(b[12:]), binary.BigEndian.Uint16(b[14:]))
	if addr.Zone() != "" {
		text += "%" + addr.Zone()
	}
	return text
}

// ReversePointer returns the name of an address's PTR record.
func ReversePointer(addr netip.Addr) string {
	labels, suffix := strings.Split(addr.String(), "."), ".in-addr.arpa"
	if addr.Is6() {
		labels, suffix = strings.Split(fmt.Sprintf("%x", addr.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + suffix
}

// Interface is an address with a prefix length. Unlike a [netip.Prefix], it may have a zone.
type Interface struct {
	Addr netip.Addr
	Bits int
}

// ParseInterface reads an address with an optional prefix length, netmask or
// wildcard mask, which follows a slash or is the second of a tuple.
func ParseInterface(v any) (Interface, error) {
	address, mask, masked := v, "", false
	switch v := v.(type) {
	case string:
		address, mask, masked = strings.Cut(v, "/")
	case value.Tuple:
		if len(v) > 0 {
			address = v[0]
		}
		if masked = len(v) > 1; masked {
			mask = value.Str(v[1])
		}
	}
	addr, err := ParseAddr(address)
	if err != nil {
		return Interface{}, err
	}
	if !masked {
		return Interface{addr, addr.BitLen()}, nil
	}
	length, ok := prefixLength(mask, addr)
	if !ok {
		return Interface{}, fmt.Errorf("%.100q is not a prefix length or a mask for %s", mask, Format(addr))
	}
	return Interface{addr, length}, nil
}

func prefixLength(mask string, addr netip.Addr) (int, bool) {
	if n, err := strconv.ParseUint(mask, 10, 8); err == nil {
		return int(n), int(n) <= addr.BitLen()
	}
	dotted, err := netip.ParseAddr(mask)
	if err != nil || !dotted.Is4() || !addr.Is4() {
		return 0, false
	}
	netmask := binary.BigEndian.Uint32(dotted.AsSlice())
	for _, m := range []uint32{netmask, ^netmask} {
		if ones := bits.OnesCount32(m); ones+bits.TrailingZeros32(m) == 32 {
			return ones, true
		}
	}
	return 0, false
}

// ParseNetwork is like [ParseInterface], but refuses an address that has host bits set.
func ParseNetwork(v any) (Interface, error) {
	i, err := ParseInterface(v)
	if err == nil && i != i.Network() {
		return Interface{}, fmt.Errorf("%s has host bits set", i)
	}
	return i, err
}

func (i Interface) String() string { return Format(i.Addr) + "/" + strconv.Itoa(i.Bits) }
