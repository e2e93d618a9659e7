package health

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/getters"
)

// session is what a platform tells of an established BGP session.
type session struct {
	peer             drivers.Peer
	quiet, keepalive time.Duration
	// families lacks those that the change deactivates.
	families map[drivers.Family]routes
}

type routes struct {
	count int
	// exempt is set if the change leaves no use for them.
	exempt bool
}

func bgpCheck(exempt exemptions) check {
	c := check{name: "bgp", one: "BGP session", many: "BGP sessions"}
	c.read = reader(getters.ReadPeerStates, func(established []getters.PeerState, seen reading) {
		for _, peer := range established {
			s := session{peer: peer.Peer, quiet: peer.Quiet, keepalive: peer.Keepalive, families: map[drivers.Family]routes{}}
			for family, count := range peer.Prefixes {
				if !exempt.family(peer.Peer, family) {
					s.families[family] = routes{count: count, exempt: exempt.routes(family)}
				}
			}
			deactivated := len(peer.Prefixes) > 0 && len(s.families) == 0
			seen[peerName(peer.Peer)] = part{level: up, exempt: deactivated || exempt.peer(peer.Peer), session: s}
		}
	})
	for _, peer := range exempt.whole.Successors() {
		c.successors = append(c.successors, peerName(peer))
	}
	slices.Sort(c.successors)
	return c
}

func peerName(peer drivers.Peer) string {
	if peer.VRF == "global" {
		return peer.Address
	}
	return peer.Address + " in VRF " + peer.VRF
}

// losses returns what is wrong with a session that is still established.
func (s session) losses(was session) (losses []string) {
	if getters.Overdue(s.quiet, s.keepalive) {
		losses = append(losses, fmt.Sprintf("has been silent for %s, though a keepalive is due every %s", s.quiet, s.keepalive))
	}
	for _, family := range slices.Sorted(maps.Keys(was.families)) {
		before, name := was.families[family], printable(string(family))
		switch now, enabled := s.families[family]; {
		case !enabled:
			losses = append(losses, "has lost the address family "+name)
		case before.exempt || before.count <= 0:
		case now.count == 0:
			losses = append(losses, fmt.Sprintf("has lost all its %s prefixes (it had %d)", name, before.count))
		case now.count == getters.Uncounted:
			losses = append(losses, fmt.Sprintf("had %s prefixes, which the device no longer counts", name))
		}
	}
	return losses
}

// uncounted names the families whose prefixes could not be checked.
func uncounted(before reading) (clauses []string) {
	for _, p := range before {
		for family, routes := range p.families {
			if routes.count == getters.Uncounted {
				clauses = append(clauses, printable(string(family))+" prefixes were not checked, since the device does not count them")
			}
		}
	}
	slices.Sort(clauses)
	return slices.Compact(clauses)
}
