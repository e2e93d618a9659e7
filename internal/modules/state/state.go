// Package state is Salt's state module: the functions that compile a device's
// states, and run or show them.
//
// Unlike Salt's, they refuse a keyword that they do not know, so that a
// mistyped test=True never runs for real.
package state

import (
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the state module.
func Module() proxy.Module {
	functions := append(runFunctions(), showFunctions()...)
	for i := range functions {
		functions[i].Masked = true
	}
	return proxy.Module{Name: "state", Confidential: true, Gathers: true, Functions: functions}
}

func runFunctions() []proxy.Function {
	mods, test := value.Required("mods"), value.Optional("test", nil)
	exclude, whitelist := value.Optional("exclude", nil), value.Optional("whitelist", nil)
	syncMods := value.Optional("sync_mods", nil) // there is nothing to sync
	return []proxy.Function{{
		Name: "apply", Doc: "Apply the named SLS files, or the highstate if none is named.",
		Params: params(value.Optional("mods", nil), test, exclude, whitelist, syncMods),
		Effect: proxy.Previews, Highstate: true, Run: scoped(apply),
	}, {
		Name: "test", Doc: "Do a dry run of state.apply.",
		Params: params(value.Optional("mods", nil), value.Optional("test", true), exclude, whitelist, syncMods),
		Effect: proxy.Previews, Highstate: true, Run: alwaysDry(scoped(apply)),
	}, {
		Name: "highstate", Doc: "Apply the states that the top file gives the device.",
		Params: params(test, exclude, whitelist),
		Effect: proxy.Previews, Highstate: true, Run: scoped(highstate),
	}, {
		Name: "top", Doc: "Apply the states that another top file gives the device.",
		Params: params(value.Required("topfn"), test, exclude, whitelist),
		Effect: proxy.Previews, Run: scoped(otherTop),
	}, {
		Name: "sls", Doc: "Apply the named SLS files.",
		Params: params(mods, test, exclude, syncMods),
		Effect: proxy.Previews, Run: scoped(sls),
	}, {
		Name: "sls_id", Doc: "Apply one ID of the named SLS files, with its requisites.",
		Params: params(value.Required("id_"), mods, test),
		Effect: proxy.Previews, Run: scoped(slsID),
	}, {
		Name: "single", Doc: "Run one state function, with the given keywords as its arguments.",
		Params: append(params(value.Required("fun"), value.Required("name"), test), value.Extra("kwargs")),
		Effect: proxy.Previews, Run: scoped(single),
	}}
}

func showFunctions() []proxy.Function {
	mods, test := value.Required("mods"), value.Optional("test", nil)
	return []proxy.Function{{
		Name: "show_top", Doc: "List, by environment, the SLS files that the top file gives the device.",
		Params: params(test), Effect: proxy.Reads, Run: scoped(showTop),
	}, {
		Name: "show_highstate", Doc: "Show the highstate as it is rendered.",
		Params: params(test), Effect: proxy.Reads, Run: scoped(showHighstate),
	}, {
		Name: "show_lowstate", Doc: "Show the highstate as a sorted list of calls.",
		Params: params(test), Effect: proxy.Reads, Run: scoped(showLowstate),
	}, {
		Name: "show_states", Doc: "List the SLS files that the highstate's states come from.",
		Params: params(test), Effect: proxy.Reads, Run: scoped(showStates),
	}, {
		Name: "show_sls", Doc: "Show the named SLS files as they are rendered.",
		Params: params(mods, test), Effect: proxy.Reads, Run: scoped(showSLS),
	}, {
		Name: "show_low_sls", Doc: "Show the named SLS files as a sorted list of calls.",
		Params: params(mods, test), Effect: proxy.Reads, Run: scoped(showLowSLS),
	}, {
		Name: "sls_exists", Doc: "Tell whether the named SLS files exist and render.",
		Params: params(mods, test), Effect: proxy.Reads, Run: scoped(slsExists),
	}, {
		Name: "id_exists", Doc: "Tell whether the named SLS files declare all the given IDs.",
		Params: params(value.Required("ids"), mods, test), Effect: proxy.Reads, Run: scoped(idExists),
	}}
}

// params adds the keywords that every function takes to one's own. queue, concurrent
// and state_events change nothing: jobs that write always queue for their device.
func params(own ...value.Param) value.Params {
	for _, name := range []string{"pillar", "saltenv", "pillarenv", "queue", "concurrent", "state_events", "commit_per"} {
		own = append(own, value.Optional(name, nil))
	}
	return own
}
