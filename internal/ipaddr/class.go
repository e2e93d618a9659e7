package ipaddr

import (
	"net/netip"
	"strings"
)

// IsPrivate reports whether addr is set aside from the public internet. That
// is wider than [netip.Addr.IsPrivate]: it takes in documentation ranges, for one.
func IsPrivate(addr netip.Addr) bool {
	return within(addr.Unmap(), `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
		192.0.0.0/29 192.0.0.170/31 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24
		203.0.113.0/24 240.0.0.0/4 ::/127 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`)
}

// IsLoopback reports whether addr is a loopback address.
func IsLoopback(addr netip.Addr) bool { return !addr.Is4In6() && addr.IsLoopback() }

// Is reports whether i is of the kind that one of Salt's filter options names,
// such as "private" or "link-local". As in Salt, an unknown option excludes nothing.
func (i Interface) Is(option string) bool {
	addr := i.Addr
	alone := addr.Is4() || i.Bits == addr.BitLen()
	switch option {
	case "global", "public":
		return !IsPrivate(addr)
	case "private":
		return IsPrivate(addr)
	case "link-local", "linklocal", "link_local", "ll":
		return within(addr, "169.254.0.0/16 fe80::/10")
	case "site-local", "site_local", "sl":
		return within(addr, "fec0::/10")
	case "loopback", "lo":
		return alone && IsLoopback(addr)
	case "unspecified":
		return alone && addr.WithZone("").IsUnspecified()
	case "multicast":
		return within(addr, "224.0.0.0/4 ff00::/8")
	case "reserved":
		return within(addr, "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9")
	}
	return true
}

func within(addr netip.Addr, prefixes string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if netip.MustParsePrefix(prefix).Contains(addr.WithZone("")) {
			return true
		}
	}
	return false
}
