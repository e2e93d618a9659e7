// Package mine is Salt's mine module: results that a device leaves with its
// master, for other devices' templates to read.
//
// Mine functions run read-only, what they give is masked, and a dry run stores
// nothing. Without a master, a device has a mine of its own, and sees no other.
package mine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"goproxy/internal/salt/match"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the mine functions.
func Module() proxy.Module {
	return proxy.Module{Name: "mine", Traits: proxy.WritesElsewhere, Functions: []proxy.Function{
		proxy.Previews.Function("update", "Run the functions in mine_functions, and store their results in the mine.",
			update, value.Optional("clear", false), value.Optional("mine_functions", nil)),
		proxy.Previews.Function("send", "Run one function, and store its result in the mine.",
			send, value.Required("name"), value.Rest("args"), value.Extra("kwargs")),
		proxy.Reads.Function("get", "Return what the devices that match a target have stored under a name, by id.",
			get, value.Required("tgt"), value.Required("fun"), value.Optional("tgt_type", match.Glob), value.Optional("exclude_minion", false)),
		proxy.Previews.Function("delete", "Remove one of this device's entries from the mine.", remove, value.Required("fun")),
		proxy.Previews.Function("flush", "Remove all of this device's entries from the mine.", flush),
		proxy.Reads.Function("valid", "List the entries of mine_functions whose function exists.", valid),
	}}
}

// store is where a mine is kept.
type store interface {
	put(ctx context.Context, entries *value.Dict, replace bool) error
	remove(ctx context.Context, name string) error
	flush(ctx context.Context) error
	get(ctx context.Context, target any, kind string, names any) (*value.Dict, error)
}

func storeOf(call *proxy.Call) (store, error) {
	switch client := call.Source().Master(); {
	case client != nil:
		return masterStore{client, call.ID()}, nil
	case call.Config().HasMaster(): // a local mine would lack every other device, and so would the config
		return nil, errors.New("the mine is on the master, which this command has not joined; use --from-master, or set 'file_client: local'")
	}
	return localStore{call}, nil
}

// change is the one way to write to the mine.
func change(call *proxy.Call, write func(store) error) (any, error) {
	if call.DryRun() {
		call.Note("the mine is left as it is, since nothing may be changed")
		return true, nil
	}
	s, err := storeOf(call)
	if err != nil {
		return nil, err
	}
	return true, write(s)
}

func update(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	functions, err := functionsOf(ctx, call, args.Get("mine_functions"))
	if err != nil || functions.Len() == 0 {
		return nil, err
	}
	entries := &value.Dict{}
	for name, written := range functions.All() {
		d := define(value.Str(name), written)
		if entry, err := d.collect(ctx, call); err != nil {
			reportSkipped(ctx, call, d, err)
		} else {
			entries.Set(d.name, entry)
		}
	}
	return change(call, func(s store) error { return s.put(ctx, entries, args.Bool("clear")) })
}

func send(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	d := define(args.Text("name"), args.Extra)
	d.args.Positional = args.Rest
	entry, err := d.collect(ctx, call)
	if err != nil {
		reportSkipped(ctx, call, d, err)
		return false, proxy.ErrFailed
	}
	return change(call, func(s store) error { return s.put(ctx, value.NewDict(d.name, entry), false) })
}

// reportSkipped logs too, since nobody reads the notes of a periodic update.
func reportSkipped(ctx context.Context, call *proxy.Call, d definition, err error) {
	message := fmt.Sprintf("the mine entry '%s' is not updated: %v", d.name, err)
	call.Note(message)
	call.Log(ctx, slog.LevelWarn, message)
}

func get(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	s, err := storeOf(call)
	if err != nil {
		return nil, err
	}
	found, err := s.get(ctx, args.Get("tgt"), args.Text("tgt_type"), args.Get("fun"))
	if err != nil {
		return nil, err
	}
	if args.Bool("exclude_minion") {
		found.Delete(call.ID())
	}
	return found, nil
}

func remove(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return change(call, func(s store) error { return s.remove(ctx, args.Text("fun")) })
}

func flush(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return change(call, func(s store) error { return s.flush(ctx) })
}

func valid(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	functions, err := functionsOf(ctx, call, nil)
	if err != nil || functions.Len() == 0 {
		return nil, err
	}
	listed := &value.Dict{}
	for name, written := range functions.All() {
		switch d := define(value.Str(name), written); {
		case !call.Has(d.function):
		case d.isAlias:
			listed.Set(name, value.NewDict(d.function, d.arguments()))
		default:
			listed.Set(name, written)
		}
	}
	return listed, nil
}
