package locate

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"goproxy/internal/job"
	"goproxy/value"
)

// Role says why a port is in the answer.
type Role string

// The roles.
const (
	Edge      Role = "edge"      // the host is plugged in here
	LastHop   Role = "last hop"  // no edge port has it, and this uplink is the nearest
	OnlyARP   Role = "ARP only"  // a router knows its address, but no MAC table has it
	OwnRole   Role = "own"       // it is the device's own
	Uplink    Role = "uplink"    // the description fits, and the port leads to another switch
	Described Role = "interface" // the description fits, and nothing shows what is behind the port
)

// Match is one line of the answer. What is not known is empty or 0.
type Match struct {
	Device      string   `json:"device"`
	Port        string   `json:"port"`
	Role        Role     `json:"role"`
	VLAN        int      `json:"vlan"`
	MAC         string   `json:"mac"`
	Addresses   []string `json:"addresses"`
	Neighbors   []string `json:"neighbors"`
	Description string   `json:"description"`
	MACCount    int      `json:"mac_count"`
}

// sighting is a host on a port.
type sighting struct {
	Host
	device string
	port   Port
}

// binding is a device's ARP entry.
type binding struct {
	ARP
	device string
}

// join is the replies, by MAC.
type join struct {
	*fleet
	names     map[string]string // the devices' ids, by the names that LLDP may give them
	sightings map[string][]sighting
	bindings  map[string][]binding
}

func (f *fleet) join(q Query) join {
	j := join{fleet: f, names: map[string]string{}, sightings: map[string][]sighting{}, bindings: map[string][]binding{}}
	for id := range f.failed {
		j.names[strings.ToLower(id)] = id
	}
	for _, id := range f.answered() {
		reply := f.replies[id]
		j.names[strings.ToLower(id)], j.names[strings.ToLower(cmp.Or(reply.Hostname, id))] = id, id
		for _, port := range reply.Ports {
			for _, host := range port.Hosts {
				j.sightings[host.MAC] = append(j.sightings[host.MAC], sighting{host, id, port})
			}
		}
		for _, entry := range reply.ARP {
			j.bindings[entry.MAC] = append(j.bindings[entry.MAC], binding{entry, id})
		}
	}
	if mac, ok := q.embeddedMAC(); ok && len(j.sightings[mac]) > 0 {
		j.bindings[mac] = []binding{{ARP: ARP{Address: q.Text}}}
	}
	return j
}

func (f *fleet) matches(q Query) []Match {
	j, matches := f.join(q), []Match{}
	owned := map[string]bool{} // MACs and addresses
	for _, id := range f.answered() {
		for _, own := range f.replies[id].Own {
			owned[own.MAC], owned[own.Address] = true, true
			matches = append(matches, j.ownMatch(id, own))
		}
	}
	if q.Kind == Description {
		return append(matches, j.described()...)
	}
	macs := slices.Concat(slices.Collect(maps.Keys(j.sightings)), slices.Collect(maps.Keys(j.bindings)))
	slices.Sort(macs)
	for _, mac := range slices.Compact(macs) {
		found := j.edges(mac)
		// A switch's address is in its neighbours' tables too. On an edge port it is a duplicate, or another VRF's.
		isSwitch := len(j.bindings[mac]) > 0 && !slices.ContainsFunc(j.bindings[mac], func(b binding) bool { return !owned[b.Address] })
		if owned[mac] {
			continue
		} else if len(found) == 0 && q.Kind != VLAN && !isSwitch {
			found = j.nearest(mac)
		}
		// A router has one MAC in many VLANs, and the address was asked for in one.
		lacksAddress := func(m Match) bool { return q.isForNetwork() && len(m.Addresses) == 0 }
		if slices.ContainsFunc(found, func(m Match) bool { return !lacksAddress(m) }) {
			found = slices.DeleteFunc(found, lacksAddress)
		}
		matches = append(matches, found...)
	}
	slices.SortStableFunc(matches, func(a, b Match) int {
		return cmp.Or(job.CompareIDs(a.Device, b.Device), job.CompareIDs(a.Port, b.Port), cmp.Compare(a.VLAN, b.VLAN))
	})
	return matches
}

func (j join) ownMatch(id string, own Own) Match {
	m := Match{
		Device: id, Port: own.Interface, Role: OwnRole, VLAN: vlanOf(own.Interface), MAC: own.MAC,
		Addresses: []string{own.Address}, Neighbors: []string{}, Description: own.Description,
	}
	if own.Address == "" {
		m.Addresses = j.addresses(Host{MAC: own.MAC}, true)
	}
	return m
}

func (j join) described() (matches []Match) {
	for _, id := range j.answered() {
		for _, port := range j.replies[id].Ports {
			role, hosts := Described, port.Hosts
			if j.isUplink(port) {
				role, hosts = Uplink, nil
			} else if port.mayBeEdge() && (port.MACCount > 0 || port.hears(HostNeighbor)) {
				role = Edge
			}
			if len(hosts) == 0 {
				hosts = []Host{{}}
			}
			for _, host := range hosts {
				matches = append(matches, j.match(sighting{host, id, port}, role))
			}
		}
	}
	return matches
}

