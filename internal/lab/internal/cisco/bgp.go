package cisco

import (
	"net/netip"
	"slices"

	"goproxy/internal/lab/internal/farend"
)

// A BGPPeer is a neighbour in the config, with what it inherits.
type BGPPeer struct {
	VRF               string
	Address           netip.Addr
	LocalAS, RemoteAS string
	Shut              bool
}

func (p BGPPeer) name() string  { return p.VRF + " " + p.Address.String() }
func (p BGPPeer) terms() string { return p.LocalAS + " " + p.RemoteAS }

// TermsOf returns the AS numbers that each peer must agree to.
func TermsOf(peers []BGPPeer) farend.Terms {
	terms := farend.Terms{}
	for _, p := range peers {
		terms[p.name()] = p.terms()
	}
	return terms
}

// Established reports whether a peer is on the subnet of a working port, and agrees with the config.
func (st *State) Established(peer BGPPeer) bool {
	reaches := func(p Port) bool {
		return p.Up && p.VRF == peer.VRF &&
			slices.ContainsFunc(slices.Concat(p.IPv4, p.IPv6), func(own netip.Prefix) bool { return own.Contains(peer.Address) })
	}
	return !peer.Shut && st.FarEnds.Accepts(peer.name(), peer.terms()) && slices.ContainsFunc(st.Ports(), reaches)
}
