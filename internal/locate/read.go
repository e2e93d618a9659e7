package locate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/value"
)

// Read returns what a device knows of a question. It runs each getter at most once, and only if it is needed.
//
// With macs it is the second round, which asks for what the first has left open:
// the ports of those MACs after an address or a prefix, and otherwise their addresses.
func Read(ctx context.Context, g getters.Getters, hostname string, q Query, macs []string) (Reply, error) {
	if len(macs) > MaxHosts {
		return Reply{}, fmt.Errorf("%w: at most %d MACs can be looked up at once", getters.ErrArgument, MaxHosts)
	}
	wanted := map[string]bool{}
	for _, text := range macs {
		mac, ok := parseMAC(text)
		if !ok {
			return Reply{}, fmt.Errorf("%w: %q is no MAC", getters.ErrArgument, text)
		}
		wanted[mac] = true
	}
	r := newReader(ctx, getters.InEveryVRF(g), hostname)
	switch {
	case len(macs) > 0 && q.isForNetwork():
		r.addLearnt(func(e getters.MACEntry) bool { return wanted[e.MAC] })
	case len(macs) > 0:
		r.addARP(func(e ARP) bool { return wanted[e.MAC] })
	case q.isForNetwork():
		r.findNetwork(q)
	case q.Kind == MAC:
		r.findMAC(q.Text)
	case q.Kind == VLAN:
		r.findVLAN(q)
	default:
		r.findDescription(q.Text)
	}
	return r.reply, r.err
}

// reader builds a reply. After an error its getters give nothing.
type reader struct {
	reply Reply
	err   error

	macs       func() getters.MACTable
	arp        func() getters.ARPTable
	interfaces func() getters.Interfaces
	addresses  func() getters.Addresses
	lldp       func() getters.LLDPDetails
	vlans      func() getters.VLANs
	mlag       func() getters.MLAG
}

func newReader(ctx context.Context, g getters.Getters, hostname string) *reader {
	r := &reader{reply: Reply{Hostname: hostname}}
	r.macs = once(r, "get_mac_address_table", func() (getters.MACTable, error) { return g.MACTable(ctx) })
	r.arp = once(r, "get_arp_table", func() (getters.ARPTable, error) { return g.ARPTable(ctx, "") })
	r.interfaces = once(r, "get_interfaces", func() (getters.Interfaces, error) { return g.Interfaces(ctx) })
	r.addresses = once(r, "get_interfaces_ip", func() (getters.Addresses, error) { return g.Addresses(ctx) })
	r.lldp = once(r, "get_lldp_neighbors_detail", func() (getters.LLDPDetails, error) { return g.LLDPDetails(ctx, "") })
	r.vlans = once(r, "get_vlans", func() (getters.VLANs, error) { return g.VLANs(ctx) })
	r.mlag = once(r, "MLAG", func() (getters.MLAG, error) {
		if reader, ok := g.(getters.MLAGReader); ok {
			return reader.MLAG(ctx)
		}
		return getters.MLAG{}, nil // nothing is lacking on a platform that has no peer links
	})
	return r
}

// once runs a getter at its first use. A refusal is no error, since a router without a MAC table still has ARP.
func once[R any](r *reader, method string, get func() (R, error)) func() R {
	return sync.OnceValue(func() (none R) {
		if r.err != nil {
			return none
		}
		result, err := get()
		switch {
		case err == nil:
			return result
		case errors.Is(err, getters.ErrUnsupported), drivers.Rejected(err):
			r.reply.Lacks = append(r.reply.Lacks, method)
		default:
			r.err = fmt.Errorf("%s: %w", method, err)
		}
		return none
	})
}

func (r *reader) findMAC(mac string) {
	owners := slices.DeleteFunc(slices.Clone(r.interfaces()), func(i getters.Interface) bool { return i.MAC != mac })
	if len(owners) > 0 && !slices.ContainsFunc(owners, func(i getters.Interface) bool { return portKey(i.Name) != portKey(owners[0].Name) }) {
		r.reply.Own = []Own{{Interface: owners[0].Name, Description: owners[0].Description, MAC: mac}}
	} else if len(owners) > 0 || slices.ContainsFunc(r.macs(), func(e getters.MACEntry) bool { return e.MAC == mac && ownPort().MatchString(e.Interface) }) {
		r.reply.Own = []Own{{MAC: mac}}
	}
	r.addLearnt(func(e getters.MACEntry) bool { return e.MAC == mac })
	r.addARP(func(e ARP) bool { return e.MAC == mac })
	r.addRouted()
}

