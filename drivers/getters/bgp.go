package getters

import "goproxy/value"

// BGPConfig is get_bgp_config. It is empty where BGP is not configured.
type BGPConfig []BGPGroup

// NoGroup is the name of the group that holds the neighbours without one.
const NoGroup = "_"

// BGPGroup is a peer group and its members.
type BGPGroup struct {
	Name, Type  string
	Multipath   bool
	ApplyGroups []string
	BGPSettings
	Neighbors []BGPMember
}

// BGPMember is a configured neighbour.
type BGPMember struct {
	Address string
	BGPSettings
}

// BGPSettings are those of a group or a neighbour. A nil one is not configured.
type BGPSettings struct {
	Description, LocalAddress, ImportPolicy, ExportPolicy string
	LocalAS, RemoteAS                                     int
	NextHopSelf                                           bool

	MultihopTTL                           *int
	RemovePrivateAS, RouteReflectorClient *bool
	AuthenticationKey                     *string
	PrefixLimits                          []PrefixLimit
}

// PrefixLimit is that of one Family, inet or inet6, and Kind, such as unicast. Of two alike, the later counts.
type PrefixLimit struct {
	Family, Kind string
	// Threshold is a percentage, and Timeout is in minutes.
	Limit, Threshold, Timeout *int
}

func (s BGPSettings) prefixLimits() *value.Dict {
	all := &value.Dict{}
	for _, l := range s.PrefixLimits {
		limit := &value.Dict{}
		if l.Limit != nil {
			limit.Set("limit", *l.Limit)
		}
		if l.Threshold != nil {
			child[value.Dict](limit, "teardown").Set("threshold", *l.Threshold)
		}
		if l.Timeout != nil {
			child[value.Dict](limit, "teardown").Set("timeout", *l.Timeout)
		}
		child[value.Dict](all, l.Family).Set(l.Kind, limit)
	}
	return all
}

// Value implements [Result].
func (all BGPConfig) Value() any {
	return keyed(all, func(g BGPGroup) (_, _ any) {
		return g.Name, g.overlay(value.NewDict(
			"type", g.Type, "multipath", g.Multipath, "apply_groups", value.ListOf(g.ApplyGroups), "remove_private_as", false, "multihop_ttl", 0,
			"remote_as", g.RemoteAS, "local_address", g.LocalAddress, "local_as", g.LocalAS, "description", g.Description,
			"import_policy", g.ImportPolicy, "export_policy", g.ExportPolicy, "prefix_limit", g.prefixLimits(),
			"neighbors", keyed(g.Neighbors, BGPMember.entry),
		))
	})
}

func (m BGPMember) entry() (_, _ any) {
	return m.Address, m.overlay(value.NewDict(
		"description", m.Description, "remote_as", m.RemoteAS, "local_address", m.LocalAddress, "local_as", m.LocalAS,
		"nhs", m.NextHopSelf, "route_reflector_client", false, "import_policy", m.ImportPolicy,
		"export_policy", m.ExportPolicy, "authentication_key", "", "prefix_limit", m.prefixLimits(),
	))
}

// overlay adds the optional settings, which NAPALM shows wherever they are configured.
func (s BGPSettings) overlay(shape *value.Dict) *value.Dict {
	optional := value.NewDict(
		"remove_private_as", orNil(s.RemovePrivateAS), "multihop_ttl", orNil(s.MultihopTTL),
		"route_reflector_client", orNil(s.RouteReflectorClient), "authentication_key", orNil(s.AuthenticationKey),
	)
	for key, v := range optional.All() {
		if v != nil {
			shape.Set(key, v)
		}
	}
	return shape
}

// Secrets implements [Confidential].
func (all BGPConfig) Secrets() (keys []string) {
	add := func(s BGPSettings) {
		if s.AuthenticationKey != nil {
			keys = append(keys, *s.AuthenticationKey)
		}
	}
	for _, group := range all {
		add(group.BGPSettings)
		for _, member := range group.Neighbors {
			add(member.BGPSettings)
		}
	}
	return keys
}

// BGPNeighbors is get_bgp_neighbors.
type BGPNeighbors []BGPInstance

// BGPInstance is BGP in one VRF. The default one is named "global".
type BGPInstance struct {
	VRF, RouterID string
	Peers         []BGPPeer
}

