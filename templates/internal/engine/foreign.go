package engine

import (
	"context"

	"goproxy/value"
)

// Foreign is an object of the users' own Python, which a Jinja template can call and look into.
type Foreign interface {
	value.Object
	// CallFrom calls it for a template that has these functions.
	CallFrom(ctx context.Context, caller Functions, args value.Args) (any, error)
	Member(name string) (_ any, found bool, _ error)
	Contains(item any) (bool, error)
	Items() ([]any, error)
}

// CallForeign is [Request.Call] for such an object.
func (r *Request) CallForeign(ctx context.Context, callee Foreign, args value.Args) (any, error) {
	return r.callOut(ctx, "", args, func(ctx context.Context) (any, error) { return callee.CallFrom(ctx, r.Functions, args) })
}