func (r *reader) findNetwork(q Query) {
	r.addOwn(func(_ string, own netip.Prefix) bool {
		if q.Kind == Address && own.Contains(q.network.Addr()) && !own.Addr().IsLinkLocalUnicast() {
			r.reply.Subnets = append(r.reply.Subnets, own.Masked().String())
		}
		return q.network.Contains(own.Addr())
	})
	if q.network.Addr().Is6() {
		r.reply.Lacks = append(r.reply.Lacks, "get_ipv6_neighbors_table")
		return
	}
	hosts := map[string]bool{}
	r.addARP(func(e ARP) bool {
		address, _ := netip.ParseAddr(e.Address)
		if !q.network.Contains(address) || len(hosts) > MaxHosts { // one too many shows that the limit is passed
			return false
		}
		hosts[e.MAC] = true
		return true
	})
	r.addRouted()
}

func (r *reader) findVLAN(q Query) {
	r.addOwn(func(name string, own netip.Prefix) bool {
		return vlanOf(name) == q.vlan && !own.Addr().IsLinkLocalUnicast()
	})
	r.addLearnt(func(e getters.MACEntry) bool { return e.VLAN == q.vlan })
	r.reply.HasVLAN = len(r.reply.Ports)+len(r.reply.Own) > 0
	r.reply.Ports = slices.DeleteFunc(r.reply.Ports, func(p Port) bool { return !p.mayBeEdge() })
	for _, vlan := range r.vlans() {
		if vlan.ID == q.Text {
			r.reply.HasVLAN, r.reply.VLANName = true, vlan.Name
		}
	}
}

func (r *reader) findDescription(piece string) {
	var learnt map[string]*Port
	piece = strings.ToLower(piece)
	for _, i := range r.interfaces() {
		if !strings.Contains(strings.ToLower(tidy(i.Description)), piece) {
			continue
		}
		if learnt == nil {
			learnt = r.learnt(func(getters.MACEntry) bool { return true })
		}
		port := *cmp.Or(learnt[portKey(i.Name)], learnt[r.channelOf(i.Name)], &Port{})
		port.Name = i.Name
		if r.describe(&port); port.MACCount > 1 || !port.mayBeEdge() {
			port.Hosts = nil
		}
		r.reply.Ports = append(r.reply.Ports, port)
	}
}

// learnt returns, by key, every port of the MAC table with its wanted entries.
func (r *reader) learnt(isWanted func(getters.MACEntry) bool) map[string]*Port {
	ports, byName := map[string]*Port{}, map[string]*Port{}
	counted := map[[2]string]bool{} // a MAC in several VLANs is one host
	for _, e := range r.macs() {
		port := byName[e.Interface]
		if port == nil {
			key := portKey(e.Interface)
			port = cmp.Or(ports[key], &Port{Name: e.Interface})
			ports[key], byName[e.Interface] = port, port
		}
		if pair := [2]string{port.Name, e.MAC}; !counted[pair] {
			counted[pair] = true
			port.MACCount++
		}
		if isWanted(e) {
			port.Hosts = append(port.Hosts, Host{MAC: e.MAC, VLAN: max(e.VLAN, 0)})
		}
	}
	return ports
}

// addLearnt adds the ports that have a wanted entry of the MAC table.
func (r *reader) addLearnt(isWanted func(getters.MACEntry) bool) {
	for _, port := range r.learnt(isWanted) {
		if len(port.Hosts) > 0 && !ownPort().MatchString(port.Name) {
			r.describe(port)
			r.reply.Ports = append(r.reply.Ports, *port)
		}
	}
	slices.SortFunc(r.reply.Ports, func(a, b Port) int { return cmp.Compare(a.Name, b.Name) })
}

