package match

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"goproxy/value"
)

// matchAddress looks in the grains ipv4 and ipv6.
func (s Subject) matchAddress(expression string) (bool, error) {
	network, err := parseNetwork(expression)
	if err != nil || network != network.Masked() {
		return false, fmt.Errorf("%w: %q is neither an address nor a network", ErrMalformed, expression)
	}
	grain := s.Grains.Get("ipv6")
	if network.Addr().Is4() {
		grain = s.Grains.Get("ipv4")
	}
	addresses := value.OneOrMany(grain)
	return slices.ContainsFunc(addresses, func(v any) bool {
		address, err := netip.ParseAddr(value.Str(v))
		return err == nil && network.Contains(address.WithZone(""))
	}), nil
}

// parseNetwork reads an address, alone or with a length, a netmask or a wildcard mask.
func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	address, suffix, _ := strings.Cut(text, "/")
	if mask, err := netip.ParseAddr(suffix); err == nil && mask.Is4() && !strings.Contains(address, ":") {
		word := binary.BigEndian.Uint32(mask.AsSlice())
		for _, netmask := range []uint32{word, ^word} {
			if length := bits.OnesCount32(netmask); length == bits.LeadingZeros32(^netmask) {
				return netip.ParsePrefix(fmt.Sprintf("%s/%d", address, length))
			}
		}
	}
	return netip.ParsePrefix(text)
}
