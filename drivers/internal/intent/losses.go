package intent

import (
	"reflect"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// Needs are the lines, or the kinds of line, without which something stops working.
type Needs []string

// lostIn reports whether another config lacks one of them.
func (n Needs) lostIn(after Needs) bool {
	if slices.Equal(n, after) {
		return false
	}
	sorted := slices.Sorted(slices.Values(after)) // a VXLAN interface may have thousands
	return slices.ContainsFunc(n, func(need string) bool {
		_, stays := slices.BinarySearch(sorted, need)
		return !stays
	})
}

// LinesOf returns those of some lines that a section has.
func LinesOf(section *conftree.Section, lines ...string) Needs {
	return slices.DeleteFunc(lines, func(line string) bool { return !section.Prints(line) })
}

// ReadNeeds fills in what an interface of an indented config works by, in its own section and at the top.
func (p *Port) ReadNeeds(section *conftree.Section) {
	top := section.Parent
	if number, isSVI := strings.CutPrefix(strings.ToLower(section.Line), "interface vlan"); isSVI {
		p.Needs = append(p.Needs, LinesOf(top, "vlan "+number, "feature interface-vlan")...)
	}
	for _, line := range section.Walk() {
		w, f := conftree.Keywords(line.Line), strings.Fields(line.Line)
		last := f[len(f)-1]
		p.Configured = p.Configured || !w.Like("description", "!!")
		switch {
		case w.Like("switchport access vlan #"):
			p.Needs = append(p.Needs, LinesOf(top, "vlan "+last)...)
		case w.Like("vrf *", "ip vrf forwarding *"):
			p.Needs = append(p.Needs, LinesOf(top, "vrf instance "+last, "vrf definition "+last, "vrf context "+last, "ip vrf "+last)...)
		case w.Like("channel-group"):
			p.Needs = append(p.Needs, LinesOf(top, "feature lacp")...)
		case !w.Like("ip|ipv6 address|unnumbered|enable|virtual-router|router", "ip|ipv6 ospf area", "ip|ipv6 ospf * area", "isis enable",
			"switchport $", "switchport mode|trunk|voice", "no switchport|shutdown $", "encapsulation|vlan|mlag|vpc|vrrp|hsrp|standby",
			"speed|duplex|fec|error-correction", "vxlan|tunnel|source-interface|member"):
			continue
		}
		p.Needs = append(p.Needs, line.Line)
	}
}

// Need returns a neighbour or group with one more of its settings noted, if a session rests on that.
func (n Neighbor) Need(setting []string) Neighbor {
	switch w := conftree.Keywords(strings.Join(setting, " ")); {
	case w.Like("password|authentication-key|authentication-key-chain|update-source|local-address|ebgp-multihop|multihop|local-as"):
		n.Needs = append(slices.Clip(n.Needs), w[0])
	case w.Like("address-family|family *"):
		n.Needs = append(slices.Clip(n.Needs), strings.Join(w[:min(len(w), 3)], " "))
	}
	return n
}

// MLAG is what one config says of the peering with another switch.
type MLAG struct {
	Needs Needs
	// Links are those that it runs over.
	Links []string
}

// Losses implements [drivers.RemovalIntent].
type Losses struct {
	Change                Peers
	MLAGBefore, MLAGAfter MLAG
}

// MayLose goes by the configs alone.
func (l Losses) MayLose() (links, peers bool) {
	for name := range l.Change.Links.before {
		links = links || l.losesPort(name)
	}
	return links, len(l.Change.Before.Routers) > 0 && (links || !reflect.DeepEqual(l.Change.Before, l.Change.After))
}

// LosesLink reports whether an interface goes, is emptied, or loses something that it works by.
func (l Losses) LosesLink(name string) bool {
	if l.Change.PortName != nil {
		name = l.Change.PortName(name)
	}
	return l.losesPort(name)
}

func (l Losses) losesPort(name string) bool {
	links := l.Change.Links
	if parent, _, isSub := strings.Cut(name, "."); isSub && l.losesPort(parent) {
		return true
	}
	old, now := links.before[name], links.after[name]
	_, hadBundle := links.before[old.Bundle]
	_, hasBundle := links.after[old.Bundle]
	return links.DropsLink(name) && !old.Unlisted || old.Configured && !now.Configured || old.Needs.lostIn(now.Needs) || hadBundle && !hasBundle
}

// LosesPeer reports whether a peer goes, or loses its group, a setting that it works by, or its subnet.
func (l Losses) LosesPeer(peer drivers.Peer) bool {
	p := l.Change
	vrf, address, ok := p.locate(peer)
	if !ok {
		return true
	}
	old, existed := p.Before.Routers[vrf].find(address)
	now, exists := p.After.Routers[vrf].find(address)
	ways := p.Before.Subnets.portsTo(vrf, address)
	keepsWay := slices.ContainsFunc(p.After.Subnets.portsTo(vrf, address), func(port string) bool { return !l.cutsOff(port) })
	return p.DropsPeer(peer) || p.Before.Needs.lostIn(p.After.Needs) || len(ways) > 0 && !keepsWay ||
		address.Zone() != "" && l.losesPort(address.Zone()) ||
		existed && (!exists || old.Group != now.Group || old.RemoteAS != now.RemoteAS || old.Needs.lostIn(now.Needs))
}

// cutsOff is losesPort, but for a port that only loses some of its addresses.
func (l Losses) cutsOff(name string) bool {
	needs := slices.DeleteFunc(slices.Clone(l.Change.Links.before[name].Needs), func(need string) bool { return strings.Contains(need, " address ") })
	return l.Change.Links.DropsLink(name) || needs.lostIn(l.Change.Links.after[name].Needs)
}

// LosesMLAG reports whether the peering loses a setting or a link that it works by.
func (l Losses) LosesMLAG() bool {
	return l.MLAGBefore.Needs.lostIn(l.MLAGAfter.Needs) || slices.ContainsFunc(l.MLAGBefore.Links, l.losesPort)
}
