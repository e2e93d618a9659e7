package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

type run = func(context.Context, *proxy.Call, value.Bound) (any, error)

func function(name string, effect proxy.Effect, code run) proxy.Function {
	return proxy.Function{Name: name, Doc: "A test.", Params: value.Params{value.Rest("args"), value.Extra("kwargs")}, Effect: effect, Run: code}
}

func newRuntime(t *testing.T, files salttest.Files, module proxy.Module) (*proxy.Runtime, error) {
	t.Helper()
	dir := salttest.Chdir(t, files)
	snapshot, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
	if err != nil {
		t.Fatal(err)
	}
	table, err := proxy.NewTable(module)
	if err != nil {
		t.Fatal(err)
	}
	return proxy.NewRuntime(table, nil, snapshot)
}

func deviceWith(t *testing.T, files salttest.Files, module proxy.Module) *proxy.Device {
	t.Helper()
	rt, err := newRuntime(t, files, module)
	if err != nil {
		t.Fatal(err)
	}
	return rt.Device("sw1")
}

func TestTableNamesEveryBadEntry(t *testing.T) {
	nothing := func(context.Context, *proxy.Call, value.Bound) (any, error) { return nil, nil }
	_, err := proxy.NewTable(proxy.Module{
		Name: "m",
		Functions: []proxy.Function{
			function("twice", proxy.Reads, nothing), function("twice", proxy.Reads, nothing), function("", proxy.Reads, nothing),
			function("vague", 0, nothing), function("empty", proxy.Reads, nil), {Name: "mute", Effect: proxy.Reads, Run: nothing},
		},
		States:    []proxy.State{{Name: "twice", Doc: "No clash with the function.", Effect: proxy.Reads}},
		Returners: []proxy.Returner{{Name: "r", Doc: "A test."}},
	})
	want := `the function 'm.twice' is defined twice
the function 'm.' has an incomplete name
the function 'm.vague' does not declare whether it writes
the function 'm.empty' has no code
the function 'm.mute' has no doc
the state 'm.twice' has no code
the returner 'r' does not declare whether it writes`
	if diff := cmp.Diff(want, fmt.Sprint(err)); diff != "" {
		t.Error(diff)
	}
}

// TestNoChainOfCallsWidensAJob tries every chain of three effects, in both modes.
func TestNoChainOfCallsWidensAJob(t *testing.T) {
	var wrote bool
	// Each calls the function that its first argument names, and the last one writes if it may.
	relay := func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		if len(args.Rest) == 0 {
			wrote = !call.DryRun()
			return nil, nil
		}
		return call.Call(ctx, args.Rest[0].(string), value.Args{Positional: args.Rest[1:], Keywords: value.NewDict("test", false)})
	}
	device := deviceWith(t, nil, proxy.Module{Name: "m", Functions: []proxy.Function{
		function("reads", proxy.Reads, relay), function("previews", proxy.Previews, relay), function("writes", proxy.Writes, relay),
	}})
	names := []string{"m.reads", "m.previews", "m.writes"}
	for n := range 27 * 4 {
		chain := []string{names[n%3], names[n/3%3], names[n/9%3]}
		mode, test := proxy.Mode(n/27%2), n/54 == 1
		wrote = false
		args := value.Args{Positional: []any{chain[1], chain[2]}, Keywords: value.NewDict("test", test)}
		result := device.Run(t.Context(), proxy.Request{Function: chain[0], Args: args, Mode: mode})
		mayWrite := mode == proxy.Real && !test && !strings.Contains(fmt.Sprint(chain), "reads")
		if wrote != mayWrite || result.Err != nil && !errors.Is(result.Err, proxy.ErrWrites) {
			t.Errorf("%v, mode %d, test=%v: wrote is %v, with the error %v", chain, mode, test, wrote, result.Err)
		}
	}
}

func TestAPanicOrEndlessCallsFailOnlyTheJob(t *testing.T) {
	device := deviceWith(t, nil, proxy.Module{Name: "m", Functions: []proxy.Function{
		function("panics", proxy.Reads, func(context.Context, *proxy.Call, value.Bound) (any, error) { panic("a bug") }),
		function("recurs", proxy.Reads, func(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
			return call.Call(ctx, "m.recurs", value.Args{})
		}),
	}})
	if err := device.Run(t.Context(), proxy.Request{Function: "m.panics"}).Err; !strings.Contains(fmt.Sprint(err), "internal error, please report it: a bug") {
		t.Errorf("got %v", err)
	}
	if _, ok := errors.AsType[*value.LimitError](device.Run(t.Context(), proxy.Request{Function: "m.recurs"}).Err); !ok {
		t.Error("endless calls should end at a limit")
	}
}

func TestAJobChangesOnlyItsOwnCopies(t *testing.T) {
	files := salttest.Files{"goproxy.yml": "grains: {seen: []}\nseen: []\n", "pillar/top.sls": "base: {'*': [a]}", "pillar/a.sls": "seen: []"}
	device := deviceWith(t, files, proxy.Module{Name: "m", Functions: []proxy.Function{
		function("scribble", proxy.Reads, func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
			length := 0
			for _, dict := range []*value.Dict{call.Grains(), call.Pillar(), call.Opts(), args.Extra} {
				list := dict.Get("seen").(*value.List)
				list.Append(1)
				length += len(list.Items)
			}
			return length, nil
		}),
	}})
	request := proxy.Request{Function: "m.scribble", Args: value.Args{Keywords: value.NewDict("seen", value.NewList())}}
	for range 2 {
		if result := device.Run(t.Context(), request); result.Value != 4 {
			t.Errorf("got %v, %v", result.Value, result.Err)
		}
	}
}

func TestReturners(t *testing.T) {
	var told []string
	returner := func(name string, effect proxy.Effect, err error) proxy.Returner {
		return proxy.Returner{Name: name, Doc: "A test.", Effect: effect, Run: func(_ context.Context, result proxy.Result) error {
			told = append(told, fmt.Sprint(name, " ", value.Repr(result.Args.Keywords), " ", value.Repr(result.Value)))
			return err
		}}
	}
	module := proxy.Module{
		Name: "m",
		Functions: []proxy.Function{function("echo", proxy.Reads, func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
			return args.Extra, nil
		})},
		Returners: []proxy.Returner{returner("broken", proxy.Writes, errors.New("down")), returner("record", proxy.Reads, nil)},
	}
	if _, err := newRuntime(t, salttest.Files{"goproxy.yml": "return: recorx"}, module); !strings.Contains(fmt.Sprint(err), "did you mean 'record'") {
		t.Errorf("a missing returner should stop start-up: %v", err)
	}

	device := deviceWith(t, salttest.Files{"goproxy.yml": "return: [broken, record]"}, module)
	request := proxy.Request{Function: "m.echo", Args: value.Args{Keywords: value.NewDict("password", "hunter2")}, ShowSecrets: true}
	result := device.Run(t.Context(), request)
	if value.Repr(result.Value) != "{'password': 'hunter2'}" || fmt.Sprint(result.Notes) != "[the returner 'broken' failed: down; the result is kept, and will be sent later]" {
		t.Errorf("a returner should not touch the result: %s, %q", value.Repr(result.Value), result.Notes)
	}
	request.Mode = proxy.DryRun
	device.Run(t.Context(), request)
	if all := strings.Join(told, "\n"); len(told) != 3 || strings.Count(all, "<masked:") != 6 || strings.Contains(all, "hunter2") {
		t.Errorf("returners get masked results, and one that writes gets no dry run:\n%s", all)
	}
}
