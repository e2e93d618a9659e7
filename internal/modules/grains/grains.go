// Package grains is Salt's grains module, without the functions that store
// grains: a device's grains come from the configuration and from the device.
package grains

import (
	"context"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the grains module.
func Module() proxy.Module {
	key, sanitize := value.Required("key"), value.Optional("sanitize", false)
	fallback, delimiter := value.Optional("default", ""), value.Optional("delimiter", data.Delimiter)
	getParams := value.Params{key, fallback, delimiter, value.Optional("ordered", true)} // mappings are always ordered
	return proxy.Module{Name: "grains", Functions: []proxy.Function{
		proxy.Reads.Function("get", "Return the grain at a path such as site:name, or the default.", get, getParams...),
		proxy.Reads.Function("fetch", "Another name for grains.get.", get, getParams...),
		proxy.Reads.Function("item", "Return the grains at the given paths, keyed by path.",
			item, value.Rest("args"), fallback, delimiter, sanitize, value.Extra("kwargs")),
		proxy.Reads.Function("items", "Return all grains. With sanitize, hide those that name the device.", items, sanitize),
		proxy.Reads.Function("ls", "List the names of the grains, sorted.", ls),
		proxy.Reads.Function("has_value", "Tell whether there is a grain at a path, even an empty one.", hasValue, key),
		proxy.Reads.Function("equals", "Tell whether the grain at a path prints as the given value does.", equals, key, value.Required("value")),
		proxy.Reads.Function("filter_by", "Pick the first entry of lookup_dict whose key, a glob, matches a grain.",
			filterBy, value.Required("lookup_dict"), value.Optional("grain", "os_family"),
			value.Optional("merge", nil), value.Optional("default", "default"), value.Optional("base", nil)),
	}}
}

func get(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return data.Get(call.Grains(), args.Get("key"), args.Get("default"), args.Text("delimiter")), nil
}

func item(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return sanitized(data.Pick(call.Grains(), args.Rest, args.Get("default"), args.Text("delimiter")), args), nil
}

func items(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return sanitized(call.Grains().Copy(), args), nil
}

// sanitized hides the grains that identify a device, if the call asks for that.
func sanitized(grains *value.Dict, args value.Bound) *value.Dict {
	if !args.Bool("sanitize") {
		return grains
	}
	for name, grain := range grains.All() {
		switch name {
		case "id", "fqdn":
			grains.Set(name, "MINION.DOMAINNAME")
		case "host", "localhost", "nodename":
			grains.Set(name, "MINION")
		case "domain":
			grains.Set(name, "DOMAINNAME")
		case "serialnumber":
			serial := []rune(value.Str(grain))
			shown := len(serial) * 3 / 4
			grains.Set(name, string(serial[:shown])+strings.Repeat("X", len(serial)-shown))
		}
	}
	return grains
}

func ls(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	names := slices.SortedFunc(slices.Values(call.Grains().Keys()), func(a, b any) int {
		return strings.Compare(value.Str(a), value.Str(b))
	})
	return value.NewList(names...), nil
}

func hasValue(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	_, found := data.Lookup(call.Grains(), args.Get("key"), data.Delimiter)
	return found, nil
}

func equals(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	grain := data.Get(call.Grains(), args.Get("key"), "", data.Delimiter)
	return value.Str(grain) == value.Str(args.Get("value")), nil
}

func filterBy(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return data.FilterBy(call.Grains(), args.Get("grain"), args)
}
