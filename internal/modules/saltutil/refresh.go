package saltutil

import (
	"context"

	"goproxy/proxy"
	"goproxy/value"
)

func refreshFunctions() []proxy.Function {
	return []proxy.Function{{
		Name: "refresh_pillar", Doc: "Get this device's pillar again, for the jobs that follow.",
		Params: value.Params{value.Optional("wait", false), value.Optional("timeout", 30), value.Optional("clean_cache", true)},
		Effect: proxy.Reads, Standalone: true, Run: relearn(false),
	}, {
		Name: "refresh_grains", Doc: "Ask the device for its grains again, and then get its pillar.",
		Params: value.Params{value.Extra("kwargs")},
		Effect: proxy.Reads, Standalone: true, Run: relearn(true),
	}}
}

func relearn(grains bool) func(context.Context, *proxy.Job, value.Bound) (any, error) {
	return func(ctx context.Context, job *proxy.Job, _ value.Bound) (any, error) {
		return true, job.Relearn(ctx, grains)
	}
}
