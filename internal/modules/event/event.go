// Package event is Salt's event module and state: it puts events on a master's
// bus. An event is masked, is sent at most once, and is not sent in a dry run.
package event

import (
	"context"
	"errors"
	"fmt"
	"os"

	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the event functions and states.
func Module() proxy.Module {
	preload := value.Optional("preload", nil)
	return proxy.Module{Name: "event", WritesElsewhere: true, States: states(), Functions: []proxy.Function{{
		Name: "send", Doc: "Put an event on the master's bus, with further keywords as part of its data.",
		Params: value.Params{
			value.Required("tag"), value.Optional("data", nil), preload, value.Optional("with_env", false), value.Optional("with_grains", false),
			value.Optional("with_pillar", false), value.Optional("with_env_opts", false), value.Extra("kwargs"),
		},
		Effect: proxy.Previews, Run: send,
	}, {
		Name: "fire_master", Doc: "Put an event on the master's bus, with its data as it is given.",
		Params: value.Params{value.Required("data"), value.Required("tag"), preload},
		Effect: proxy.Previews, Run: fireMaster,
	}}}
}

func fireMaster(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
	return job.Master() != nil, fire(ctx, job, args, args.Get("data"))
}

func send(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
	attached := &value.Dict{}
	if args.Bool("with_env") {
		attached.Set("environ", environ(job, args.Get("with_env")))
	}
	if args.Bool("with_pillar") {
		attached.Set("pillar", subset(job.Pillar(), args.Get("with_pillar")))
	}
	masked, err := job.SharedWarily(attached)
	if err != nil {
		return nil, err
	}
	data, _ := masked.(*value.Dict)
	if args.Bool("with_grains") {
		data.Set("grains", subset(job.Grains(), args.Get("with_grains")))
	}
	if args.Bool("with_env_opts") {
		data.Set("saltenv", job.Opts().Get("saltenv"))
		data.Set("pillarenv", job.Opts().Get("pillarenv"))
	}
	data.Update(args.Extra)
	if given, isMapping := args.Get("data").(*value.Dict); isMapping {
		data.Update(given)
	} else if args.Bool("data") {
		job.Note("event.send: data is left out, as in Salt, since it is not a mapping")
	}
	return true, fire(ctx, job, args, data)
}

// subset returns the listed keys of a dict, or all of it if keys is no list.
func subset(all *value.Dict, keys any) *value.Dict {
	listed, isList := value.Items(keys)
	if !isList {
		return all
	}
	some := &value.Dict{}
	for _, key := range listed {
		if v, ok := all.Lookup(value.Str(key)); ok {
			some.Set(value.Str(key), v)
		}
	}
	return some
}

// environ returns only variables that are named, since the others may hold every device's login.
func environ(job *proxy.Job, names any) *value.Dict {
	listed, isList := value.Items(names)
	if !isList {
		job.Note("event.send: the whole environment is never sent; list the variables in with_env")
	}
	variables := &value.Dict{}
	for _, name := range listed {
		if text, ok := os.LookupEnv(value.Str(name)); ok {
			variables.Set(value.Str(name), text)
		}
	}
	return variables
}

func fire(ctx context.Context, job *proxy.Job, args value.Bound, data any) error {
	tag := job.Mask(args.Text("tag"))
	data, err := job.Shared(data)
	switch {
	case err != nil:
		return err
	case tag == "":
		return errors.New("the tag is empty")
	case args.Bool("preload"):
		return errors.New("preload is not supported; put its keys in data")
	case job.DryRun():
		job.Note(fmt.Sprintf("the event %s is not sent, since nothing may be changed", tag))
	case job.Master() == nil:
		job.Note(fmt.Sprintf("the event %s is not sent, since there is no master", tag))
	default:
		if err := job.Master().Fire(ctx, job.ID(), tag, data); err != nil {
			return fmt.Errorf("the event %s may not have been fired: %w", tag, err)
		}
	}
	return nil
}
