package custom

import (
	"cmp"
	"errors"

	"go.starlark.net/starlark"

	"goproxy/proxy"
	"goproxy/value"
)

// outsideCost is how many steps a call of the table counts as.
const outsideCost = 100

// tableView is __salt__ or __states__.
type tableView struct {
	*call
	kind proxy.Kind
}

func (t tableView) String() string      { return "<" + t.Type() + ">" }
func (t tableView) Type() string        { return "table of " + string(t.kind) + "s" }
func (tableView) Freeze()               {}
func (tableView) Truth() starlark.Bool  { return true }
func (tableView) Hash() (uint32, error) { return 0, errors.New("unhashable type: table") }

// Get implements indexing, and the operator in, which takes an error for absence.
func (t tableView) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, _ := starlark.AsString(key)
	guard := t.caller.Guard
	if t.kind == proxy.StateKind {
		guard = t.caller.GuardState
	}
	if err := guard(name); err != nil {
		t.stopped = err
		t.thread.Cancel(err.Error())
		return nil, false, err
	}
	entry, err := t.caller.Entry(t.kind, name)
	if err != nil {
		return nil, false, errors.Join(err, t.step(MaxSteps/10_000)) // finding a suggestion is slow
	}
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return t.callEntry(entry, args, kwargs)
	}), true, nil
}

func (c *call) callEntry(entry proxy.Entry, positional starlark.Tuple, keywords []starlark.Tuple) (starlark.Value, error) {
	args, err := c.exportArgs(positional, keywords)
	if err = cmp.Or(err, c.step(outsideCost)); err != nil {
		return nil, err
	}
	var result any
	isTest := value.Truth(args.Keywords.Get("test"))
	resume := c.pause()
	if entry.Kind == proxy.StateKind {
		result, err = c.caller.CallState(c.ctx, entry, args, c.dryRun)
	} else {
		result, err = c.caller.Call(c.ctx, entry.Name, args)
	}
	resume()
	if reply, _ := result.(*value.Dict); c.dryRun && entry.Effect != proxy.Reads {
		isPending := entry.Kind == proxy.StateKind && reply.Has("result") && reply.Get("result") == nil
		if hasDiff := value.Truth(reply.Get("diff")); isPending || hasDiff {
			// A load after a preview takes the mark away again.
			c.onlyPreviewed = isPending || isTest && c.variables["__opts__"] != nil
		}
	}
	if err != nil {
		return nil, err
	}
	return c.toStarlark(result, 0)
}
