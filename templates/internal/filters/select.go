package filters

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// elements is the input of map, select and their kin, which take None, 0 and False for empty.
func elements(v any) ([]any, error) {
	if truth, err := python.Truth(v); !truth {
		return nil, err
	}
	return python.Iterate(v)
}

// shift takes the first positional argument off a call.
func shift(args value.Args) (head any, rest value.Args, ok bool) {
	if len(args.Positional) == 0 {
		return nil, args, false
	}
	return args.Positional[0], value.Args{Positional: args.Positional[1:], Keywords: args.Keywords}, true
}

// named finds a filter or a test whose name is an argument.
func named[T any](table map[string]T, kind string, name any) (T, error) {
	text, isText := name.(string)
	entry, found := table[text]
	switch {
	case !isText:
		return entry, python.WrongType("the name of a "+kind, name)
	case !found:
		return entry, fmt.Errorf("there is no %s named %.50q", kind, text)
	}
	return entry, nil
}

func (l *Library) mapItems(ctx context.Context, env Env, v any, args value.Args) (any, error) {
	items, err := elements(v)
	if len(items) == 0 {
		return value.NewList(), err
	}
	if env.FirstOnly {
		items, env.FirstOnly = items[:1], false
	}
	name, args, byFilter := shift(args)
	if !byFilter {
		return mapAttribute(env, items, args)
	}
	filter, err := named(l.filters, "filter", name)
	if err != nil {
		return nil, err
	}
	if err := value.CheckDepth(len(args.Positional)); err != nil && name == "map" {
		return nil, err
	}
	var made tally
	results, argumentSteps := make([]any, len(items)), readingSteps(args.Positional...)
	for i, item := range items {
		if err := env.spend(item, argumentSteps); err != nil {
			return nil, err
		}
		if results[i], err = filter(ctx, env, item, args); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err := made.add(results[i]); err != nil {
			return nil, err
		}
	}
	return value.NewList(results...), nil
}

func mapAttribute(env Env, items []any, args value.Args) (any, error) {
	if !args.Keywords.Has("attribute") {
		return nil, errors.New("expected the name of a filter, or attribute=NAME")
	}
	a := python.Read(args)
	p := parsePath(a.Value("attribute"), a.ValueOr("default", nil))
	if err := a.Done(); err != nil {
		return nil, err
	}
	parts, err := p.followAll(env, value.Tuple(items))
	return value.NewList(parts...), err
}

// choice tells select, reject, selectattr and rejectattr apart.
type choice struct {
	keep        bool // the test's answer for the items that stay
	byAttribute bool
}

func (l *Library) choosing(c choice) Filter {
	return func(ctx context.Context, env Env, v any, args value.Args) (any, error) {
		chosen := value.NewList()
		items, err := elements(v)
		if len(items) == 0 {
			return chosen, err
		}
		p, test, args, err := l.readCondition(c, args)
		if err != nil {
			return nil, err
		}
		argumentSteps := readingSteps(args.Positional...)
		for i := 0; i < len(items) && (!env.FirstOnly || len(chosen.Items) == 0); i++ {
			subject, err := p.follow(env, items[i])
			if err = cmp.Or(err, env.spend(subject, argumentSteps+1+len(p.keys))); err != nil {
				return nil, err
			}
			passed, err := test(ctx, env, subject, args)
			if err != nil {
				return nil, err
			}
			if passed == c.keep {
				chosen.Append(items[i])
			}
		}
		return chosen, nil
	}
}

// readCondition reads [attribute,] [test, ...], and returns the test's own arguments.
func (l *Library) readCondition(c choice, args value.Args) (p path, test Test, rest value.Args, err error) {
	if c.byAttribute {
		attribute, rest, ok := shift(args)
		if !ok {
			return p, nil, args, errors.New("the name of the attribute is missing")
		}
		p, args = parsePath(attribute, nil), rest
	}
	name, rest, ok := shift(args)
	if !ok {
		return p, isTruthy, rest, nil
	}
	test, err = named(l.tests, "test", name)
	return p, test, rest, err
}

func isTruthy(_ context.Context, _ Env, v any, _ value.Args) (bool, error) { return python.Truth(v) }
