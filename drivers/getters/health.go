package getters

import (
	"context"
	"time"

	"goproxy/drivers"
)

// MLAGReader is the [Getters] of a platform that can tell the state of MLAG.
type MLAGReader interface {
	MLAG(ctx context.Context) (MLAG, error)
}

// ReadMLAG is the getter of MLAG for any platform. One that is no [MLAGReader] refuses.
func ReadMLAG(g Getters, ctx context.Context) (MLAG, error) { //nolint:revive // the shape of a method expression, like the other getters
	if reader, ok := g.(MLAGReader); ok {
		return reader.MLAG(ctx)
	}
	return lacks[MLAG]("reading MLAG")
}

// MLAG is a switch's side of a pair that shares port-channels. It is zero where none is configured.
type MLAG struct {
	Active, Connected bool
	// PeerLinkUp and LocalInterfaceUp are about the way to the peer, at layers 2 and 3.
	PeerLinkUp, LocalInterfaceUp bool
	// PeerLink is the port-channel to the peer.
	PeerLink string
	Ports    []MLAGPort
}

// MLAGPort is a port-channel that the pair shares.
type MLAGPort struct {
	ID, Name string
	// Up is set if it is active on this switch, and Full if it is on both.
	Up, Full bool
}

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

// PeerStateReader is the [Getters] of a platform that can tell more of a session than a [PeerReader].
type PeerStateReader interface {
	// PeerStates has the sessions that are established, and is as strict as [PeerReader.EstablishedPeers].
	PeerStates(ctx context.Context) ([]PeerState, error)
}

// PeerState is an established BGP session.
type PeerState struct {
	drivers.Peer
	// Quiet is how long ago the peer was last heard, and Keepalive how often it must speak.
	// Keepalive is zero if it need not, or if the platform does not tell.
	Quiet, Keepalive time.Duration
	// Prefixes counts what is taken from the peer in each address family that both ends have enabled.
	Prefixes map[drivers.Family]int
}

// Lateness is how long after its time a keepalive may come.
const Lateness = 5 * time.Second

// Overdue reports whether a peer with these times of a [PeerState] has missed a keepalive.
func Overdue(quiet, keepalive time.Duration) bool { return keepalive > 0 && quiet > keepalive+Lateness }

// Uncounted stands for a number of prefixes that the device does not tell.
const Uncounted = -1

// ReadPeerStates returns as much of each established session as the platform tells.
func ReadPeerStates(g Getters, ctx context.Context) (states []PeerState, _ error) { //nolint:revive // the shape of a method expression, like the other getters
	if reader, ok := g.(PeerStateReader); ok {
		return reader.PeerStates(ctx)
	}
	peers, err := ReadPeers(g, ctx)
	for _, peer := range peers {
		states = append(states, PeerState{Peer: peer})
	}
	return states, err
}

// StrictReader is the [Getters] of a platform whose getters can be told to take
// a reply of an unknown shape for an error, where they would find nothing in it.
type StrictReader interface {
	Strict() Getters
}
