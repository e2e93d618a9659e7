// Package saltutil is Salt's saltutil module: what a master asks a minion about
// its jobs, and has it refresh. Nothing in it loads code.
package saltutil

import (
	"context"
	"slices"

	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the saltutil functions and states.
func Module() proxy.Module {
	functions := slices.Concat(jobFunctions(), refreshFunctions(), syncFunctions())
	return proxy.Module{Name: "saltutil", Traits: proxy.Standalone, Functions: functions, States: syncStates()}
}

func refreshFunctions() []proxy.Function {
	forPillar := value.Params{value.Optional("wait", false), value.Optional("timeout", 30), value.Optional("clean_cache", true)}
	return []proxy.Function{
		proxy.Reads.Function("refresh_pillar", "Get this device's pillar again, for the jobs that follow.", refresh(false), forPillar...),
		proxy.Reads.Function("pillar_refresh", "Do the same as saltutil.refresh_pillar.", refresh(false), forPillar...),
		proxy.Reads.Function("refresh_grains", "Ask the device for its grains again, and then get its pillar.", refresh(true), value.Extra("kwargs")),
		proxy.Reads.Function("refresh_modules", "Do nothing, since the functions are fixed when goproxy starts.",
			refreshModules, value.Extra("kwargs")),
	}
}

func refresh(grains bool) proxy.Body {
	return func(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		return true, call.RefreshPillar(ctx, grains)
	}
}

func refreshModules(context.Context, *proxy.Call, value.Bound) (any, error) {
	return "Nothing was refreshed: goproxy's functions are fixed when it starts", nil
}
