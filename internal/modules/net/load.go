package net

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

func loadFunctions() []proxy.Function {
	return []proxy.Function{{
		Name: "load_config", Doc: "Load config from text or a file, and commit and save it if it makes a difference.",
		Params: slices.Concat(
			value.Params{value.Optional("filename", nil), value.Optional("text", nil)},
			mannerParams(), value.Params{value.Optional("saltenv", "base")},
		),
		Effect: proxy.Previews, Run: loadConfig,
	}, {
		Name: "load_template", Doc: "Render one or more templates, and load the result as net.load_config does.\n" +
			"Further keywords are variables for the templates.",
		Params: slices.Concat(value.Params{
			value.Optional("template_name", nil), value.Optional("template_source", nil),
			value.Optional("context", nil), value.Optional("defaults", nil),
			value.Optional("template_engine", "jinja"), value.Optional("saltenv", "base"),
			value.Optional("template_hash", nil), value.Optional("template_hash_name", nil), value.Optional("skip_verify", false),
		}, mannerParams(), value.Params{value.Extra("template_vars")}),
		Effect: proxy.Previews, Run: loadTemplate,
	}}
}

func loadConfig(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
	how, err := readManner(args.Get)
	if err != nil {
		return nil, err
	}
	text, isText := args.Get("text").(string)
	switch {
	case args.Bool("filename"):
		file, err := open(ctx, job, args.Text("saltenv"), args.Text("filename"))
		if err != nil {
			return notLoaded(err)
		}
		return load(ctx, job, verbatim(file.Path, file.Text), how).result()
	case isText:
		return load(ctx, job, verbatim("<text>", text), how).result()
	case args.Get("text") == nil:
		return nil, errors.New("there is nothing to load: give text or filename")
	}
	return nil, fmt.Errorf("text must be text, not %s; quote it", value.TypeName(args.Get("text")))
}

func loadTemplate(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
	how, err := readManner(args.Get)
	if err != nil {
		return nil, err
	}
	doc, err := renderTemplates(ctx, job, args, args.Text("saltenv"))
	if err != nil {
		return notLoaded(err)
	}
	return load(ctx, job, doc, how).result()
}

// notLoaded is the result when there was no text to send.
func notLoaded(err error) (any, error) {
	return value.NewDict("result", false, "comment", err.Error(), "out", nil), proxy.ErrFailed
}

// outcome is what came of loading a text.
type outcome struct {
	netconfig.Result
	comment string
	text    string // what was loaded, if debug asks for it
	failed  bool
}

// load takes a document to the device. In a dry run it only gets the diff.
func load(ctx context.Context, job *proxy.Job, doc document, how manner) outcome {
	change := netconfig.Change{Text: doc.String(), Replace: how.replace}
	var o outcome
	if how.debug {
		o.text = change.Text
	}
	device, err := job.Device()
	switch {
	case err != nil:
	case job.DryRun():
		o.Result, err = device.Preview(ctx, change)
		o.comment = "Configuration discarded."
	default:
		if o.Result, err = device.Apply(ctx, change); o.Diff == "" {
			o.comment = "Already configured."
		}
	}
	if err != nil {
		o.failed, o.comment = true, doc.locate(err).Error()
	}
	return o
}

// result returns the outcome as net.load_config does.
func (o outcome) result() (any, error) {
	result := value.NewDict(
		"result", !o.failed, "comment", o.comment, "already_configured", !o.failed && o.Diff == "",
		"loaded_config", o.text, "diff", o.Diff,
	)
	if o.failed {
		return result, proxy.ErrFailed
	}
	return result, nil
}
