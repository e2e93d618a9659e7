// Package test is Salt's test module: functions that check a device or show how
// arguments arrive, and states that only pretend. Nothing in it writes.
package test

import (
	"context"
	"errors"
	"slices"

	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the test module.
func Module() proxy.Module {
	return proxy.Module{Name: "test", Functions: slices.Concat(probes(), echoFunctions(), failures(), miscFunctions()), States: states()}
}

// pure makes a function out of one that needs only its arguments.
func pure(run func(value.Bound) (any, error)) proxy.Body {
	return func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) { return run(args) }
}

func probes() []proxy.Function {
	return []proxy.Function{
		proxy.Reads.Function("ping", "Tell whether the device answers and accepts the login, and store its grains. A device without a login always does.",
			ping).With(proxy.BeforeContact),
		proxy.Reads.Function("version", "Return the version of Salt that goproxy behaves like.", version).With(proxy.BeforeContact),
		proxy.Reads.Function("true", "Return True.", pure(func(value.Bound) (any, error) { return true, nil })),
		proxy.Reads.Function("false", "Return False.", pure(func(value.Bound) (any, error) { return false, nil })),
	}
}

func ping(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	if err := call.RefreshGrains(ctx); err != nil && !errors.Is(err, proxy.ErrNoLogin) {
		call.Note(err.Error())
		return false, proxy.ErrFailed
	}
	return true, nil
}

func version(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return call.Grains().Get("saltversion"), nil
}
