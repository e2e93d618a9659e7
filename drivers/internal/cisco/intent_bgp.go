package cisco

import (
	"cmp"
	"net/netip"
	"strings"

	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/intent"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// maxInheritance is how long a chain of templates may be on either platform.
const maxInheritance = 8

// unstatedAS is that of a group which gives none. Its members then differ from those of a group that is gone.
const unstatedAS = "unstated"

func (s Syntax) routingOf(top *conftree.Section) intent.Routing {
	b := bgpReader{Routing: intent.NewRouting(), groups: map[string]intent.Neighbor{}}
	for section := range top.All() {
		switch w, f := conftree.Keywords(section.Line), strings.Fields(section.Line); { // names keep their case
		case w.Like("vrf context|definition *", "ip vrf * $"):
			b.VRFs[f[2]] = true
		case w.Like("interface *") && !section.Has("shutdown"):
			addSubnets(b.Subnets, portKey(f[1]), section)
		case w.Like("router bgp") && s.nexus:
			b.readNexus(section, parse.DefaultVRF, false)
		case w.Like("router bgp"):
			b.addIOS(readIOS(section))
		}
	}
	b.resolveGroups()
	b.Needs = intent.LinesOf(top, "feature bgp", "ip routing", "ipv6 unicast-routing")
	return b.Routing
}

func addSubnets(subnets intent.Subnets, port string, section *conftree.Section) {
	vrf, addresses := parse.DefaultVRF, []string(nil)
	for line := range section.All() {
		switch w, f := conftree.Keywords(line.Line), strings.Fields(line.Line); {
		case w.Like("vrf member|forwarding *", "ip vrf forwarding *"):
			vrf = f[len(f)-1]
		case w.Like("ip address * *") && !strings.Contains(w[2], "/"):
			if prefix, ok := withMask(w[2], w[3]); ok {
				addresses = append(addresses, prefix)
			}
		case w.Like("ip|ipv6 address *"):
			addresses = append(addresses, w[2])
		}
	}
	for _, address := range addresses {
		subnets.Add(vrf, port, address)
	}
}

// bgpReader fills a routing from "router bgp".
type bgpReader struct {
	intent.Routing
	// groups serve every VRF. Each kind has names of its own, so a key is such as "peer-session CORE".
	groups map[string]intent.Neighbor
}

func (b bgpReader) router(vrf string) intent.Router {
	if _, exists := b.Routers[vrf]; !exists {
		b.Routers[vrf] = intent.NewRouter()
	}
	return b.Routers[vrf]
}

// resolveGroups gives each router the groups, with what they inherit in turn.
func (b bgpReader) resolveGroups() {
	for name, group := range b.groups {
		parent := b.groups[group.Group]
		for range maxInheritance {
			group, parent = group.Inherit(parent), b.groups[parent.Group]
		}
		group.RemoteAS = cmp.Or(group.RemoteAS, unstatedAS)
		for _, r := range b.Routers {
			r.Groups[name] = group
		}
	}
}

// withSetting takes the words of a line under a neighbour or template, or those after its name.
func withSetting(n intent.Neighbor, f []string) intent.Neighbor {
	switch w := conftree.Keywords(strings.Join(f, " ")); {
	case w.Like("shut/down"):
		n.Shut = true
	case w.Like("remote-as *"):
		n.RemoteAS = w[1]
	case w.Like("act/ivate", "address-family"):
		n.Activated = true
	case w.Like("peer-group *"):
		n.Group = "peer-group " + f[1]
	case w.Like("inherit peer *"), w.Like("inherit peer-session *") && n.Group == "":
		n.Group = w[1] + " " + f[2]
	}
	return n.Need(f)
}

func withSection(n intent.Neighbor, section *conftree.Section) intent.Neighbor {
	for line := range section.All() {
		n = withSetting(n, strings.Fields(line.Line))
	}
	return n
}

// staticPeer reads an address into its key in a router, and its printed form.
func staticPeer(name string) (key netip.Addr, printed string, ok bool) {
	address, err := netip.ParseAddr(name)
	printed, _ = ciscoshow.PeerAddress(name)
	return address.WithZone(portKey(address.Zone())), printed, err == nil
}

func (b bgpReader) readNexus(section *conftree.Section, vrf string, shut bool) {
	r := b.router(vrf)
	r.Shut = shut || section.Has("shutdown")
	b.Routers[vrf] = r
	for child := range section.All() {
		switch w, f := conftree.Keywords(child.Line), strings.Fields(child.Line); {
		case w.Like("vrf * $"):
			b.readNexus(child, f[1], r.Shut)
		case w.Like("template peer|peer-session *"):
			b.groups[w[1]+" "+f[2]] = withSection(intent.Neighbor{}, child)
		case w.Like("neighbor *"):
			// Older releases print the AS on this line.
			read := func(n intent.Neighbor) intent.Neighbor { return withSection(withSetting(n, f[2:]), child) }
			if address, printed, ok := staticPeer(f[1]); ok {
				n := read(r.Static[address])
				n.Printed = printed
				r.Static[address] = n
			} else if prefix, err := netip.ParsePrefix(f[1]); err == nil {
				r.Ranges[prefix.Masked()] = read(r.Ranges[prefix.Masked()])
			} else {
				r.Ports[portKey(f[1])] = read(r.Ports[portKey(f[1])])
			}
		}
	}
}
