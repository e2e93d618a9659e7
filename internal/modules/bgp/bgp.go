// Package bgp is Salt's bgp module, which reads a device's BGP config and sessions.
package bgp

import (
	"context"

	"goproxy/internal/modules/napalm"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the bgp module.
func Module() proxy.Module {
	return proxy.Module{Name: "bgp", Functions: []proxy.Function{
		napalm.Function("config", "get_bgp_config", "Return the BGP peer groups and their neighbours, or one group, or one neighbour in it.",
			value.Optional("group", nil), value.Optional("neighbor", nil)),
		proxy.Reads.Function("neighbors", "Describe the BGP sessions, or that with one neighbour, by VRF and remote AS.",
			neighbors, value.Optional("neighbor", nil)),
	}}
}

func neighbors(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return napalm.Call(ctx, call, "get_bgp_neighbors_detail", value.Args{Positional: []any{args.Get("neighbor")}})
}
