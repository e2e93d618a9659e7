package getters

// A PeerBook gathers [BGPNeighbors] from a device that lists a peer once for each address family.
type PeerBook struct {
	All       BGPNeighbors
	instances map[string]int
	peers     map[[2]string]int
}

// AddVRF lists a VRF, even without peers. The first router ID that is known stays.
func (b *PeerBook) AddVRF(vrf, routerID string) {
	if b.instances == nil {
		b.instances, b.peers = map[string]int{}, map[[2]string]int{}
	}
	if _, known := b.instances[vrf]; !known {
		b.instances[vrf] = len(b.All)
		b.All = append(b.All, BGPInstance{VRF: vrf})
	}
	if instance := &b.All[b.instances[vrf]]; instance.RouterID == "" {
		instance.RouterID = routerID
	}
}

// Add lists a peer, or adds its families to those that it has. It is up if it is so in any family.
func (b *PeerBook) Add(vrf, routerID string, peer BGPPeer) {
	b.AddVRF(vrf, routerID)
	instance, key := &b.All[b.instances[vrf]], [2]string{vrf, peer.Address}
	at, known := b.peers[key]
	if !known {
		b.peers[key] = len(instance.Peers)
		instance.Peers = append(instance.Peers, peer)
		return
	}
	first := &instance.Peers[at]
	first.Up, first.Uptime = first.Up || peer.Up, max(first.Uptime, peer.Uptime)
	first.Families = append(first.Families, peer.Families...)
}
