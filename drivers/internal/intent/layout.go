package intent

import (
	"net/netip"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
)

var _ drivers.Layout = Peers{}

// MissingPeers implements [drivers.Layout].
func (p Peers) MissingPeers(established []drivers.Peer) (missing []drivers.Peer) {
	isUp := map[drivers.Peer]bool{}
	for _, peer := range established {
		if vrf, address, ok := p.locate(peer); ok {
			for _, name := range []string{address.String(), address.WithZone("").String(), address.Zone()} {
				isUp[drivers.Peer{VRF: vrf, Address: name}] = true
			}
		}
	}
	for vrf, router := range p.Before.Routers {
		want := func(key, printed string, address netip.Addr) {
			if n, _ := router.find(address); n.Shut || isUp[drivers.Peer{VRF: vrf, Address: key}] {
				return
			}
			peer := drivers.Peer{VRF: vrf, Address: printed}
			if vrf == parse.DefaultVRF {
				peer.VRF = parse.GlobalVRF
			}
			missing = append(missing, peer)
		}
		for address, own := range router.Static {
			want(address.String(), own.Printed, address)
		}
		for port := range router.Ports {
			want(port, "the neighbour on "+port, netip.IPv6Unspecified().WithZone(port))
		}
	}
	return missing
}

// PortKey implements [drivers.Layout].
func (p Peers) PortKey(name string) string {
	if p.PortName != nil {
		if key := p.PortName(name); key != "" {
			return key
		}
	}
	return name
}

// Bundles implements [drivers.Layout].
func (p Peers) Bundles() map[string]string {
	bundles := map[string]string{}
	for name, port := range p.Links.before {
		if port.Bundle != "" {
			bundles[p.PortKey(name)] = p.PortKey(port.Bundle)
		}
	}
	return bundles
}

// RoutedPorts implements [drivers.Layout].
func (p Peers) RoutedPorts() (keys []string) {
	for _, ports := range p.Before.Subnets {
		for _, name := range ports {
			keys = append(keys, p.PortKey(name))
		}
	}
	return keys
}
