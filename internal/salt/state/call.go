package state

import (
	"context"

	"goproxy/templates"
	"goproxy/value"
)

// Functions is what a run needs from the modules.
type Functions interface {
	// HasState reports whether there is a state function of this name.
	HasState(name string) bool
	// RunState runs a state function that HasState knows.
	RunState(ctx context.Context, call Call) Result
	// Call runs an execution function, for onlyif and unless.
	Call(ctx context.Context, name string, args value.Args) (any, error)
}

// Call is one call of a state function.
type Call struct {
	Function     string // such as "netconfig.managed" or "test.mod_watch"
	ID, SLS, Env string
	// OwnEnv is set if Env is the state's own saltenv argument, and not just where its SLS is.
	OwnEnv   bool
	Position templates.Position
	// OneOfNames is set if the state has `names`, and so several calls with one ID.
	OneOfNames bool
	// Args holds name and the state's own arguments, without requisites or the
	// runner's keywords. The function may change it.
	Args *value.Dict
	// DryRun forbids the function to change anything.
	DryRun bool
	// Watched describes, for mod_watch, the watched states that changed.
	Watched []string
	// MayDefer lets the function return a result that only a later [Result.Update] makes true.
	MayDefer bool
	// DiffUnused is set, with [RunOptions.Planning], if no requisite depends on whether the call reports changes.
	DiffUnused bool

	name string // as it is written, with any slot
}

// Tag tells the call from all others of a run, as the key of its result does.
func (c Call) Tag() string { return c.Function + "\n" + c.ID + "\n" + c.name }

// FillSlots evaluates the slots among the arguments of a call that [Program.Steps] has yielded.
func (c Call) FillSlots(ctx context.Context, functions Functions) error {
	return (&executor{functions: functions}).fillSlots(ctx, c.Args, slotDepth)
}

// Outcome is how a state ended.
type Outcome int

// The outcomes, which Salt writes as false, true and null.
const (
	Failed Outcome = iota
	Succeeded
	Pending // a dry run found something to change
)

// Result is what a state function reports.
type Result struct {
	Outcome Outcome
	Comment string
	Changes *value.Dict // may be nil
	Extra   *value.Dict // further keys of the result, which override the usual ones; may be nil
	// Update is set while the state's config waits in a [Transaction], and returns the result as it is by then.
	Update func() Result
	// Estimated is set if only the commit can tell whether the state changes anything.
	Estimated bool
	// NotMade is set if the state has failed only because another has. That fires no onfail.
	NotMade bool
}
