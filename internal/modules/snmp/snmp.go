// Package snmp is Salt's snmp module and its netsnmp state.
//
// A community is a secret: it is masked in whatever tells of a change.
package snmp

import (
	"context"

	"goproxy/drivers"
	"goproxy/internal/modules/napalm"
	"goproxy/internal/modules/net"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the snmp module.
func Module() proxy.Module {
	params := value.Optionals(nil, "chassis_id", "community", "contact", "location")
	return proxy.Module{Name: "snmp", Traits: proxy.Gathers, Functions: []proxy.Function{
		napalm.Function("config", "get_snmp_information", "Return the SNMP location, contact, chassis id and communities."),
		net.ServiceFunction("update_config", "Set what is given, as net.load_config would. A community is a name, or {NAME: {mode: rw, acl: ACL}}.", params, update),
		net.ServiceFunction("remove_config", "Remove the communities named, and each other setting that is given a value, as net.load_config would.", params, remove),
	}}
}

func update(_ context.Context, call *proxy.Call, args value.Bound) (edit drivers.ServiceEdit, err error) {
	edit.Set.SNMP, err = readWanted(call, args.Get)
	return edit, err
}

func remove(_ context.Context, call *proxy.Call, args value.Bound) (edit drivers.ServiceEdit, err error) {
	edit.Remove.SNMP, err = readSettings(call, args.Get)
	return edit, err
}
