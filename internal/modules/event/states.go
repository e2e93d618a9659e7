package event

import (
	"context"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

func states() []proxy.State {
	params := value.Params{value.Required("name"), value.Optional("data", nil), value.Optional("show_changed", true), value.Extra("kwargs")}
	return []proxy.State{
		{Name: "send", Doc: "Put an event on the master's bus.", Params: params, Effect: proxy.Previews, Run: sendState},
		{Name: "fire_master", Doc: "Do the same as event.send.", Params: params, Effect: proxy.Previews, Run: sendState},
		{Name: "wait", Doc: "Do as event.send does, but only when a watch or a listen fires.", Params: params, Effect: proxy.Reads, Run: wait},
		{Name: "mod_watch", Doc: "Send the event of a state whose watch or listen fired.", Params: params, Effect: proxy.Previews, Run: sendState},
	}
}

func wait(context.Context, *proxy.Call, proxy.StateCall) (state.Result, error) {
	return state.Result{Outcome: state.Succeeded}, nil
}

func sendState(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	result := state.Result{Outcome: state.Pending, Comment: "Event would have been fired"}
	if st.Bool("show_changed") {
		result.Changes = value.NewDict("tag", st.Get("name"), "data", st.Get("data"))
	}
	if st.DryRun {
		return result, nil
	}
	keywords := st.Extra.Copy()
	keywords.Set("data", st.Get("data"))
	_, err := call.Call(ctx, "event.send", value.Args{Positional: []any{st.Get("name")}, Keywords: keywords})
	result.Outcome, result.Comment = state.Succeeded, "Event fired"
	return result, err
}
