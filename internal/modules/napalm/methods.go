package napalm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"goproxy/drivers/getters"
	"goproxy/proxy"
	"goproxy/value"
)

// method is one of NAPALM's, with NAPALM's parameters.
type method struct {
	params value.Params
	run    proxy.Body
}

func methods() map[string]method {
	type all = getters.Getters
	optional, required := value.Optional, value.Required
	return map[string]method{
		"get_environment":         plain(all.Environment),
		"get_interfaces":          plain(all.Interfaces),
		"get_interfaces_counters": plain(all.Counters),
		"get_interfaces_ip":       plain(all.Addresses),
		"get_lldp_neighbors":      plain(all.LLDPNeighbors),
		"get_mac_address_table":   plain(all.MACTable),
		"get_bgp_neighbors":       plain(all.BGPNeighbors),
		"get_ntp_peers":           plain(all.NTPPeers),
		"get_ntp_servers":         plain(all.NTPServers),
		"get_ntp_stats":           plain(all.NTPStats),
		"get_optics":              plain(all.Optics),
		"get_snmp_information":    plain(all.SNMP),
		"get_users":               plain(all.Users),
		"get_vlans":               plain(all.VLANs),

		"get_arp_table":             narrowed("vrf", all.ARPTable),
		"get_bgp_neighbors_detail":  narrowed("neighbor_address", all.BGPSessions),
		"get_lldp_neighbors_detail": narrowed("interface", all.LLDPDetails),

		"is_alive":              {run: alive},
		"get_facts":             {run: facts},
		"get_network_instances": {value.Params{optional("name", "")}, networkInstances},
		"get_bgp_config":        {value.Optionals("", "group", "neighbor"), bgpConfig},
		"get_route_to":          {value.Params{optional("destination", ""), optional("protocol", ""), optional("longer", false)}, routeTo},
		"get_config": {value.Params{
			optional("retrieve", "all"), optional("full", false), optional("sanitized", false), optional("format", "text"),
		}, config},
		"cli": {value.Params{required("commands"), optional("encoding", "text")}, cli},
		"ping": {value.Params{
			required("destination"), optional("source", ""), optional("ttl", 255), optional("timeout", 2),
			optional("size", 100), optional("count", 5), optional("vrf", ""), optional("source_interface", ""),
		}, ping},
		"traceroute": {value.Params{
			required("destination"), optional("source", ""), optional("ttl", 255), optional("timeout", 2), optional("vrf", ""),
		}, traceroute},
	}
}

// plain makes a method of a getter without arguments.
func plain[R getters.Result](get func(getters.Getters, context.Context) (R, error)) method {
	return method{run: func(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		return Report(Get(ctx, call, get))
	}}
}

// narrowed makes a method of a getter that takes one optional text.
func narrowed[R getters.Result](param string, get func(getters.Getters, context.Context, string) (R, error)) method {
	return method{value.Params{value.Optional(param, "")}, func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		return ask(ctx, call, get, args.Text(param))
	}}
}

// ask reports what a getter makes of a query.
func ask[Q any, R getters.Result](ctx context.Context, call *proxy.Call, get func(getters.Getters, context.Context, Q) (R, error), query Q) (any, error) {
	return Report(Get(ctx, call, func(g getters.Getters, ctx context.Context) (R, error) { return get(g, ctx, query) }))
}

func networkInstances(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	vrfs, err := Get(ctx, call, getters.Getters.VRFs)
	return Report(Where(vrfs, args.Text("name"), func(vrf getters.VRF) string { return vrf.Name }), err)
}

func bgpConfig(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	groups, err := Get(ctx, call, getters.Getters.BGPConfig)
	// As in Salt, a neighbor counts only together with its group.
	if group, neighbor := args.Text("group"), args.Text("neighbor"); group != "" {
		groups = Where(groups, group, func(g getters.BGPGroup) string { return g.Name })
		for i := range groups {
			groups[i].Neighbors = Where(groups[i].Neighbors, neighbor, func(m getters.BGPMember) string { return m.Address })
		}
	}
	return Report(groups, err)
}

func routeTo(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	query := getters.RouteQuery{Destination: args.Text("destination"), Protocol: args.Text("protocol"), Longer: args.Bool("longer")}
	return ask(ctx, call, getters.Getters.Routes, query)
}

func ping(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	query := getters.PingQuery{
		Destination: args.Text("destination"), Source: args.Text("source"), SourceInterface: args.Text("source_interface"), VRF: args.Text("vrf"),
	}
	if err := cmp.Or(number(args, "ttl", &query.TTL), number(args, "timeout", &query.Timeout),
		number(args, "size", &query.Size), number(args, "count", &query.Count)); err != nil {
		return nil, err
	}
	return ask(ctx, call, getters.Getters.Ping, query)
}

func traceroute(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	query := getters.TracerouteQuery{Destination: args.Text("destination"), Source: args.Text("source"), VRF: args.Text("vrf")}
	if err := cmp.Or(number(args, "ttl", &query.TTL), number(args, "timeout", &query.Timeout)); err != nil {
		return nil, err
	}
	return ask(ctx, call, getters.Getters.Traceroute, query)
}

// number reads a whole number, which pillar may well hold as text.
func number(args value.Bound, name string, into *int) (err error) {
	if *into, err = strconv.Atoi(args.Text(name)); err != nil {
		return fmt.Errorf("%s must be a whole number, not %s", name, value.Repr(args.Get(name)))
	}
	return nil
}

func facts(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return call.CallStrict(ctx, "net.facts", value.Args{})
}

func config(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if format := args.Text("format"); format != "text" {
		return nil, fmt.Errorf("format must be text, not '%s'", format)
	}
	return call.CallStrict(ctx, "net.config", value.Args{
		Keywords: value.NewDict("source", args.Get("retrieve"), "full", args.Get("full"), "sanitized", args.Get("sanitized")),
	})
}

func cli(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	commands, isList := value.Items(args.Get("commands"))
	if !isList {
		return nil, errors.New("commands must be a list")
	}
	driver, _, err := call.Login(ctx)
	if err != nil {
		return nil, err
	}
	for i, command := range commands {
		if !driver.Syntax.Reads(value.Str(command)) {
			call.AddSecretsIn(value.Str(command))
			return nil, fmt.Errorf("command %d is not known to only read; use net.cli, or net.load_config for config", i+1)
		}
	}
	return CLI(ctx, call, commands, value.NewDict("encoding", args.Get("encoding")))
}
