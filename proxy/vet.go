package proxy

import (
	"context"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/value"
)

// VetState returns what a state's [State.Vet] says of it. It passes a state that has
// none, that does not exist, or whose arguments do not fit or only a run can know.
func (j *Job) VetState(ctx context.Context, call state.Call) (err error) {
	defer contain(&err)
	function := j.Table().states[call.Function]
	if function.Vet == nil || value.HasText(call.Args, func(text string) bool { return strings.HasPrefix(text, "__slot__:") }) {
		return nil
	}
	if bound, err := function.Params.Bind(value.Args{Keywords: call.Args}); err == nil {
		return function.Vet(ctx, j.AsReadOnly(), StateCall{Call: call, Bound: bound})
	}
	return nil
}

// VetCall is like [Job.VetState], for the call of a function.
func (j *Job) VetCall(ctx context.Context, name string, args value.Args) error {
	function := j.Table().functions[name]
	if function.Vet == nil {
		return nil
	}
	if bound, err := function.Params.Bind(args); err == nil {
		return function.Vet(ctx, j.AsReadOnly(), bound)
	}
	return nil
}
