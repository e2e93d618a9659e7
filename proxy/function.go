package proxy

import (
	"context"

	"goproxy/internal/salt/state"
	"goproxy/value"
)

// Body is the code of a [Function].
type Body = func(ctx context.Context, call *Call, args value.Bound) (any, error)

// Function returns a function that has this effect, and none of the further traits.
func (e Effect) Function(name, doc string, run Body, params ...value.Param) Function {
	return Function{Name: name, Doc: doc, Params: params, Effect: e, Run: run}
}

// State is [Effect.Function] for a state.
func (e Effect) State(name, doc string, run func(context.Context, *Call, StateCall) (state.Result, error), params ...value.Param) State {
	return State{Name: name, Doc: doc, Params: params, Effect: e, Run: run}
}
