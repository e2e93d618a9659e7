// Package snmp is Salt's snmp module and its netsnmp state.
//
// A community is a secret: it is masked in whatever tells of a change.
package snmp

import (
	"context"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/internal/modules/napalm"
	"goproxy/internal/modules/net"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the snmp module.
func Module() proxy.Module {
	params := value.Params{
		value.Optional("chassis_id", nil), value.Optional("community", nil), value.Optional("contact", nil), value.Optional("location", nil),
	}
	return proxy.Module{Name: "snmp", Gathers: true, Functions: []proxy.Function{
		{Name: "config", Doc: "Return the SNMP location, contact, chassis id and communities.", Effect: proxy.Reads, Run: config},
		net.ServiceFunction("update_config", "Set what is given, as net.load_config would. A community is a name, or {NAME: {mode: rw, acl: ACL}}.", params, update),
		net.ServiceFunction("remove_config", "Remove the communities named, and each other setting that is given a value, as net.load_config would.", params, remove),
	}}
}

func config(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return napalm.Report(napalm.Get(ctx, call, getters.Getters.SNMP))
}

func update(_ context.Context, call *proxy.Call, args value.Bound) (edit drivers.ServiceEdit, err error) {
	edit.Set.SNMP, err = readWanted(call, args.Get)
	return edit, err
}

func remove(_ context.Context, call *proxy.Call, args value.Bound) (edit drivers.ServiceEdit, err error) {
	edit.Remove.SNMP, err = readSettings(call, args.Get)
	return edit, err
}
