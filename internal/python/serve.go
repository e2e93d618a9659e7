package python

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/value"
)

// serve carries out a request of Python's. A result that lasts may be part of pillar, grains or opts.
func (w *worker) serve(ctx context.Context, host Host, verb string, body value.Tuple) (result any, lasts bool, err error) {
	switch verb {
	case "find":
		w.callbacks++
		function, err := host.Find(ctx, Kind(body[0].(string)), body[1].(string))
		if function == nil {
			return nil, false, err
		}
		return value.Tuple{function.Module.number, function.Name}, false, nil
	case "names":
		names, err := host.Names(ctx, Kind(body[0].(string)))
		return value.Tuple(value.ListOf(names).Items), false, err
	case "call":
		w.callbacks++
		name := body[1].(string)
		result, err = host.Call(ctx, Kind(body[0].(string)), name, argsOf(body[2], body[3]))
		isDefault := slices.ContainsFunc(slices.Concat(body[2].(value.Tuple), body[3].(value.Tuple)), func(v any) bool { return isSame(v, result) })
		return result, isLookup(name) && !isDefault, err
	case "object":
		w.callbacks++
		result, err = w.callLent(ctx, body[0], argsOf(body[1], body[2]))
		return result, false, err
	}
	return w.serveData(verb, w.variable(Variable(body[0].(string))), body[1:])
}

// isLookup reports whether a function gives parts of pillar, grains or opts themselves, and no copies.
func isLookup(name string) bool {
	return slices.Contains([]string{
		"pillar.get", "pillar.fetch", "pillar.item", "pillar.raw", "grains.get", "grains.fetch", "grains.item", "grains.items", "config.get", "config.option",
	}, name)
}

func (w *worker) serveData(verb string, data *value.Dict, args value.Tuple) (result any, lasts bool, _ error) {
	if verb == "keys" {
		return value.Tuple(data.Keys()), false, nil
	}
	key := args[0]
	if !value.Hashable(key) {
		return nil, false, fmt.Errorf("a %s cannot be a key", value.TypeName(key))
	}
	switch verb {
	case "has":
		return data.Has(key), false, nil
	case "set":
		data.Set(key, args[1])
		w.tie(args[1], forLife)
	case "delete":
		data.Delete(key)
	default:
		if v, found := data.Lookup(key); found {
			return value.Tuple{v}, true, nil
		}
	}
	return nil, false, nil
}

func argsOf(positional, keywords any) value.Args {
	return value.Args{Positional: positional.(value.Tuple), Keywords: value.NewDict(keywords.(value.Tuple)...)}
}

// callLent calls a macro or a function that a template has passed. It acts with that template's
// view of the job, so only the call that was given it may do so.
func (w *worker) callLent(ctx context.Context, v any, args value.Args) (any, error) {
	callable, is := v.(interface {
		Call(context.Context, value.Args) (any, error)
	})
	switch {
	case !is:
		return nil, &RaiseAs{"TypeError", fmt.Errorf("a %s cannot be called", value.TypeName(v))}
	case w.lentTo[v] != w.calls[len(w.calls)-1]:
		return nil, errors.New("a template's function can only be called by the function that it was passed to")
	}
	return callable.Call(ctx, args)
}
