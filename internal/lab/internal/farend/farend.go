// Package farend stands in for the devices around a simulated switch. Each keeps the settings that the
// switch's config first expected of it, until it is removed from that config. A later change is a mismatch.
package farend

import (
	"cmp"
	"net/netip"
)

// Terms are what two ends must agree on, such as their AS numbers, by the name of the far one.
type Terms map[string]string

// Meet returns the terms of the far ends that a config has. It is called before that config changes.
func (t Terms) Meet(configured Terms) Terms {
	met := Terms{}
	for name, terms := range configured {
		met[name] = cmp.Or(t[name], terms)
	}
	return met
}

// Accepts reports whether a far end agrees to some terms. A new one does.
func (t Terms) Accepts(name, terms string) bool { return cmp.Or(t[name], terms) == terms }

// A Peer is a BGP neighbour in the config, with what it inherits.
type Peer struct {
	VRF, Group        string
	Address           netip.Addr
	LocalAS, RemoteAS string
	Shut              bool
}

func (p Peer) name() string  { return p.VRF + " " + p.Address.String() }
func (p Peer) terms() string { return p.LocalAS + " " + p.RemoteAS }

// TermsOf returns the AS numbers that each peer must agree to.
func TermsOf(peers []Peer) Terms {
	terms := Terms{}
	for _, p := range peers {
		terms[p.name()] = p.terms()
	}
	return terms
}

// Establishes reports whether a session comes up, provided that the peer can be reached.
func (t Terms) Establishes(p Peer) bool { return !p.Shut && t.Accepts(p.name(), p.terms()) }

// Address returns the lowest host of a subnet other than own. It is not valid if the subnet has no room.
func Address(own netip.Prefix) netip.Addr {
	host := own.Masked().Addr()
	if own.Bits() < host.BitLen()-1 {
		host = host.Next()
	}
	if host == own.Addr() {
		host = host.Next()
	}
	if !own.Contains(host) {
		return netip.Addr{}
	}
	return host
}
