package drivers

// IntentReader is offered by a [Syntax] that can tell what a change takes down
// on purpose. It contacts no device.
type IntentReader interface {
	Intent(change Configs) Intent
}

// Intent is what a change shuts or removes, as opposed to what it breaks.
// Names are in any form that the platform's getters give. In doubt, the answer is no.
type Intent interface {
	DropsLink(name string) bool
	// DropsLLDP is about the neighbours that are heard on a local port.
	DropsLLDP(port string) bool
}

// BGPIntent is an [Intent] that knows BGP.
type BGPIntent interface {
	DropsPeer(peer Peer) bool
	// Successors returns the new neighbours that take the place of removed ones.
	// Only by coming up do they show that their addresses are not mistakes.
	Successors() []Peer
}

// Peer is a BGP neighbour. The default VRF is "global", as in the getters.
type Peer struct {
	VRF, Address string
}

// MLAGIntent is an [Intent] that knows MLAG.
type MLAGIntent interface {
	DropsMLAG() bool
	DropsMLAGPort(name string) bool
}
