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

// Family is a BGP address family. One that has no constant goes by the platform's name.
type Family string

// The common address families.
const (
	IPv4Unicast Family = "IPv4 unicast"
	IPv6Unicast Family = "IPv6 unicast"
	EVPN        Family = "EVPN"
)

// FamilyIntent is a [BGPIntent] that knows address families.
type FamilyIntent interface {
	// DropsFamily reports whether a family is deactivated for a peer.
	DropsFamily(peer Peer, family Family) bool
	// DropsRoutes reports whether the change removes the last use of a family's routes.
	DropsRoutes(family Family) bool
}

// DynamicIntent is an [Intent] of a platform that makes interfaces of its own.
type DynamicIntent interface {
	// IsDynamic reports whether a link is one that the device makes, renames and removes by itself.
	IsDynamic(name string) bool
}

// MLAGIntent is an [Intent] that knows MLAG.
type MLAGIntent interface {
	// HasMLAG reports whether a peering is configured, and not shut, before the change.
	HasMLAG() bool
	DropsMLAG() bool
	DropsMLAGPort(name string) bool
}

// Layout is an [Intent] that can tell what the config before the change has a use for.
type Layout interface {
	// MissingPeers returns the neighbours that are configured, not shut, and not among those that are established.
	MissingPeers(established []Peer) []Peer
	// PortKey is what all spellings of an interface's name share. The methods below return such keys.
	PortKey(name string) string
	// Bundles has the port-channel of each member.
	Bundles() map[string]string
	// RoutedPorts are those that have an address.
	RoutedPorts() []string
}

// RemovalIntent is an [Intent] that can judge the removal of stale config, which nobody has spelt out. Beside
// what is dropped, it counts what loses a setting that it works by. In doubt, the answer is yes.
type RemovalIntent interface {
	// MayLose reports whether the state of any link, or of any BGP session, is worth reading.
	MayLose() (links, peers bool)
	LosesLink(name string) bool
	LosesPeer(peer Peer) bool
	LosesMLAG() bool
}
