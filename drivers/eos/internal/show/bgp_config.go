package show

import (
	"context"
	"net/netip"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
	"goproxy/value"
)

// BGPConfig reads the neighbor lines of every VRF and address family as one list.
func (s Switch) BGPConfig(ctx context.Context) (getters.BGPConfig, error) {
	text, err := s.text(ctx, "show running-config | section router bgp")
	config := bgpConfig{groups: map[string]*getters.BGPGroup{}, members: map[string]*bgpMember{}}
	for line := range linesOf(text) {
		config.read(line)
	}
	return config.result(), err
}

// bgpConfig is the `router bgp` section as far as it has been read.
type bgpConfig struct {
	localAS     int
	groups      map[string]*getters.BGPGroup
	members     map[string]*bgpMember
	groupOrder  []*getters.BGPGroup
	memberOrder []*bgpMember
}

type bgpMember struct {
	getters.BGPMember
	group string
}

func (c *bgpConfig) read(line conftree.Words) {
	if rest, ok := line.Cut("router", "bgp"); ok {
		c.localAS = parse.ASNumber(rest.At(0))
		return
	}
	line, negated := line.Cut("no")
	line, ok := line.Cut("neighbor")
	if !ok || len(line) < 2 {
		return
	}
	name, setting := line[0], line[1:]
	if _, err := netip.ParseAddr(name); err != nil {
		configure(&c.group(name).BGPSettings, setting, negated)
		return
	}
	member := c.member(name)
	group, joins := setting.Cut("peer", "group")
	if !joins {
		group, joins = setting.Cut("peer-group") // before 4.23
	}
	switch {
	case !joins || len(group) == 0:
		configure(&member.BGPSettings, setting, negated)
	case member.group == getters.NoGroup && c.groups[group[0]] != nil:
		// EOS prints this line after the group's own, and before the member's others.
		member.group, member.BGPSettings = group[0], inherited(c.groups[group[0]].BGPSettings)
	default:
		member.group = group[0]
	}
}

func (c *bgpConfig) group(name string) *getters.BGPGroup {
	if c.groups[name] == nil {
		c.groups[name] = &getters.BGPGroup{Name: name, BGPSettings: getters.BGPSettings{LocalAS: c.localAS}}
		c.groupOrder = append(c.groupOrder, c.groups[name])
	}
	return c.groups[name]
}

func (c *bgpConfig) member(address string) *bgpMember {
	if c.members[address] == nil {
		member := &bgpMember{group: getters.NoGroup}
		member.Address, member.LocalAS = address, c.localAS
		c.members[address], c.memberOrder = member, append(c.memberOrder, member)
	}
	return c.members[address]
}

func (c *bgpConfig) result() getters.BGPConfig {
	if c.localAS == 0 {
		return nil
	}
	c.group(getters.NoGroup)
	for _, member := range c.memberOrder {
		group := c.group(member.group)
		group.Neighbors = append(group.Neighbors, member.BGPMember)
	}
	return value.Map(c.groupOrder, func(group *getters.BGPGroup) getters.BGPGroup { return *group })
}

// inherited returns the settings of a group that NAPALM repeats in its members.
func inherited(s getters.BGPSettings) getters.BGPSettings {
	s.MultihopTTL, s.RemovePrivateAS, s.RouteReflectorClient, s.AuthenticationKey = nil, nil, nil, nil
	return s
}

// configure applies what follows `neighbor NAME`.
func configure(s *getters.BGPSettings, setting conftree.Words, negated bool) {
	first, last := setting.At(1), setting[len(setting)-1]
	argument := func(word string) string {
		if negated {
			return ""
		}
		return word
	}
	switch setting[0] {
	case "description":
		s.Description = argument(first) // NAPALM keeps one word
	case "remote-as":
		s.RemoteAS = parse.ASNumber(argument(first))
	case "local-as":
		s.LocalAS = parse.ASNumber(argument(first))
	case "local-v4-addr", "local-v6-addr":
		s.LocalAddress = argument(first)
	case "route-map":
		if last == "in" {
			s.ImportPolicy = argument(first)
		} else {
			s.ExportPolicy = argument(first)
		}
	case "next-hop-self":
		s.NextHopSelf = !negated
	case "ebgp-multihop":
		s.MultihopTTL = new(parse.IntOr(argument(first), 0))
	case "remove-private-as":
		s.RemovePrivateAS = new(!negated)
	case "route-reflector-client":
		s.RouteReflectorClient = new(!negated)
	case "password":
		if first != "shared-secret" { // that only names a profile
			s.AuthenticationKey = new(argument(setting.At(max(len(setting)-1, 1))))
		}
	}
}