// deviceOf returns the id of the device that a neighbour is, or "". It may have added its domain, or NX-OS its serial number.
func (j join) deviceOf(n Neighbor) string {
	name, _, _ := strings.Cut(strings.ToLower(n.Name), "(")
	host, _, _ := strings.Cut(name, ".")
	if n.Kind == HostNeighbor { // a server may share its short name with a switch in another domain
		return j.names[name]
	}
	return cmp.Or(j.names[name], j.names[host])
}

func (j join) isUplink(p Port) bool {
	return p.isIndirect() || p.hears(SwitchNeighbor) || slices.ContainsFunc(p.Neighbors, func(n Neighbor) bool { return j.deviceOf(n) != "" })
}

// edges returns the edge ports that have a MAC. A router's port counts only if no switch has one.
func (j join) edges(mac string) (matches []Match) {
	candidates := slices.DeleteFunc(slices.Clone(j.sightings[mac]), func(s sighting) bool { return !s.port.mayBeEdge() || j.isUplink(s.port) })
	if slices.ContainsFunc(j.sightings[mac], func(s sighting) bool { return !s.port.Routed }) {
		candidates = slices.DeleteFunc(candidates, func(s sighting) bool { return s.port.Routed && !s.port.hears(HostNeighbor) })
	}
	fewest := map[int]int{} // by VLAN
	for _, s := range candidates {
		fewest[s.VLAN] = min(cmp.Or(fewest[s.VLAN], s.port.MACCount), s.port.MACCount)
	}
	for _, s := range candidates {
		// The two ports of a dual-homed host have about as many MACs, and an uplink has more.
		if least := fewest[s.VLAN]; s.port.hears(HostNeighbor) || s.port.MACCount <= least+least/4 {
			matches = append(matches, j.match(s, Edge))
		}
	}
	return matches
}

// nearest returns the best that is known of a MAC that no edge port has. Where many
// devices know as much, it names two, which is enough for a pair of switches.
func (j join) nearest(mac string) (matches []Match) {
	const most = 2
	hasIt := map[string]bool{}
	for _, s := range j.sightings[mac] {
		hasIt[s.device] = true
	}
	nearer := func(a, b sighting) int {
		return cmp.Or(cmp.Compare(j.distance(a.port, hasIt), j.distance(b.port, hasIt)), cmp.Compare(a.port.MACCount, b.port.MACCount))
	}
	hops := slices.Clone(j.sightings[mac])
	slices.SortStableFunc(hops, nearer)
	for _, s := range hops[:min(most, len(hops))] {
		if nearer(hops[0], s) == 0 {
			matches = append(matches, j.match(s, LastHop))
		}
	}
	named := map[string]int{} // by address
	for _, b := range j.bindings[mac] {
		if named[b.Address]++; len(hops) == 0 && named[b.Address] <= most {
			matches = append(matches, Match{
				Device: b.device, Port: b.Interface, Role: OnlyARP, VLAN: b.VLAN, MAC: mac, Addresses: []string{b.Address}, Neighbors: []string{},
			})
		}
	}
	return matches
}

// distance ranks an uplink by where it leads. The trail ends at one that leads out of sight.
func (j join) distance(p Port, hasIt map[string]bool) int {
	const (
		outOfSight = iota
		toSwitchWithout
		indirect
		toSwitchWith
	)
	distance := outOfSight
	if p.isIndirect() {
		distance = indirect
	}
	for _, n := range p.Neighbors {
		id := j.deviceOf(n)
		if _, failed := j.failed[id]; hasIt[id] {
			return toSwitchWith
		} else if id != "" && !failed {
			distance = max(distance, toSwitchWithout)
		}
	}
	return distance
}

func (j join) match(s sighting, role Role) Match {
	neighbors := []string{}
	for _, n := range s.port.Neighbors {
		neighbors = append(neighbors, strings.TrimSpace(n.Name+" "+n.Port))
	}
	return Match{
		Device: s.device, Port: s.port.Name, Role: role, VLAN: s.VLAN, MAC: s.MAC, Addresses: j.addresses(s.Host, false),
		Neighbors: neighbors, Description: s.port.Description, MACCount: s.port.MACCount,
	}
}

// addresses returns a host's. Unless all are wanted, it leaves out those of another VLAN in which its MAC is seen.
func (j join) addresses(host Host, all bool) []string {
	var found []netip.Addr
	for _, b := range j.bindings[host.MAC] {
		isElsewhere := !all && b.VLAN != 0 && b.VLAN != host.VLAN &&
			slices.ContainsFunc(j.sightings[host.MAC], func(s sighting) bool { return s.VLAN == b.VLAN })
		if address, err := netip.ParseAddr(b.Address); err == nil && !isElsewhere {
			found = append(found, address)
		}
	}
	slices.SortFunc(found, netip.Addr.Compare)
	return append([]string{}, value.Map(slices.Compact(found), netip.Addr.String)...)
}
