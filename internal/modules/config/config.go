// Package config is Salt's config module: the functions that look for a key in
// the configuration, then the grains, then pillar, and then pillar's key master.
package config

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the config module.
func Module() proxy.Module {
	name, fallback := value.Required("value"), value.Optional("default", "")
	omitOpts, omitGrains := value.Optional("omit_opts", false), value.Optional("omit_grains", false)
	omitPillar, omitMaster := value.Optional("omit_pillar", false), value.Optional("omit_master", false)
	return proxy.Module{Name: "config", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("get", "Return the value at a path from the configuration, else the grains, else pillar, or from all three merged. An sdb:// value is looked up.",
			get, value.Required("key"), fallback, value.Optional("delimiter", data.Delimiter), value.Optional("merge", nil),
			omitOpts, omitPillar, omitMaster, omitGrains),
		proxy.Reads.Function("option", "Return a top-level key from the configuration, else the grains, else pillar. With wildcard, return all that match a glob.",
			option, name, value.Optional("default", nil), omitOpts, omitGrains, omitPillar, omitMaster,
			value.Optional("omit_all", false), value.Optional("wildcard", false)),
		proxy.Reads.Function("merge", "Return a top-level key of the configuration and of pillar, with lists joined and mappings merged one level deep.",
			merge, name, fallback, omitOpts, omitMaster, omitPillar),
		proxy.Reads.Function("dot_vals", "Return the keys of the configuration that start with a name and a dot.", dotVals, name),
		proxy.Reads.Function("items", "Return the whole configuration, as templates see it in opts.", items),
	}}
}

// source returns one of the places to look in: opts, grains, pillar or master.
func source(call *proxy.Call, name string) *value.Dict {
	switch name {
	case "opts":
		return call.Opts()
	case "grains":
		return call.Grains()
	case "pillar":
		return call.Pillar()
	}
	settings, _ := call.Pillar().Get("master").(*value.Dict)
	return settings
}

// searched returns those of the sources that a call does not leave out with omit_NAME.
func searched(call *proxy.Call, args value.Bound, sources ...string) []*value.Dict {
	var dicts []*value.Dict
	for _, s := range sources {
		if !args.Bool("omit_" + s) {
			dicts = append(dicts, source(call, s))
		}
	}
	return dicts
}

func get(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	key, delimiter := args.Get("key"), cmp.Or(args.Text("delimiter"), data.Delimiter)
	dicts := searched(call, args, "opts", "grains", "pillar", "master")
	if args.Get("merge") != nil {
		first, _, _ := strings.Cut(value.Str(key), delimiter)
		dicts = []*value.Dict{mergedKey(call, first, merging(call, args.Text("merge")))}
	}
	for _, d := range dicts {
		if found, ok := data.Lookup(d, key, delimiter); ok {
			return resolve(ctx, call, found)
		}
	}
	return args.Get("default"), nil
}

func merging(call *proxy.Call, strategy string) data.Merging {
	how := data.Merging{Lists: call.Config().PillarMerge.Lists}
	if strategy == "overwrite" {
		how.Strategy = data.Overwrite
	} else if strategy != "recurse" {
		call.Note(fmt.Sprintf("config.get: merge must be recurse or overwrite, so %q is taken for recurse", strategy))
	}
	return how
}

// mergedKey merges one top-level key of every source. As in Salt, none is omitted.
func mergedKey(call *proxy.Call, key string, how data.Merging) *value.Dict {
	merged := &value.Dict{}
	for _, s := range []string{"master", "pillar", "grains", "opts"} {
		if found, ok := data.Lookup(source(call, s), value.Tuple{key}, ""); ok {
			data.MergeInto(merged, value.NewDict(key, value.Clone(found)), how)
		}
	}
	return merged
}

// resolve looks up a value that is an sdb:// URI.
func resolve(ctx context.Context, call *proxy.Call, v any) (any, error) {
	const lookup = "sdb.get"
	if uri, _ := v.(string); strings.HasPrefix(uri, "sdb://") && call.Has(lookup) {
		return call.Call(ctx, lookup, value.Args{Positional: []any{uri}})
	}
	return v, nil
}

func option(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	var dicts []*value.Dict
	if !args.Bool("omit_all") {
		dicts = searched(call, args, "opts", "grains", "pillar", "master")
	}
	name, fallback := args.Text("value"), args.Get("default")
	if args.Bool("wildcard") {
		found := gather(dicts, func(key string) bool { return data.Glob(name, key) })
		if found.Len() == 0 && fallback != nil {
			return fallback, nil
		}
		return found, nil
	}
	for _, d := range dicts {
		if found, ok := d.Lookup(name); ok {
			return found, nil
		}
	}
	if fallback == nil {
		return "", nil
	}
	return fallback, nil
}

// gather returns the wanted keys of all dicts, of which the first wins.
func gather(dicts []*value.Dict, wanted func(key string) bool) *value.Dict {
	found := &value.Dict{}
	for _, d := range slices.Backward(dicts) {
		for key, v := range d.All() {
			if name, ok := key.(string); ok && wanted(name) {
				found.Set(key, v)
			}
		}
	}
	return found
}

func merge(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	var merged any
	for _, d := range searched(call, args, "opts", "master", "pillar") {
		merged = join(merged, d.Get(args.Text("value")))
	}
	if merged == nil {
		return args.Get("default"), nil
	}
	return merged, nil
}

// join adds to first what second has of the same type. Where they clash, first wins.
func join(first, second any) any {
	switch first := first.(type) {
	case nil:
		return second
	case *value.Dict:
		if under, ok := second.(*value.Dict); ok {
			joined := under.Copy()
			joined.Update(first)
			return joined
		}
	case *value.List:
		if more, ok := value.Items(second); ok {
			return value.NewList(slices.Concat(first.Items, more)...)
		}
	}
	return first
}

func dotVals(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	prefix := args.Text("value") + "."
	return gather([]*value.Dict{call.Opts(), source(call, "master")}, func(key string) bool { return strings.HasPrefix(key, prefix) }), nil
}

func items(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return call.Opts(), nil
}
