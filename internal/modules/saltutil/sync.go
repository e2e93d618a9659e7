package saltutil

import (
	"context"
	"slices"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// nothingSynced goes into the result, since that is all a master's user sees.
const nothingSynced = "Nothing was synced: goproxy loads no code from a master"

// kindsInAll are the kinds of code that Salt's sync_all reports on.
func kindsInAll() []string {
	return []string{
		"beacons", "clouds", "engines", "executors", "grains", "log_handlers", "matchers", "modules", "output",
		"proxymodules", "renderers", "returners", "sdb", "serializers", "states", "thorium", "utils",
	}
}

func syncNames() []string {
	return slices.Concat(kindsInAll(), []string{"all", "outputters", "pillar"})
}

func syncFunctions() (functions []proxy.Function) {
	params := value.Params{
		value.Optional("saltenv", nil), value.Optional("refresh", true), value.Optional("extmod_whitelist", nil),
		value.Optional("extmod_blacklist", nil), value.Optional("clean_pillar_cache", false),
	}
	for _, kind := range syncNames() {
		run := func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
			refreshAfterSync(ctx, call, kind, args.Bool("refresh"))
			return syncResult(kind), nil
		}
		functions = append(functions, proxy.Reads.Function("sync_"+kind, "Load no code, and say so.", run, params...))
	}
	return functions
}

// refreshAfterSync gets pillar again where Salt does, which trees rely on.
func refreshAfterSync(ctx context.Context, call *proxy.Call, kind string, wanted bool) {
	if !wanted || !call.Source().CachesPillar() || !slices.Contains([]string{"all", "grains", "pillar"}, kind) {
		return
	}
	if err := call.RefreshPillar(ctx, false); err != nil {
		call.Note("pillar was not refreshed: " + err.Error())
	}
}

func syncResult(kind string) any {
	if kind != "all" {
		return value.NewList(nothingSynced)
	}
	result := &value.Dict{}
	for _, kind := range kindsInAll() {
		result.Set(kind, &value.List{})
	}
	result.Set("note", value.NewList(nothingSynced))
	return result
}

func syncStates() (states []proxy.State) {
	params := value.Params{value.Required("name"), value.Optional("refresh", true), value.Extra("kwargs")}
	for _, kind := range syncNames() {
		run := func(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
			if st.DryRun {
				return state.Result{Outcome: state.Pending, Comment: "saltutil.sync_" + kind + " would have been run"}, nil
			}
			refreshAfterSync(ctx, call, kind, st.Bool("refresh"))
			return state.Result{Outcome: state.Succeeded, Comment: nothingSynced}, nil
		}
		states = append(states, proxy.Previews.State("sync_"+kind, "Load no code, and say so.", run, params...))
	}
	return states
}
