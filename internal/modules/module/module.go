// Package module is Salt's module state: it calls execution functions from a
// state, in the syntax that names them as keys and in the older one that names
// a single function under name. A dry run calls nothing, unless a line seems stale.
package module

import (
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the module states.
func Module() proxy.Module {
	params := value.Params{value.Required("name"), value.Extra("kwargs")}
	return proxy.Module{Name: "module", Traits: proxy.LoadsTree, States: []proxy.State{{
		Name: "run", Doc: "Call execution functions, and report their results as changes.",
		Params: params, Effect: proxy.Previews, Run: run, Vet: vet,
	}, {
		Name: "wait", Doc: "Do as module.run does, but only when a watch or a listen fires.",
		Params: params, Effect: proxy.Reads, Run: wait, Vet: vet,
	}, {
		Name: "watch", Doc: "Do the same as module.wait.",
		Params: params, Effect: proxy.Reads, Run: wait, Vet: vet,
	}, {
		Name: "mod_watch", Doc: "Call the functions of a state whose watch or listen fired.",
		Params: params, Effect: proxy.Previews, Run: run,
	}}}
}

func wait(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	if call.IsRehearsal() {
		return rehearse(ctx, call, st)
	}
	return state.Result{Outcome: state.Succeeded}, nil
}

func run(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	if st.Extra.Has("returner") {
		return state.Result{}, errors.New("a state cannot name a returner; use the setting 'return', which covers the whole job")
	}
	if call.IsRehearsal() {
		return rehearse(ctx, call, st)
	}
	functions := listedKeys(st)
	if functions == nil {
		return runNamed(ctx, call, st)
	}
	result := runListed(ctx, call, st, functions)
	name := value.NewList(st.Extra.Keys()...)
	if len(st.Watched) > 0 {
		name.Append("__reqs__") // Salt lists every keyword that it passed
	}
	result.Extra = value.NewDict("name", name)
	return result, nil
}

// listedKeys returns the keys that name functions, or nil for the older syntax.
func listedKeys(st proxy.StateCall) []string {
	// The state runner gives a handler sfun.
	functions := slices.DeleteFunc(value.Strs(st.Extra.Keys()), func(key string) bool { return key == "sfun" })
	if len(functions) == 0 || slices.ContainsFunc(functions, func(key string) bool { return !strings.Contains(key, ".") }) {
		return nil
	}
	return functions
}

// signature returns the parameters of a function. If there is no such function
// it notes what may have been meant.
func signature(call *proxy.Call, name string) (value.Params, bool) {
	entry, err := call.Entry(proxy.FunctionKind, name)
	if err != nil {
		call.Note(err.Error())
	}
	return entry.Params, err == nil
}

// invoke calls a function, and judges its result. The error is for a function
// that gave none.
func invoke(ctx context.Context, call *proxy.Call, name string, args value.Args) (result any, ok bool, err error) {
	if err := context.Cause(ctx); err != nil {
		return nil, false, err
	}
	result, err = call.CallStrict(ctx, name, args)
	if err != nil && !errors.Is(err, proxy.ErrFailed) {
		return nil, false, err
	}
	result = value.Clone(result)                     // it may be part of the pillar, which later templates can change
	isEmptyRun := value.Equal(result, &value.Dict{}) // that fails a job, but not a state
	return result, (err == nil || isEmptyRun) && result != false && !reportsFailure(result), nil
}

// reportsFailure looks through nested mappings for a false result or a retcode.
func reportsFailure(result any) bool {
	mapping, _ := result.(*value.Dict)
	for key, v := range mapping.All() {
		if key == "result" && v == false || key == "retcode" && !value.Equal(v, 0) || reportsFailure(v) {
			return true
		}
	}
	return false
}

// vet asks the functions that a state would call. What is wrong with the call itself is left to the run.
func vet(ctx context.Context, call *proxy.Call, st proxy.StateCall) error {
	keys := listedKeys(st)
	if keys == nil {
		entry, _ := call.Table().Entry(proxy.FunctionKind, st.Text("name"))
		if args, err := takeArguments(entry.Params, st.Extra.Copy()); err == nil {
			return call.VetCall(ctx, entry.Name, args)
		}
	}
	var faults []error
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ":")
		entry, _ := call.Table().Entry(proxy.FunctionKind, name)
		if args, err := (listed{key, name, entry.Params}).arguments(st.Extra.Get(key)); err == nil {
			faults = append(faults, call.VetCall(ctx, name, args))
		}
	}
	return errors.Join(faults...)
}
