package eos

import (
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A peer that an access list cuts off sends no notice. Its session stays Established until the hold time is over.

// silences remembers since when peers have been cut off.
type silences struct {
	since map[peerKey]time.Time
	// changed is when the running config last changed, and so the start of any silence that since lacks.
	changed time.Time
}

type peerKey struct {
	vrf     string
	address netip.Addr
}

func (s silences) start(peer peerKey) time.Time {
	if at, known := s.since[peer]; known {
		return at
	}
	return s.changed
}

// quiet returns how long ago a peer was last heard.
func (n network) quiet(r bgpRouter, p bgpPeer) time.Duration {
	heard := n.now
	if p.filtered {
		heard = n.silences.start(peerKey{r.vrf, p.address})
	}
	if keepalive, _ := r.timers(p); n.onlyKeepalives {
		heard = heard.Truncate(time.Duration(keepalive) * time.Second)
	}
	return n.now.Sub(heard)
}

// filters reports whether the inbound IPv4 access list of a peer's port drops its BGP messages.
// It goes by protocol, source and "eq" alone.
func (n network) filters(p bgpPeer) (drops bool) {
	for binding := range n.port(p.link.port).settings.All("ip access-group ") {
		name, inbound := strings.CutSuffix(binding, " in")
		if !inbound || !p.address.Is4() {
			continue
		}
		for entry := range n.top.Find("ip access-list " + name).All("") {
			words := strings.Fields(entry) // NUMBER ACTION PROTOCOL SOURCE ...
			if len(words) < 5 || words[1] != "permit" && words[1] != "deny" {
				continue
			}
			drops = true // unless an entry permits it
			source, _ := netip.ParsePrefix(words[3])
			if (words[2] == "ip" || words[2] == "tcp") &&
				(words[3] == "any" || source.Contains(p.address) || words[3] == "host" && words[4] == p.address.String()) &&
				(!slices.Contains(words, "eq") || slices.Contains(words, "bgp") || slices.Contains(words, "179")) {
				return words[1] == "deny"
			}
		}
	}
	return drops
}
