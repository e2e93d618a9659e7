package custom

import (
	"cmp"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"goproxy/internal/salt/state"
	"goproxy/internal/salt/tree"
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
	entry, err := t.caller.Table().Entry(t.kind, name)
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
	resume := c.pause()
	if entry.Kind == proxy.StateKind {
		result, err = c.runState(entry, args)
	} else {
		result, err = c.caller.Call(c.ctx, entry.Name, args)
	}
	resume()
	if err != nil {
		return nil, err
	}
	return c.toStarlark(result, 0)
}

// runState runs a state function, and returns Salt's dict.
func (c *call) runState(entry proxy.Entry, args value.Args) (any, error) {
	named := args.Keywords
	for i, v := range args.Positional {
		if i >= len(entry.Params) || entry.Params[i].IsRest() || entry.Params[i].IsExtra() || named.Has(entry.Params[i].Name()) {
			return nil, fmt.Errorf("%s has too many positional arguments; it takes (%s)", entry.Name, entry.Params)
		}
		named.Set(entry.Params[i].Name(), v)
	}
	name := named.Get("name")
	request := state.Call{Function: entry.Name, ID: value.Str(name), Env: tree.Base, Args: named, DryRun: c.dryRun}
	if env, given := named.Delete("saltenv"); given && env != nil {
		request.Env, request.OwnEnv = value.Str(env), true
	}
	result := c.caller.RunState(c.ctx, request)
	var outcome any
	if result.Outcome != state.Pending {
		outcome = result.Outcome == state.Succeeded
	}
	dict := value.NewDict("name", name, "result", outcome, "changes", result.Changes.Copy(), "comment", result.Comment)
	dict.Update(result.Extra)
	return dict, nil
}
