// Package napalm is Salt's napalm module, and the way from any module to a
// device's getters: [Get] runs one, and [Report] gives its result Salt's shape.
//
// napalm.call reaches only the methods that read. Config changes go through
// the net module, which guards them.
package napalm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"goproxy/drivers/getters"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the napalm module.
func Module() proxy.Module {
	return proxy.Module{Name: "napalm", Functions: append(slices.Concat(netmikoFunctions(), rpcFunctions()),
		complianceFunction(),
		proxy.Reads.Function("alive", "Tell whether the device answers and accepts the login.", alive).With(proxy.BeforeContact),
		proxy.Reads.Function("call", "Call a NAPALM method that reads, such as get_vlans, with NAPALM's arguments.",
			call, value.Required("method"), value.Rest("args"), value.Extra("kwargs")),
	)}
}

func alive(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	device, err := call.Handle(ctx)
	if err != nil {
		return nil, err
	}
	if err = device.Ping(ctx); err != nil {
		call.Note(err.Error())
	}
	return Answer(value.NewDict("is_alive", err == nil), nil)
}

func call(ctx context.Context, caller *proxy.Call, args value.Bound) (any, error) {
	return Call(ctx, caller, args.Text("method"), value.Args{Positional: args.Rest, Keywords: args.Extra})
}

// Call runs a NAPALM method by name, and returns its result as [Answer] does.
// As in Salt, a keyword that is None counts as not given.
func Call(ctx context.Context, call *proxy.Call, name string, args value.Args) (any, error) {
	m, known := methods()[name]
	if !known {
		return refuse(name)
	}
	given := &value.Dict{}
	for key, v := range args.Keywords.All() {
		if v != nil {
			given.Set(key, v)
		}
	}
	bound, err := m.params.Bind(value.Args{Positional: args.Positional, Keywords: given})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m.run(ctx, call, bound)
}

// Function returns a function that hands its arguments to a method, by their names.
func Function(name, method, doc string, params ...value.Param) proxy.Function {
	run := func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		keywords := &value.Dict{}
		for _, param := range params {
			keywords.Set(param.Name(), args.Get(param.Name()))
		}
		return Call(ctx, call, method, value.Args{Keywords: keywords})
	}
	return proxy.Reads.Function(name, doc, run, params...)
}

// refuse says why a method is not offered.
func refuse(name string) (any, error) {
	instead := map[string]string{
		"load_merge_candidate": "net.load_config", "load_replace_candidate": "net.load_config with replace=True",
		"load_template": "net.load_template", "compare_config": "net.compare_config", "commit_config": "net.commit",
		"confirm_commit": "net.confirm_commit", "has_pending_commit": "net.scheduled_commits",
		"discard_config": "net.discard_config", "rollback": "net.rollback",
	}
	if function, writes := instead[name]; writes {
		return nil, fmt.Errorf("%s is part of a change, and this function only reads; use %s", name, function)
	}
	switch name {
	case "get_ipv6_neighbors_table", "get_probes_config", "get_probes_results", "get_firewall_policies":
		return Answer(nil, getters.Unsupported(name))
	}
	return nil, fmt.Errorf("there is no method '%s'%s", name, suggest.Question(name, slices.Sorted(maps.Keys(methods()))))
}
