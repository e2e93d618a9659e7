package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goproxy/internal/salt/state"
	"goproxy/value"
)

// maxCallDepth bounds functions that call functions, through templates too.
const maxCallDepth = 32

// ErrWrites is why a function that has no preview does not run in a dry run.
var ErrWrites = errors.New("it writes, and this is a dry run")

// Has reports whether there is an execution function of this name.
func (j *Job) Has(name string) bool {
	_, ok := j.Table().functions[name]
	return ok
}

// Call runs an execution function within the job, as a template does: a result
// that tells of a failure is a result like any other.
func (j *Job) Call(ctx context.Context, name string, args value.Args) (any, error) {
	result, err := j.CallStrict(ctx, name, args)
	if errors.Is(err, ErrFailed) {
		return result, nil
	}
	return result, err
}

// CallStrict is like [Job.Call], but returns [ErrFailed] beside such a result.
func (j *Job) CallStrict(ctx context.Context, name string, args value.Args) (any, error) {
	function, err := lookup(j.Table().functions, FunctionKind, name)
	if err != nil {
		return nil, cmp.Or(j.Guard(name), err)
	}
	return j.invoke(ctx, function, args)
}

func (j *Job) invoke(ctx context.Context, function Function, args value.Args) (any, error) {
	if err := j.Guard(function.Name); err != nil {
		return nil, err
	}
	if function.writesElsewhere && (j.neverWrites || j.rehearsed) && j.device != nil {
		j.device.Yield() // a slow server must not keep out a rollback
	}
	defer j.doubtAfter(function.Effect)
	var result any
	err := j.enter(function.entry(), args, func(view *Job, bound value.Bound) (err error) {
		result, err = function.Run(ctx, view, bound)
		if unlisted := j.snapshot.jobFiles().Err(); unlisted != nil && function.Effect == Reads && !function.Standalone {
			return unlisted // the result may rest on a list that is missing
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrFailed) {
		return nil, fmt.Errorf("%s: %w", function.Name, err)
	}
	return result, err
}

// HasState reports whether there is a state function of this name.
func (j *Job) HasState(name string) bool {
	_, ok := j.Table().states[name]
	return ok
}

// RunState runs a state function within the job.
func (j *Job) RunState(ctx context.Context, call state.Call) state.Result {
	function, err := lookup(j.Table().states, StateKind, call.Function)
	if err = cmp.Or(j.GuardState(call.Function), err); err != nil {
		return state.Result{Comment: err.Error()}
	}
	j.masker.AddData(call.Args)
	if call.DryRun {
		j = j.AsReadOnly()
	}
	// Whoever has started a nested run may read its results.
	call.Unheeded = call.Unheeded && j.depth == j.gatherDepth+1
	if j.gatherer != nil && function.Effect != Reads {
		return j.gatherer.Run(call.ID, func() state.Result { return j.runState(ctx, function, call) })
	}
	return j.runState(ctx, function, call)
}

func (j *Job) runState(ctx context.Context, function State, call state.Call) state.Result {
	if !function.OnlyLoads {
		defer j.doubtAfter(function.Effect)
	}
	var result state.Result
	err := j.enter(function.entry(), value.Args{Keywords: call.Args}, func(view *Job, bound value.Bound) (err error) {
		call.DryRun = view.DryRun() && (j.DryRun() && j.gatherer == nil || function.Effect != Reads)
		result, err = function.Run(ctx, view, StateCall{Call: call, Bound: bound})
		return err
	})
	switch {
	case err == ErrWrites: //nolint:errorlint // only this state's own refusal, not that of a function which it called
		return state.Result{Outcome: state.Pending, Comment: fmt.Sprintf("State %s would be run", call.Function)}
	case err != nil:
		return state.Result{Comment: err.Error()}
	}
	return result
}

// doubtAfter has the device's digest read again after whatever may have changed it unseen, as an HTTP call can.
func (j *Job) doubtAfter(effect Effect) {
	if effect != Reads && j.device != nil {
		j.device.Doubt()
	}
}

// enter is the one way into a function or a state. It hands run the narrowest
// view of the job that the entry's declared effect allows.
func (j *Job) enter(entry Entry, args value.Args, run func(*Job, value.Bound) error) (err error) {
	defer contain(&err)
	if j.depth >= maxCallDepth {
		return &value.LimitError{Limit: "depth of nested function calls", Max: maxCallDepth}
	}
	j.depth++
	defer func() { j.depth-- }()

	bound, err := entry.Params.Bind(args)
	if err != nil {
		return fmt.Errorf("%w; the arguments are (%s)", err, entry.Params)
	}
	view := j
	switch {
	case entry.Effect == Reads && (!j.readOnly || j.gatherer != nil):
		view = j.AsReadOnly()
	case entry.Effect == Previews && asksForDryRun(entry.Params, bound):
		view = j.AsReadOnly()
		j.rehearsed = j.rehearsed || j.depth == 1
	case entry.Effect == Writes && (j.readOnly || asksForDryRun(entry.Params, bound)):
		return ErrWrites
	}
	return run(view, bound)
}

// asksForDryRun reports whether a call has a true `test` argument.
func asksForDryRun(params value.Params, args value.Bound) bool {
	for _, param := range params {
		if param.Name() == "test" {
			return args.Bool("test")
		}
	}
	return value.Truth(args.Extra.Get("test"))
}
