package napalm

import (
	"context"
	"errors"
	"slices"

	"goproxy/drivers/getters"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// Get runs a getter, such as getters.Getters.Users, on a call's device, and has
// the call conceal the secrets that it read.
func Get[R any](ctx context.Context, call *proxy.Call, get func(getters.Getters, context.Context) (R, error)) (none R, _ error) {
	device, err := call.Handle(ctx)
	if err != nil {
		return none, noDevice{err}
	}
	result, err := netconfig.Get(ctx, device, get)
	if confidential, ok := any(result).(getters.Confidential); ok {
		for _, secret := range confidential.Secrets() {
			call.AddSecret(secret)
		}
	}
	return result, err
}

// noDevice marks the error of a call that has no device to ask.
type noDevice struct{ error }

func (e noDevice) Unwrap() error { return e.error }

// lacking marks the failure of a getter that the platform does not have.
type lacking struct{ error }

func (e lacking) Unwrap() error { return e.error }

// Where keeps the rows whose field is the wanted one. If that is empty, it keeps all.
func Where[S ~[]E, E any, F comparable](rows S, wanted F, field func(E) F) S {
	var empty F
	return slices.DeleteFunc(rows, func(row E) bool { return wanted != empty && field(row) != wanted })
}

// Report is [Answer] for what [Get] returned.
func Report(result getters.Result, err error) (any, error) {
	if err != nil {
		return Answer(nil, err)
	}
	return Answer(result.Value(), nil)
}

// Answer returns a call's result as Salt's NAPALM modules do: a failure at the
// device is a result that a template may look at. A call that could not be made
// is an error.
func Answer(out any, err error) (any, error) {
	if _, absent := errors.AsType[noDevice](err); absent || errors.Is(err, getters.ErrArgument) || errors.Is(err, netconfig.ErrNeedsDevice) {
		return nil, err
	}
	if err != nil {
		failure := value.NewDict("out", &value.Dict{}, "result", false, "comment", err.Error())
		if errors.Is(err, getters.ErrUnsupported) {
			return failure, lacking{proxy.ErrFailed}
		}
		return failure, proxy.ErrFailed
	}
	return value.NewDict("out", out, "result", true, "comment", ""), nil
}
