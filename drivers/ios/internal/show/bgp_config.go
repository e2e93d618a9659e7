package show

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// A subject is a neighbour or a peer group, with what its own lines say.
type subject struct {
	name, group string
	getters.BGPSettings
	inFamily, multipath, removePrivateAS, reflectorClient bool
	multihopTTL                                           int
	password                                              string
}

// BGPConfig leaves out, as NAPALM does, the VRFs, the groups without members, and what a member inherits.
func (d device) BGPConfig(ctx context.Context) (getters.BGPConfig, error) {
	config, err := d.Config(ctx, drivers.Running, getters.ConfigForm{})
	if err != nil {
		return nil, err
	}
	for as, router := range cisco.IOS().Tree(config).Top.After("router bgp ") {
		return bgpGroups(router, parse.ASNumber(as)), nil
	}
	return nil, nil
}

func bgpGroups(router *conftree.Section, localAS int) getters.BGPConfig {
	order, named := subjects(router, localAS)
	groups := getters.BGPConfig{{Name: getters.NoGroup, BGPSettings: getters.BGPSettings{LocalAS: localAS}}}
	places := map[string]int{"": 0}
	for _, s := range order {
		if _, err := netip.ParseAddr(s.name); err != nil {
			continue
		}
		if _, known := places[s.group]; !known {
			places[s.group] = len(groups)
			groups = append(groups, cmp.Or(named[s.group], &subject{name: s.group}).asGroup())
		}
		s.AuthenticationKey, s.RouteReflectorClient = &s.password, &s.reflectorClient
		group := &groups[places[s.group]]
		group.Neighbors = append(group.Neighbors, getters.BGPMember{Address: s.name, BGPSettings: s.BGPSettings})
	}
	return groups
}

func (s *subject) asGroup() getters.BGPGroup {
	group := getters.BGPGroup{Name: s.name, Type: "external", Multipath: s.multipath, BGPSettings: s.BGPSettings}
	if s.RemoteAS == s.LocalAS {
		group.Type = "internal"
	}
	group.MultihopTTL, group.RemovePrivateAS = &s.multihopTTL, &s.removePrivateAS
	return group
}

func subjects(router *conftree.Section, localAS int) (order []*subject, named map[string]*subject) {
	named = map[string]*subject{}
	read := func(section *conftree.Section, family []string) {
		multipath := family != nil && slices.ContainsFunc(section.Walk(), func(s *conftree.Section) bool { return strings.Contains(s.Line, " multipath") })
		for rest := range section.After("neighbor ") {
			name, setting, _ := strings.Cut(rest, " ")
			if named[name] == nil {
				named[name] = &subject{name: name, BGPSettings: getters.BGPSettings{LocalAS: localAS}}
				order = append(order, named[name])
			}
			s := named[name]
			if family != nil && !s.inFamily && s.PrefixLimits == nil { // NAPALM shows zeros for the first family
				s.limit(family, nil)
			}
			s.inFamily, s.multipath = s.inFamily || family != nil, s.multipath || multipath
			s.configure(setting, family)
		}
	}
	read(router, nil)
	for family, section := range router.After("address-family ") {
		if !strings.Contains(family, " vrf ") {
			read(section, strings.Fields(family))
		}
	}
	return order, named
}

// configure applies what follows "neighbor NAME".
func (s *subject) configure(setting string, family conftree.Words) {
	keyword, rest, _ := strings.Cut(setting, " ")
	words := conftree.Words(strings.Fields(rest))
	switch keyword {
	case "peer-group":
		s.group = rest
	case "description":
		s.Description = rest
	case "remote-as":
		s.RemoteAS = parse.ASNumber(words.At(0))
	case "local-as":
		s.LocalAS = parse.ASNumber(words.At(0))
	case "update-source":
		s.LocalAddress = rest
	case "route-map":
		if words.At(1) == "in" {
			s.ImportPolicy = cmp.Or(s.ImportPolicy, words.At(0))
		} else {
			s.ExportPolicy = cmp.Or(s.ExportPolicy, words.At(0))
		}
	case "password":
		if s.password = rest; len(words) > 1 && len(words[0]) == 1 { // its type comes first
			s.password = rest[2:]
		}
	case "ebgp-multihop":
		s.multihopTTL = parse.IntOr(rest, 255)
	case "maximum-prefix":
		s.limit(family, words)
	case "next-hop-self":
		s.NextHopSelf = true
	case "remove-private-as":
		s.removePrivateAS = true
	case "route-reflector-client":
		s.reflectorClient = true
	}
}

// limit reads "LIMIT [PERCENT] [restart MINUTES]". Outside any address family, that is for IPv4.
func (s *subject) limit(family, words conftree.Words) {
	if name := map[string]string{"": "inet", "ipv4": "inet", "ipv6": "inet6"}[family.At(0)]; name != "" {
		s.PrefixLimits = append(s.PrefixLimits, getters.PrefixLimit{
			Family: name, Kind: cmp.Or(family.At(1), "unicast"), Limit: new(parse.IntOr(words.At(0), 0)),
			Threshold: new(parse.IntOr(words.At(1), 0)), Timeout: new(parse.IntOr(words.After("restart"), 0)),
		})
	}
}
