// Package route is Salt's route module, which reads a device's routing tables.
package route

import (
	"goproxy/internal/modules/napalm"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the route module.
func Module() proxy.Module {
	return proxy.Module{Name: "route", Functions: []proxy.Function{
		napalm.Function("show", "get_route_to", "Return the routes to an address or a prefix, in every VRF.",
			value.Required("destination"), value.Optional("protocol", nil)),
	}}
}
