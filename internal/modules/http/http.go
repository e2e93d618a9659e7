// Package http is Salt's http.query.
//
// A dry run sends only GET, HEAD and OPTIONS. No error quotes the URL, a header
// or a body, since any of them may hold a credential. The arguments that read or
// write local files or keep cookies are refused, except for certificates.
package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the http module.
func Module() proxy.Module {
	return proxy.Module{Name: "http", Traits: proxy.Confidential | proxy.WritesElsewhere | proxy.Gathers, Functions: []proxy.Function{
		proxy.Previews.Function("query", "Send an HTTP request, and give the reply. A dry run sends only GET, HEAD and OPTIONS.",
			run, queryParams()...),
	}}
}

func queryParams() value.Params {
	params := value.Params{
		value.Required("url"), value.Optional("method", http.MethodGet), value.Optional("decode_type", "auto"),
		value.Optional("raise_error", true), value.Optional("decode_body", true), value.Optional("agent", "goproxy http.query()"),
	}
	unset := value.Optionals(nil, "params", "data", "header_dict", "header_list", "username", "password", "auth",
		"decode", "status", "headers", "text", "verify_ssl", "ca_bundle", "cert", "backend", "opts", "hide_fields", "test")
	return append(append(params, unset...), value.Extra("kwargs"))
}

// ErrWouldWrite is why a dry run does not send a request.
var ErrWouldWrite = errors.New("a dry run sends only GET, HEAD and OPTIONS")

// query is one call, with the settings that apply to it.
type query struct {
	value.Bound
	opts *value.Dict // the configuration, under the call's own opts
}

// setting returns an argument, or else the configuration's key of that name.
func (q query) setting(name string) any {
	if v := q.Get(name); v != nil {
		return v
	}
	return q.opts.Get(name)
}

// likeRequests reports whether Salt would use the requests library rather than
// Tornado. The two encode parameters and report failures differently.
func (q query) likeRequests() bool { return q.setting("backend") == "requests" || q.proxy() != nil }

func (q query) method() string { return strings.ToUpper(q.Text("method")) }

func run(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	if err := checkExtra(call, args.Extra); err != nil {
		return nil, err
	}
	overrides, err := args.Dict("opts")
	if err != nil {
		return nil, err
	}
	q := query{args, call.Opts().Copy()}
	q.opts.Update(overrides)
	if q.Bool("test") {
		return &value.Dict{}, nil
	}
	if !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, q.method()) {
		err := ErrWouldWrite
		if !call.DryRun() {
			err = call.Commit(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("the %q request was not sent: %w", q.method(), err)
		}
	}
	request, err := q.request(ctx)
	if err != nil {
		return nil, err
	}
	client, err := q.client(call.Config())
	if err != nil {
		return nil, err
	}
	return q.send(client, request)
}

// checkExtra refuses those of Salt's arguments that cannot be honoured. Salt
// ignores any others, so they only get a note.
func checkExtra(call *proxy.Call, extra *value.Dict) error {
	unsupported := strings.Fields(`data_file header_file cookies persist_session test_url text_out
		headers_out decode_out stream streaming_callback header_callback handle formdata`)
	for key, v := range extra.All() {
		name := value.Str(key)
		if slices.Contains(unsupported, name) && value.Truth(v) {
			return fmt.Errorf("the argument '%s' is not supported", name)
		}
		call.Note(fmt.Sprintf("http.query ignores the argument '%s'", name))
	}
	return nil
}
