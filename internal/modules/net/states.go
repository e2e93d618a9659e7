package net

import (
	"context"
	"slices"

	"goproxy/internal/salt/state"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

// States returns the netconfig module.
func States() proxy.Module {
	return sharingDownloads(proxy.Module{
		Name: "netconfig", Gathers: true,
		States: append([]proxy.State{{
			Name: "managed", Doc: "Render one or more templates, and commit and save what they would change on the device.\n" +
				"Further arguments are variables for the templates.",
			Params: managedParams(), Effect: proxy.Previews, Defers: true, Run: managed,
		}, {
			Name: "commit_confirmed", Doc: "Confirm the commit, made with revert_in or revert_at, whose id is the state's name.",
			Params: value.Params{value.Required("name")}, Effect: proxy.Previews, Run: timerState("confirm", confirm),
		}, {
			Name: "commit_cancelled", Doc: "Cancel the scheduled or unconfirmed commit whose id is the state's name.",
			Params: value.Params{value.Required("name")}, Effect: proxy.Previews, Run: timerState("cancel", cancel),
		}}, editStates()...),
		Functions: []proxy.Function{{
			Name: "render", Doc: "Return the config text that the named SLS files, or the highstate, would load.",
			Params: value.Params{
				value.Optional("mods", nil), value.Optional("pillar", nil), value.Optional("saltenv", nil), value.Optional("pillarenv", nil),
			},
			Effect: proxy.Reads, Masked: true, Run: render,
		}},
	})
}

func managedParams() value.Params {
	return slices.Concat(value.Params{
		value.Required("name"), value.Optional("template_name", nil), value.Optional("template_source", nil),
		value.Optional("template_hash", nil), value.Optional("template_hash_name", nil),
		value.Optional("template_engine", "jinja"), value.Optional("skip_verify", false),
		value.Optional("context", nil), value.Optional("defaults", nil),
	}, loadParams(), value.Params{allowLockout(), value.Extra("template_vars")})
}

func managed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	how, err := stateOptions(call, st.Call, st.Bound)
	if err != nil {
		return state.Result{}, err
	}
	doc, err := renderState(ctx, call, st.Call, st.Bound)
	if err != nil {
		return state.Result{}, err
	}
	how.mayDefer, how.diffUnused = st.MayDefer, st.DiffUnused
	return load(ctx, call, doc, how).stateResult(), nil
}

// templateEnv is where a state's templates are. As in Salt, that is base unless
// the state says otherwise, wherever its SLS is.
func templateEnv(st state.Call) string {
	if st.OwnEnv {
		return st.Env
	}
	return tree.Base
}