// BGPPeer is the summary of one neighbour.
type BGPPeer struct {
	Address, RemoteID, Description string
	LocalAS, RemoteAS              int
	Up, Enabled                    bool
	// Uptime is in seconds, or -1.
	Uptime     int
	IPv4, IPv6 Prefixes
	// Families replaces those two on a platform where NAPALM has others. Of two with one name, the later counts.
	Families []Family
}

// Family is an address family, by NAPALM's name for it on the platform.
type Family struct {
	Name string
	Prefixes
}

func (p BGPPeer) families() *value.Dict {
	if p.Families == nil {
		return value.NewDict("ipv4", p.IPv4.value(), "ipv6", p.IPv6.value())
	}
	return keyed(p.Families, func(f Family) (_, _ any) { return f.Name, f.value() })
}

// Prefixes counts those of one address family. An unknown count is -1.
type Prefixes struct {
	Received, Accepted, Sent int
}

func (p Prefixes) value() any {
	return value.NewDict("received_prefixes", p.Received, "accepted_prefixes", p.Accepted, "sent_prefixes", p.Sent)
}

// Value implements [Result].
func (all BGPNeighbors) Value() any {
	peer := func(p BGPPeer) (_, _ any) {
		return p.Address, value.NewDict("local_as", p.LocalAS, "remote_as", p.RemoteAS, "remote_id", p.RemoteID,
			"is_up", p.Up, "is_enabled", p.Enabled, "description", p.Description, "uptime", p.Uptime,
			"address_family", p.families())
	}
	return keyed(all, func(i BGPInstance) (_, _ any) {
		return i.VRF, value.NewDict("peers", keyed(i.Peers, peer), "router_id", i.RouterID)
	})
}

// BGPSessions is get_bgp_neighbors_detail.
type BGPSessions []BGPSession

// BGPSession is the session with one neighbour. What the device does not tell is zero.
type BGPSession struct {
	VRF, RouterID                   string
	Local, Remote                   BGPEnd
	State, PreviousState, LastEvent string
	ImportPolicy, ExportPolicy      string

	Up, Multihop, Multipath, RemovePrivateAS, Suppress4ByteAS, LocalASPrepend, LocalAddressConfigured bool

	Holdtime, ConfiguredHoldtime, Keepalive, ConfiguredKeepalive int
	MessagesIn, MessagesOut, UpdatesIn, UpdatesOut, QueuedOut    int
	Prefixes                                                     Prefixes
	ActivePrefixes, SuppressedPrefixes, Flaps                    int
}

// BGPEnd is one end of a session.
type BGPEnd struct {
	Address  string
	AS, Port int
}

// Value implements [Result].
func (all BGPSessions) Value() any {
	vrfs := &value.Dict{}
	for _, s := range all {
		child[value.List](child[value.Dict](vrfs, s.VRF), s.Remote.AS).Append(value.NewDict(
			"up", s.Up, "routing_table", s.VRF, "connection_state", s.State, "previous_connection_state", s.PreviousState,
			"multihop", s.Multihop, "remote_as", s.Remote.AS, "local_as", s.Local.AS, "router_id", s.RouterID,
			"local_address", s.Local.Address, "local_port", s.Local.Port, "remote_address", s.Remote.Address, "remote_port", s.Remote.Port,
			"import_policy", s.ImportPolicy, "export_policy", s.ExportPolicy, "last_event", s.LastEvent,
			"holdtime", s.Holdtime, "keepalive", s.Keepalive,
			"configured_holdtime", s.ConfiguredHoldtime, "configured_keepalive", s.ConfiguredKeepalive,
			"input_messages", s.MessagesIn, "output_messages", s.MessagesOut, "input_updates", s.UpdatesIn, "output_updates", s.UpdatesOut,
			"messages_queued_out", s.QueuedOut, "received_prefix_count", s.Prefixes.Received, "advertised_prefix_count", s.Prefixes.Sent,
			"local_address_configured", s.LocalAddressConfigured, "multipath", s.Multipath, "remove_private_as", s.RemovePrivateAS,
			"suppress_4byte_as", s.Suppress4ByteAS, "local_as_prepend", s.LocalASPrepend, "flap_count", s.Flaps,
			"active_prefix_count", s.ActivePrefixes, "suppressed_prefix_count", s.SuppressedPrefixes, "accepted_prefix_count", s.Prefixes.Accepted,
		))
	}
	return vrfs
}
