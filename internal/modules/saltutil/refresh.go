package saltutil

import (
	"context"

	"goproxy/proxy"
	"goproxy/value"
)

func refreshFunctions() []proxy.Function {
	forPillar := value.Params{value.Optional("wait", false), value.Optional("timeout", 30), value.Optional("clean_cache", true)}
	return []proxy.Function{{
		Name: "refresh_pillar", Doc: "Get this device's pillar again, for the jobs that follow.",
		Params: forPillar, Effect: proxy.Reads, Standalone: true, Run: relearn(false),
	}, {
		Name: "pillar_refresh", Doc: "Do the same as saltutil.refresh_pillar.",
		Params: forPillar, Effect: proxy.Reads, Standalone: true, Run: relearn(false),
	}, {
		Name: "refresh_grains", Doc: "Ask the device for its grains again, and then get its pillar.",
		Params: value.Params{value.Extra("kwargs")},
		Effect: proxy.Reads, Standalone: true, Run: relearn(true),
	}, {
		Name: "refresh_modules", Doc: "Do nothing, since the functions are fixed when goproxy starts.",
		Params: value.Params{value.Extra("kwargs")},
		Effect: proxy.Reads, Standalone: true, Run: refreshModules,
	}}
}

func relearn(grains bool) runFunc {
	return func(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		return true, call.RefreshPillar(ctx, grains)
	}
}

func refreshModules(context.Context, *proxy.Call, value.Bound) (any, error) {
	return "Nothing was refreshed: goproxy's functions are fixed when it starts", nil
}
