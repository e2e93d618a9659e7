package jinja

import (
	"errors"
	"fmt"

	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// filterCall is a filter with its arguments.
type filterCall struct {
	name      string
	apply     filters.Filter // nil if the filter is unknown, or has a format
	format    format         // set for load_yaml and its kin
	arguments arguments
	cheap     bool
	firstOnly bool // see [filters.Env]
	line      int
}

func (c *filterCall) run(f *frame, v any, in class) (any, class, error) {
	args, err := c.arguments.evaluate(f)
	if err != nil {
		return nil, nil, err
	}
	f.line = c.line
	switch {
	case in == nil:
	case c.name == "string":
		v = shown(v, in)
	case isMarkup(in) && (c.name == "e" || c.name == "escape"):
		return v, in, python.NoArguments(args)
	case isMarkup(in) && c.name == "format":
		args.Positional = escapedItems(args.Positional)
	}
	result, err := c.call(f, v, args)
	if err == nil && f.tracer.Active() {
		result = c.traced(f, result, v, args)
	}
	return result, c.classOf(f, in, args, result), err
}

func (c *filterCall) call(f *frame, v any, args value.Args) (result any, err error) {
	env := f.env
	env.FirstOnly = c.firstOnly
	switch {
	case c.format != noFormat:
		if err = python.NoArguments(args); err == nil {
			result, err = c.format.filter(f, v)
		}
	case c.apply == nil:
		return nil, filterName.unknown(c.name, f.engine.library)
	case !c.cheap && isDear(c.name, v):
		err = f.meter.Timed(func() (err error) {
			result, err = c.apply(f.ctx, env, v, args)
			return err
		})
	default:
		result, err = c.apply(f.ctx, env, v, args)
	}
	if err != nil {
		return nil, blame(filterName, c.name, err)
	}
	if _, isText := v.(string); c.cheap && !isText {
		return result, nil
	}
	if err := f.meter.Step(callCost + argumentsLength(args) + orderingCost(c.name, v)); err != nil {
		return nil, err
	}
	return f.derived(v, args, result)
}

// blame names the filter or test that failed, unless the fault is an undefined value's.
func blame(kind nameKind, name string, err error) error {
	if errors.Is(err, python.ErrUndefined) {
		return err
	}
	return fmt.Errorf("%s '%s': %w", kind, name, err)
}

func runFilters(f *frame, calls []*filterCall, v any) (_ any, err error) {
	var in class
	for _, c := range calls {
		if v, in, err = c.run(f, v, in); err != nil {
			return nil, err
		}
	}
	return v, nil
}

type filtered struct {
	operand expression
	filter  *filterCall
}

func (e *filtered) evaluate(f *frame) (any, error) { return unclassed(e.evaluateClassed(f)) }

func (e *filtered) evaluateClassed(f *frame) (any, class, error) {
	v, c, err := evaluateClassed(f, e.operand)
	if err != nil {
		return nil, nil, err
	}
	return e.filter.run(f, v, c)
}

type tested struct {
	operand   expression
	name      string
	apply     filters.Test // nil if the test is unknown
	arguments arguments
	line      int
}

func (t *tested) evaluate(f *frame) (any, error) {
	v, c, err := evaluateClassed(f, t.operand)
	if err != nil {
		return nil, err
	}
	args, err := t.arguments.evaluate(f)
	if err != nil {
		return nil, err
	}
	if f.line = t.line; t.apply == nil {
		return nil, testName.unknown(t.name, f.engine.library)
	}
	holds, err := t.apply(f.ctx, f.env, v, args)
	if err != nil {
		return nil, blame(testName, t.name, err)
	}
	if t.name == "escaped" {
		return isMarkup(c), nil
	}
	cost := 0
	for _, argument := range args.Positional {
		cost += lengthOf(v) + lengthOf(argument) + comparisonCost(v, argument)
	}
	return holds, f.meter.Step(cost)
}

// newFiltered applies a filter. If that is first, it tells the lazy filters before it.
func newFiltered(operand expression, filter *filterCall) *filtered {
	before, ok := operand.(*filtered)
	for ; ok && filter.name == "first"; before, ok = before.operand.(*filtered) {
		if before.filter.firstOnly = true; before.filter.name != "map" {
			break
		}
	}
	return &filtered{operand: operand, filter: filter}
}
