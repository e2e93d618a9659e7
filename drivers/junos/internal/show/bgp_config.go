package show

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/value"
)

// BGPConfig reads the groups of the main instance. As in NAPALM, a member inherits only its group's peer-as and cluster.
func (d Device) BGPConfig(ctx context.Context) (getters.BGPConfig, error) {
	tag := netconf.Tag
	wanted := tag("configuration", tag("routing-options", tag("autonomous-system")), tag("protocols", tag("bgp", tag("group"))),
		tag("policy-options", tag("policy-statement")))
	reply, err := d.Call(ctx, tag("get-configuration", wanted).With("database", string(Committed)).With("inherit", "inherit"))
	if err != nil {
		return nil, err
	}
	config := reply.First("configuration")
	if config == nil {
		return nil, errors.New("the device's reply has no config in it")
	}
	localAS, groups := parse.ASNumber(config.Text("routing-options", "autonomous-system", "as-number")), config.At("protocols", "bgp").All("group")
	if localAS == 0 && groups == nil {
		return nil, nil
	}
	setsSelf := map[string]bool{}
	for _, policy := range config.All("policy-statement") {
		for _, action := range policy.All("then") {
			if action.At("next-hop", "self") != nil {
				setsSelf[policy.Text("name")] = true
			}
		}
	}
	all := getters.BGPConfig{{Name: getters.NoGroup, BGPSettings: getters.BGPSettings{LocalAS: localAS}}}
	for _, group := range groups {
		all = append(all, bgpGroup(group, localAS, setsSelf))
	}
	return all, nil
}

func bgpGroup(node *netconf.Node, localAS int, setsSelf map[string]bool) getters.BGPGroup {
	const defaultTTL = 64
	group := getters.BGPGroup{
		Name: node.Text("name"), Type: node.Text("type"), Multipath: node.At("multipath") != nil, ApplyGroups: values(node, "apply-groups"),
		BGPSettings: bgpSettings(node, localAS),
	}
	group.RemovePrivateAS = new(node.At("remove-private") != nil)
	if node.At("multihop") != nil {
		group.MultihopTTL = new(parse.IntOr(node.Text("multihop", "ttl"), defaultTTL))
	}
	for _, neighbor := range node.All("neighbor") {
		member := getters.BGPMember{Address: parse.IP(neighbor.Text("name")), BGPSettings: bgpSettings(neighbor, localAS)}
		member.RemoteAS = cmp.Or(member.RemoteAS, group.RemoteAS)
		member.AuthenticationKey = new(neighbor.Text("authentication-key"))
		member.RouteReflectorClient = new(cmp.Or(neighbor.At("cluster"), node.At("cluster")) != nil)
		for _, policy := range values(neighbor, "export") {
			member.NextHopSelf = member.NextHopSelf || setsSelf[policy]
		}
		group.Neighbors = append(group.Neighbors, member)
	}
	return group
}

func bgpSettings(node *netconf.Node, localAS int) getters.BGPSettings {
	s := getters.BGPSettings{
		Description: node.Text("description"), LocalAddress: parse.IP(node.Text("local-address")),
		ImportPolicy: strings.Join(values(node, "import"), " "), ExportPolicy: strings.Join(values(node, "export"), " "),
		LocalAS: cmp.Or(parse.ASNumber(node.Text("local-as", "as-number")), localAS), RemoteAS: parse.ASNumber(node.Text("peer-as")),
	}
	for _, family := range []string{"inet", "inet6"} {
		for _, kind := range []string{"unicast", "flow"} {
			if limit := node.At("family", family, kind, "prefix-limit"); limit != nil {
				s.PrefixLimits = append(s.PrefixLimits, getters.PrefixLimit{
					Family: family, Kind: kind, Limit: numberAt(limit, "maximum"),
					Threshold: numberAt(limit, "teardown", "limit-threshold"), Timeout: numberAt(limit, "teardown", "idle-timeout", "timeout"),
				})
			}
		}
	}
	return s
}

// values returns a statement's list, and not that of the statements under it.
func values(node *netconf.Node, name string) []string {
	own := slices.DeleteFunc(slices.Clone(node.Children), func(child *netconf.Node) bool { return child.Name != name })
	return value.Map(own, func(child *netconf.Node) string { return child.Text() })
}

func numberAt(node *netconf.Node, path ...string) *int {
	if node.At(path...) == nil {
		return nil
	}
	return new(parse.IntOr(node.Text(path...), 0))
}
