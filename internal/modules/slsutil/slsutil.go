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
	return proxy.Module{Name: "slsutil", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("update", "Merge upd into dest, and return dest.",
			Update, value.Required("dest"), value.Required("upd"), value.Optional("recursive_update", true), mergeLists),
		proxy.Reads.Function("merge", "Return obj_b merged into a copy of obj_a.",
			merge, value.Required("obj_a"), value.Required("obj_b"), strategy, format, mergeLists),
		proxy.Reads.Function("merge_all", "Merge a list of mappings, of which the last wins.",
			mergeAll, value.Required("lst"), strategy, format, mergeLists),
		proxy.Reads.Function("renderer", "Render a file or a string as an SLS file is rendered, with further keywords as its variables.",
			renderer, value.Optional("path", nil), value.Optional("string", nil), value.Optional("default_renderer", "jinja|yaml"), value.Extra("kwargs")),
		proxy.Reads.Function("serialize", "Write a value as json or yaml.", serialize, serializer, value.Required("obj"), options),
		proxy.Reads.Function("deserialize", "Read a text as json or yaml.", deserialize, serializer, value.Required("stream_or_string"), options),
		proxy.Reads.Function("boolstr", "Return one word for a true value, and another for a false one.",
			boolstr, value.Required("value"), value.Optional("true", "true"), value.Optional("false", "false")),
		proxy.Reads.Function("banner", "Return a boxed comment that warns against editing a file by hand.",
			banner, value.Optional("width", 72), value.Optional("commentchar", "#"), value.Optional("borderchar", "#"),
			value.Optional("blockstart", nil), value.Optional("blockend", nil),
			value.Optional("title", nil), value.Optional("text", nil), value.Optional("newline", false)),
		proxy.Reads.Function("file_exists", "Tell whether a file is in the file roots.", exists((*tree.Snapshot).HasFile), path, saltenv),
		proxy.Reads.Function("dir_exists", "Tell whether a folder is in the file roots.", exists((*tree.Snapshot).HasDir), path, saltenv),
		proxy.Reads.Function("path_exists", "Tell whether a file or a folder is in the file roots.", exists(hasPath), path, saltenv),
		proxy.Reads.Function("findup", "Return the path of the first of filenames that is in startpath, or in the nearest folder above it.",
			findup, value.Required("startpath"), value.Required("filenames"), saltenv),
	}}
}

func boolstr(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	if args.Bool("value") {
		return args.Get("true"), nil
	}
	return args.Get("false"), nil
}
