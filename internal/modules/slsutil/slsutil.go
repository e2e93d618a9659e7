// Package slsutil is Salt's slsutil module: helpers for templates that merge
// data, render other files and look around the file roots.
package slsutil

import (
	"context"

	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the slsutil module.
func Module() proxy.Module {
	strategy, mergeLists := value.Optional("strategy", "smart"), value.Optional("merge_lists", false)
	format := value.Optional("renderer", "yaml") // only yamlex would make a difference
	path, saltenv := value.Required("path"), value.Optional("saltenv", tree.Base)
	serializer, options := value.Required("serializer"), value.Extra("mod_kwargs")
	return proxy.Module{Name: "slsutil", Confidential: true, Functions: []proxy.Function{{
		Name: "update", Doc: "Merge upd into dest, and return dest.",
		Params: value.Params{value.Required("dest"), value.Required("upd"), value.Optional("recursive_update", true), mergeLists},
		Effect: proxy.Reads, Run: Update,
	}, {
		Name: "merge", Doc: "Return obj_b merged into a copy of obj_a.",
		Params: value.Params{value.Required("obj_a"), value.Required("obj_b"), strategy, format, mergeLists},
		Effect: proxy.Reads, Run: merge,
	}, {
		Name: "merge_all", Doc: "Merge a list of mappings, of which the last wins.",
		Params: value.Params{value.Required("lst"), strategy, format, mergeLists}, Effect: proxy.Reads, Run: mergeAll,
	}, {
		Name: "renderer", Doc: "Render a file or a string as an SLS file is rendered, with further keywords as its variables.",
		Params: value.Params{
			value.Optional("path", nil), value.Optional("string", nil), value.Optional("default_renderer", "jinja|yaml"), value.Extra("kwargs"),
		},
		Effect: proxy.Reads, Run: renderer,
	}, {
		Name: "serialize", Doc: "Write a value as json or yaml.",
		Params: value.Params{serializer, value.Required("obj"), options}, Effect: proxy.Reads, Run: serialize,
	}, {
		Name: "deserialize", Doc: "Read a text as json or yaml.",
		Params: value.Params{serializer, value.Required("stream_or_string"), options}, Effect: proxy.Reads, Run: deserialize,
	}, {
		Name: "boolstr", Doc: "Return one word for a true value, and another for a false one.",
		Params: value.Params{value.Required("value"), value.Optional("true", "true"), value.Optional("false", "false")},
		Effect: proxy.Reads, Run: boolstr,
	}, {
		Name: "banner", Doc: "Return a boxed comment that warns against editing a file by hand.",
		Params: value.Params{
			value.Optional("width", 72), value.Optional("commentchar", "#"), value.Optional("borderchar", "#"),
			value.Optional("blockstart", nil), value.Optional("blockend", nil),
			value.Optional("title", nil), value.Optional("text", nil), value.Optional("newline", false),
		},
		Effect: proxy.Reads, Run: banner,
	}, {
		Name: "file_exists", Doc: "Tell whether a file is in the file roots.",
		Params: value.Params{path, saltenv}, Effect: proxy.Reads, Run: exists((*tree.Snapshot).HasFile),
	}, {
		Name: "dir_exists", Doc: "Tell whether a folder is in the file roots.",
		Params: value.Params{path, saltenv}, Effect: proxy.Reads, Run: exists((*tree.Snapshot).HasDir),
	}, {
		Name: "path_exists", Doc: "Tell whether a file or a folder is in the file roots.",
		Params: value.Params{path, saltenv}, Effect: proxy.Reads, Run: exists(hasPath),
	}, {
		Name: "findup", Doc: "Return the path of the first of filenames that is in startpath, or in the nearest folder above it.",
		Params: value.Params{value.Required("startpath"), value.Required("filenames"), saltenv}, Effect: proxy.Reads, Run: findup,
	}}}
}

func boolstr(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	if args.Bool("value") {
		return args.Get("true"), nil
	}
	return args.Get("false"), nil
}
