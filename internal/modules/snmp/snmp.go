// Package snmp is Salt's snmp module and its netsnmp state.
//
// A community is a secret: it is masked in whatever tells of a change.
package snmp

import (
	"context"
	"slices"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/internal/modules/napalm"
	"goproxy/internal/modules/net"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the snmp module.
func Module() proxy.Module {
	params := slices.Concat(value.Params{
		value.Optional("chassis_id", nil), value.Optional("community", nil), value.Optional("contact", nil), value.Optional("location", nil),
	}, net.ServiceParams())
	return proxy.Module{Name: "snmp", Gathers: true, Functions: []proxy.Function{{
		Name: "config", Doc: "Return the SNMP location, contact, chassis id and communities.", Effect: proxy.Reads, Run: config,
	}, {
		Name: "update_config", Doc: "Set what is given, as net.load_config would. A community is a name, or {NAME: {mode: rw, acl: ACL}}.",
		Params: params, Effect: proxy.Previews, Masked: true, Run: update, Vet: vetUpdate,
	}, {
		Name: "remove_config", Doc: "Remove the communities named, and each other setting that is given a value, as net.load_config would.",
		Params: params, Effect: proxy.Previews, Masked: true, Run: remove,
	}}}
}

func config(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return napalm.Report(napalm.Get(ctx, call, getters.Getters.SNMP))
}

func vetUpdate(_ context.Context, call *proxy.Call, args value.Bound) error {
	_, err := readWanted(call, args.Get)
	return err
}

func update(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	settings, err := readWanted(call, args.Get)
	if err != nil {
		return nil, err
	}
	return net.EditServices(ctx, call, args, drivers.ServiceEdit{Set: drivers.Services{SNMP: settings}})
}

func remove(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	settings, err := readSettings(call, args.Get)
	if err != nil {
		return nil, err
	}
	return net.EditServices(ctx, call, args, drivers.ServiceEdit{Remove: drivers.Services{SNMP: settings}})
}
