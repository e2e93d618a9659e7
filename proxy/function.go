package proxy

import (
	"context"

	"goproxy/value"
)

// Body is the code of a [Function].
type Body = func(ctx context.Context, call *Call, args value.Bound) (any, error)

// ReadFunction returns a function that only [Reads], as most do.
func ReadFunction(name, doc string, run Body, params ...value.Param) Function {
	return Function{Name: name, Doc: doc, Params: params, Effect: Reads, Run: run}
}