// arpInterface leaves out the port that EOS and Junos print after a VLAN's interface.
func arpInterface(e getters.ARPEntry) string {
	name, _, _ := strings.Cut(e.Interface, " ")
	return strings.TrimSuffix(name, ",")
}

func (r *reader) addARP(isWanted func(ARP) bool) {
	for _, e := range r.arp() {
		name := arpInterface(e)
		entry := ARP{Host: Host{MAC: e.MAC, VLAN: vlanOf(name)}, Address: e.IP, Interface: name}
		if isResolved := len(e.MAC) == len("00:00:00:00:00:00"); isResolved && isWanted(entry) {
			r.reply.ARP = append(r.reply.ARP, entry)
		}
	}
}

// addRouted adds the routed ports of the reply's ARP entries, whose hosts are in no MAC table.
func (r *reader) addRouted() {
	hosts, counts := map[string][]Host{}, map[string]int{}
	var names []string
	for _, e := range r.reply.ARP {
		if e.Interface != "" && !vlanInterface().MatchString(e.Interface) {
			names, hosts[e.Interface] = append(names, e.Interface), append(hosts[e.Interface], e.Host)
		}
	}
	for _, e := range r.arp() {
		counts[arpInterface(e)]++
	}
	for _, name := range value.Unique(names) {
		port := Port{Name: name, Hosts: value.Unique(hosts[name]), MACCount: counts[name], Routed: true}
		r.describe(&port)
		r.reply.Ports = append(r.reply.Ports, port)
	}
}

func (r *reader) addOwn(isWanted func(name string, own netip.Prefix) bool) {
	for _, port := range r.addresses() {
		for _, a := range slices.Concat(port.IPv4, port.IPv6) {
			address, err := netip.ParseAddr(a.IP)
			if err == nil && isWanted(port.Name, netip.PrefixFrom(address, a.PrefixLength)) {
				i := r.interfaceNamed(port.Name)
				mac, _ := parseMAC(i.MAC)
				r.reply.Own = append(r.reply.Own, Own{Interface: port.Name, Description: i.Description, MAC: mac, Address: address.String()})
			}
		}
	}
}

// interfaceNamed finds an interface by any of its names. A unit without a description has its port's.
func (r *reader) interfaceNamed(name string) getters.Interface {
	all := r.interfaces()
	at := slices.IndexFunc(all, func(i getters.Interface) bool { return strings.EqualFold(i.Name, name) })
	if at >= 0 && (all[at].Description != "" || !strings.Contains(name, ".")) {
		return all[at]
	}
	key := portKey(name)
	if port := slices.IndexFunc(all, func(i getters.Interface) bool { return portKey(i.Name) == key }); port >= 0 {
		return all[port]
	}
	return getters.Interface{}
}

// channelOf returns the key of the port-channel that a port is a member of, or else the port's own.
func (r *reader) channelOf(name string) string {
	key := portKey(name)
	for _, i := range r.interfaces() {
		if slices.ContainsFunc(i.Members, func(member string) bool { return portKey(member) == key }) {
			return portKey(i.Name)
		}
	}
	return key
}

// describe adds what tells an edge port from an uplink.
func (r *reader) describe(port *Port) {
	if overlayPort().MatchString(port.Name) {
		return
	}
	i := r.interfaceNamed(port.Name)
	port.Description = i.Description
	if !strings.Contains(port.Name, ".") {
		port.Name = cmp.Or(i.Name, port.Name) // the MAC table may have shortened it
	}
	keys := append(value.Map(i.Members, portKey), portKey(port.Name))
	for _, n := range r.lldp() {
		if slices.Contains(keys, portKey(n.LocalPort)) || slices.Contains(keys, portKey(n.Parent)) {
			port.Neighbors = append(port.Neighbors, Neighbor{Name: cmp.Or(n.Hostname, n.ChassisID), Port: n.Port, Kind: kindOf(n)})
		}
	}
	if channelPort().MatchString(port.Name) && !port.hears(HostNeighbor) {
		port.PeerLink = portKey(r.mlag().PeerLink) == portKey(port.Name)
	}
}
