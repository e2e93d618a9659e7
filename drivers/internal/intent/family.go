package intent

import "goproxy/drivers"

// Activation is an address family of a peer or of a group, which is named as in [Neighbor.Printed].
type Activation struct {
	Neighbor string
	Family   drivers.Family
}

// DropsFamily reports whether a line that activates a family for a peer goes, or one that deactivates it comes.
// A move to another group, or a change of the default, may be a slip.
func (p Peers) DropsFamily(peer drivers.Peer, family drivers.Family) bool {
	vrf, address, ok := p.locate(peer)
	before, after := p.Before.Routers[vrf], p.After.Routers[vrf]
	old, existed := before.find(address)
	now, exists := after.find(address)
	if !ok || !existed || !exists {
		return false
	}
	wasOn, wasSaid := before.activates(old, family)
	isOn, isSaid := after.activates(now, family)
	return now.Group == old.Group && !isOn && (wasOn || isSaid && !wasSaid)
}

// activates returns what a peer's own line says of a family, or else its group's.
func (r Router) activates(n Neighbor, family drivers.Family) (on, said bool) {
	if on, said = r.Activations[Activation{n.Printed, family}]; !said {
		on, said = r.Activations[Activation{n.Group, family}]
	}
	return on, said
}
