package getters

import (
	"context"

	"goproxy/drivers"
)

// PeerReader is the [Getters] of a platform that can tell which BGP sessions are
// up, short of all that [Getters.BGPNeighbors] gives.
type PeerReader interface {
	// EstablishedPeers is empty where BGP is not in use. Unlike a getter, it takes
	// output that it does not understand for an error. Addresses are in their shortest form.
	EstablishedPeers(ctx context.Context) ([]drivers.Peer, error)
}

// ReadPeers returns the BGP peers that are up, on a [PeerReader] or any platform that has [Getters.BGPNeighbors].
func ReadPeers(g Getters, ctx context.Context) (peers []drivers.Peer, _ error) { //nolint:revive // the shape of a method expression, like the other getters
	if reader, ok := g.(PeerReader); ok {
		return reader.EstablishedPeers(ctx)
	}
	all, err := g.BGPNeighbors(ctx)
	for _, instance := range all {
		for _, session := range instance.Peers {
			if session.Up {
				peers = append(peers, drivers.Peer{VRF: instance.VRF, Address: session.Address})
			}
		}
	}
	return peers, err
}
