package proxy

import (
	"context"
	"errors"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/state"
	"goproxy/value"
)

// Module is one of Salt's modules: entries whose names start with Name and a dot.
type Module struct {
	Name string
	// Confidential is set if the functions hand out data that may hold any secret
	// under any name, as pillar does. Their results are shown, but never stored.
	// A function that is [Function.Masked] and may write is stored all the same.
	Confidential bool
	// WritesElsewhere is set if the functions write to something other than the device.
	// A job for one does not queue for the device's lock, and a dry run does not keep that while it waits for one.
	WritesElsewhere bool
	// Gathers is set if the entries act only through [Call.Transaction], [Call.Handle], [Call.Commit] and other
	// functions. Before any other entry that may write, a state run commits what it has gathered.
	Gathers bool
	// Port is set for a user's module, to the Python module that it may stand in for, such as "_grains/role".
	Port      string
	Functions []Function
	States    []State
	Returners []Returner
	Grains    []Grains
}

// Grains gives further grains, before pillar is compiled. Its call can only read,
// and has the grains so far and no pillar. Static grains win over what it returns.
type Grains func(ctx context.Context, call *Call) (*value.Dict, error)

// Effect declares what an entry may do to a device, or to anything else that
// outlives the job.
type Effect int

const (
	// Reads changes nothing, and is given a read-only call.
	Reads Effect = iota + 1
	// Previews writes in a real run. In a dry run, or when it is called with a
	// true `test` argument, it is given a read-only call and tells what it would do.
	Previews
	// Writes has no preview, and is never called in a dry run.
	Writes
)

func (e Effect) String() string {
	switch e {
	case Reads:
		return "reads"
	case Previews:
		return "writes, except in a dry run"
	case Writes:
		return "writes"
	}
	return "undeclared"
}

// ErrFailed is returned by a function beside a result that itself tells of the
// failure, in Salt's shape. The job fails, but a template just gets the result.
var ErrFailed = errors.New("the function failed")

// Function is an execution function, such as net.cli.
type Function struct {
	// Name is the part after the module's dot.
	Name   string
	Doc    string
	Params value.Params
	Effect Effect
	// BeforeContact lets a job for this function start without first asking the
	// device for its grains, so that it can report on a device that is down.
	BeforeContact bool
	// OnlyExecs is set if the function writes only through [Call.Exec]. A job for it
	// asks for fresh facts only if one of its commands writes.
	OnlyExecs bool
	// Settles is set if the function only confirms or undoes an earlier change. That is urgent and
	// renders nothing, so it is not refused for an input that goproxy cannot read.
	Settles bool
	// Highstate is set if the function runs the highstate when it is given no SLS, so that its result tells of drift.
	Highstate bool
	// RollsOut is set if the function takes `plan` and `verify`, which bear on a job's other devices too.
	RollsOut bool
	// Standalone is set if the function needs neither pillar nor the device. A job
	// for it has neither, waits for no other job, and is not in a minion's history.
	Standalone bool
	// Masked is set if the result tells of changes, so that secrets would be in it
	// without having been asked for. See [Request.ShowSecrets].
	Masked bool
	Run    Body
	// Vet, if it is set, returns why a call would be refused, as far as that is known without the device.
	Vet func(ctx context.Context, call *Call, args value.Bound) error

	confidential, writesElsewhere, gathers bool
}

// State is a state function, such as netconfig.managed.
type State struct {
	// Name is the part after the module's dot.
	Name   string
	Doc    string
	Params value.Params
	Effect Effect
	// Defers is set if the state only loads config, and makes use of [state.Call.MayDefer].
	Defers bool
	// Run carries out one state. An error becomes the comment of a failed state.
	Run func(ctx context.Context, call *Call, st StateCall) (state.Result, error)
	// Vet is as for a [Function].
	Vet func(ctx context.Context, call *Call, st StateCall) error

	gathers bool
}

// StateCall is one state, as its function is given it.
type StateCall struct {
	state.Call
	// Bound holds the arguments by the names of the function's parameters.
	value.Bound
}

// Returner passes finished jobs on. It has no way to a device.
type Returner struct {
	// Name is the returner's whole name, as the `return` setting gives it.
	Name string
	Doc  string
	// Effect is Reads if the returner only keeps a record. One that Writes is
	// not told of dry runs.
	Effect Effect
	// Run delivers a result. After an error it is given that result again later,
	// and the newer ones after it, unless the error wraps [ErrRefused].
	Run func(ctx context.Context, result Result) error
	// IsHistory marks a name for the job history, which has each result already.
	IsHistory bool
	// Configure stands in for Run in a returner that has options. It returns the
	// Run for one configuration, and must neither write nor contact anything.
	Configure func(*config.Config) (func(ctx context.Context, result Result) error, error)
	// RunInJob stands in for Run in a returner that calls functions. It is handed
	// the finished call, without its device.
	RunInJob func(ctx context.Context, call *Call, result Result) error
	// SaveLoad, if it is set, comes before RunInJob when the returner is a job cache.
	SaveLoad func(ctx context.Context, call *Call, result Result) error
	// Source is the file that a user's returner was loaded from, and Others are
	// the further functions in it, such as get_load.
	Source string
	Others []string
}

// Body is the code of a [Function].
type Body = func(ctx context.Context, call *Call, args value.Bound) (any, error)

// Function returns a function that has this effect, and none of the further traits.
func (e Effect) Function(name, doc string, run Body, params ...value.Param) Function {
	return Function{Name: name, Doc: doc, Params: params, Effect: e, Run: run}
}

// State is [Effect.Function] for a state.
func (e Effect) State(name, doc string, run func(context.Context, *Call, StateCall) (state.Result, error), params ...value.Param) State {
	return State{Name: name, Doc: doc, Params: params, Effect: e, Run: run}
}
