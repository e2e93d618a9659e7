// Package sys is Salt's sys module: it describes the functions, states and
// returners that there are. It needs neither pillar nor a device.
package sys

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the sys functions.
func Module() proxy.Module {
	names, module := value.Params{value.Rest("args"), value.Extra("kwargs")}, value.Params{value.Optional("module", "")}
	return proxy.Module{Name: "sys", Traits: proxy.Standalone | proxy.ListsTable, Functions: []proxy.Function{
		proxy.Reads.Function("doc", "Describe all functions, or those of some modules, names or globs.", docs(proxy.FunctionKind), names...),
		proxy.Reads.Function("state_doc", "Describe states, as sys.doc does functions.", docs(proxy.StateKind), names...),
		proxy.Reads.Function("list_functions", "List all functions, or those of some modules or globs.", members(proxy.FunctionKind), names...),
		proxy.Reads.Function("list_state_functions", "List all states, or those of some modules or globs.", members(proxy.StateKind), names...),
		proxy.Reads.Function("list_modules", "List the modules that have functions.", modules(proxy.FunctionKind), names...),
		proxy.Reads.Function("list_state_modules", "List the modules that have states.", modules(proxy.StateKind), names...),
		proxy.Reads.Function("list_returners", "List the returners.", modules(proxy.ReturnerKind), names...),
		proxy.Reads.Function("argspec", "Return the parameters of the functions of a module or a glob.", argspec, module...),
	}}
}

// pick returns the entries that any of the patterns selects, or all if there is none.
func pick(call *proxy.Call, kind proxy.Kind, patterns []any, selects func(pattern, name string) bool) ([]proxy.Entry, error) {
	return call.Entries(kind, func(entry proxy.Entry) bool {
		name := entry.Name
		if kind == proxy.ReturnerKind {
			name += ".returner" // what Salt matches a glob with
		}
		isSelected := func(pattern any) bool { return selects(value.Str(pattern), name) }
		return len(patterns) == 0 || slices.ContainsFunc(patterns, isSelected)
	})
}

func moduleOf(name string) string {
	module, _, _ := strings.Cut(name, ".")
	return module
}

func selectsModule(pattern, name string) bool {
	if strings.Contains(pattern, "*") {
		return data.Glob(pattern, name)
	}
	return moduleOf(name) == pattern
}

func selectsMember(pattern, name string) bool {
	return selectsModule(pattern, name) || strings.Contains(pattern, ".") && data.Glob(pattern, name)
}

func selectsDoc(pattern, name string) bool {
	return selectsModule(pattern, name) || pattern == "" || pattern == name || pattern == moduleOf(name)+"."
}

func docs(kind proxy.Kind) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		docs := &value.Dict{}
		entries, err := pick(call, kind, args.Rest, selectsDoc)
		for _, entry := range entries {
			// salt -d prints the text as it is, and Python's docstrings come indented.
			text := fmt.Sprintf("\n%s\n\n%s(%s)\n", entry.Doc, entry.Name, entry.Params)
			docs.Set(entry.Name, strings.ReplaceAll(text, "\n", "\n    "))
		}
		return docs, err
	}
}

func members(kind proxy.Kind) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		names := &value.List{}
		entries, err := pick(call, kind, args.Rest, selectsMember)
		for _, entry := range entries {
			names.Append(entry.Name)
		}
		return names, err
	}
}

func modules(kind proxy.Kind) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		var names []string
		entries, err := pick(call, kind, args.Rest, selectsModule)
		for _, entry := range entries {
			names = append(names, moduleOf(entry.Name))
		}
		slices.Sort(names)
		return value.ListOf(slices.Compact(names)), err
	}
}

func argspec(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	specs := &value.Dict{}
	entries, err := pick(call, proxy.FunctionKind, []any{args.Text("module")}, selectsMember)
	for _, entry := range entries {
		specs.Set(entry.Name, specOf(entry.Params))
	}
	return specs, err
}

func specOf(params value.Params) *value.Dict {
	spec := value.NewDict("args", nil, "defaults", nil, "varargs", nil, "kwargs", nil)
	names, defaults := &value.List{}, value.Tuple{}
	for _, param := range params {
		switch {
		case param.IsRest():
			spec.Set("varargs", true)
		case param.IsExtra():
			spec.Set("kwargs", true)
		default:
			names.Append(param.Name())
			spec.Set("args", names)
			if !param.IsRequired() {
				defaults = append(defaults, value.Clone(param.Default()))
				spec.Set("defaults", defaults)
			}
		}
	}
	return spec
}
