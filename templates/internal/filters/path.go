package filters

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// path leads from an item to one of its parts, as the argument 'ports.0.name' does.
type path struct {
	keys     []any
	fallback any // stands in for each missing step, unless it is nil
}

// parsePath reads a filter's attribute argument. None leads to the item itself.
func parsePath(attribute, fallback any) path {
	p := path{fallback: fallback}
	text, isText := attribute.(string)
	if !isText {
		if attribute != nil {
			p.keys = []any{attribute}
		}
		return p
	}
	// No value is deeper than this, so the rest of a longer path finds nothing anyway.
	for _, key := range strings.SplitN(text, ".", value.MaxDepth+1) {
		if n, err := strconv.ParseUint(key, 10, strconv.IntSize-1); err == nil {
			p.keys = append(p.keys, int(n))
		} else {
			p.keys = append(p.keys, key)
		}
	}
	return p
}

func (p path) follow(env Env, item any) (any, error) {
	for _, key := range p.keys {
		if err := cmp.Or(python.Defined(item), python.Usable(key)); err != nil {
			return nil, err
		}
		next, found := python.Item(item, key)
		switch {
		case p.fallback != nil && (!found || isUndefined(next)):
			next = p.fallback
		case !found:
			next = python.Missing(item, key, env.Lenient)
		}
		item = next
	}
	return item, nil
}

// followAll returns where the path leads from each element of an iterable, in a new slice.
func (p path) followAll(env Env, iterable any) ([]any, error) {
	return python.Map(iterable, func(item any) (any, error) {
		if err := env.spend(nil, len(p.keys)); err != nil {
			return nil, err
		}
		return p.follow(env, item)
	})
}

func attr(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	name := a.Text("name")
	if err := a.Done(); err != nil {
		return nil, err
	}
	if member, ok := python.Member(v, name); ok {
		return member, nil
	}
	return python.Missing(v, name, env.Lenient), python.Defined(v)
}

func orDefault(v any, args value.Args) (any, error) {
	a := python.Read(args)
	fallback, alsoIfFalse := a.ValueOr("default_value", ""), a.BoolOr("boolean", false)
	if isUndefined(v) || alsoIfFalse && !value.Truth(v) {
		return fallback, a.Done()
	}
	return v, a.Done()
}

func isUndefined(v any) bool { return python.Is[python.Undefined](v) }
