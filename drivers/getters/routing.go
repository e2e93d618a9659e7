package getters

import "goproxy/value"

// VRFs is get_network_instances.
type VRFs []VRF

// VRF is a routing table and the interfaces in it.
type VRF struct {
	Name, RouteDistinguisher string
	Default                  bool
	Interfaces               []string
}

// Value implements [Result].
func (all VRFs) Value() any {
	return keyed(all, func(v VRF) (_, _ any) {
		kind := "L3VRF"
		if v.Default {
			kind = "DEFAULT_INSTANCE"
		}
		return v.Name, value.NewDict("name", v.Name, "type", kind,
			"state", value.NewDict("route_distinguisher", v.RouteDistinguisher),
			"interfaces", value.NewDict("interface", named(v.Interfaces)))
	})
}

// RouteQuery selects routes, in every VRF.
type RouteQuery struct {
	// Destination is an address or a prefix.
	Destination string
	Protocol    string
	// Longer includes the prefixes within Destination.
	Longer bool
}

// Routes is get_route_to.
type Routes []Route

// Route is a prefix in one VRF's table.
type Route struct {
	Prefix, VRF, Protocol string
	Preference, Age       int
	Paths                 []Path
}

// Path is one way to a prefix.
type Path struct {
	NextHop string
	// Interface is nil for a path that is not resolved to one.
	Interface        *string
	Active, Selected bool
	InactiveReason   string
	// BGP is nil for other protocols.
	BGP *BGPPath
}

// BGPPath holds the attributes of a path. Those that it lacks are nil.
type BGPPath struct {
	ASPath, RemoteAddress           string
	LocalAS, RemoteAS               int
	Metric, LocalPreference, Weight *int
	Communities                     []string
}

// Value implements [Result].
func (all Routes) Value() any {
	prefixes := &value.Dict{}
	for _, r := range all {
		paths := child[value.List](prefixes, r.Prefix)
		for _, p := range r.Paths {
			paths.Append(value.NewDict(
				"current_active", p.Active, "last_active", p.Active, "age", r.Age, "next_hop", p.NextHop,
				"protocol", r.Protocol, "outgoing_interface", orNil(p.Interface), "preference", r.Preference,
				"inactive_reason", p.InactiveReason, "routing_table", r.VRF, "selected_next_hop", p.Selected,
				"protocol_attributes", p.BGP.value(),
			))
		}
	}
	return prefixes
}

func (p *BGPPath) value() any {
	if p == nil {
		return &value.Dict{}
	}
	return value.NewDict(
		"metric", orNil(p.Metric), "as_path", p.ASPath, "local_preference", orNil(p.LocalPreference),
		"local_as", p.LocalAS, "remote_as", p.RemoteAS, "remote_address", p.RemoteAddress,
		"preference2", orNil(p.Weight), "communities", value.ListOf(p.Communities),
	)
}
