package jobs

import (
	"errors"
	"slices"
	"strings"
	"time"

	"goproxy/proxy"
	"goproxy/value"
)

// Run is one job on one device, as it is shown, sent and stored.
type Run struct {
	JID, Device, Function string
	Args                  value.Args
	// User is who or what asked for it, such as "alice" or "schedule:backup".
	User   string
	DryRun bool

	Outcome  Outcome
	Started  time.Time
	Duration time.Duration
	// Return is the function's result, in values that JSON can hold.
	Return any
	// Error, if it is set, is why there is no Return.
	Error string
	// BadPillar is set if that is pillar. Only the process that made the run knows.
	BadPillar bool
	// Diff is what the job changed in the device's config, or would have.
	Diff  string
	Notes []string
}

// Outcome is how far a [Run] has come, or how it ended.
type Outcome string

// The outcomes.
const (
	Queued  Outcome = "queued"
	Running Outcome = "running"

	OK      Outcome = "ok" // and nothing had to change
	Changed Outcome = "changed"
	Pending Outcome = "pending" // a dry run found something to change

	Failed      Outcome = "failed"
	Unreachable Outcome = "unreachable"
	Skipped     Outcome = "skipped"     // the job was stopped before this device's turn
	Interrupted Outcome = "interrupted" // its process died
)

// Outcomes lists them all, in the order of a summary.
func Outcomes() []Outcome {
	return []Outcome{OK, Changed, Pending, Failed, Unreachable, Skipped, Interrupted, Running, Queued}
}

// Succeeded reports whether a run has ended well.
func (o Outcome) Succeeded() bool { return o == OK || o == Changed || o == Pending }

// Ended reports whether a run is over.
func (o Outcome) Ended() bool { return o != Queued && o != Running }

// Data returns the run's result as Salt would: the function's, or else the error's message.
func (r Run) Data() any {
	if r.Error != "" {
		return r.Error
	}
	return r.Return
}

// RunOf describes the result of a job.
func RunOf(result proxy.Result) Run {
	run := Run{
		JID: result.JID, Device: result.Device, Function: result.Function, Args: result.Args, User: result.User, DryRun: result.DryRun,
		Started: result.Started, Duration: result.Duration, Diff: result.Diff, Notes: result.Notes,
	}
	data, err := result.Data()
	if err == nil || errors.Is(err, proxy.ErrFailed) {
		run.Return = data
	} else {
		run.Error, run.BadPillar = err.Error(), errors.Is(err, proxy.ErrPillar)
	}
	switch differs := run.Diff != "" || slices.ContainsFunc(states(run.Return), hasChanges); {
	case err != nil && result.Unreachable:
		run.Outcome = Unreachable
	case err != nil:
		run.Outcome = Failed
	case !differs:
		run.Outcome = OK
	case run.DryRun:
		run.Outcome = Pending
	default:
		run.Outcome = Changed
	}
	return run
}

// IsHighstate reports whether a run covered all of a device's states, as they
// stand in the tree. Only such a run tells whether the device has drifted.
func (r Run) IsHighstate() bool {
	functions := []string{"state.apply", "state.highstate", "state.test", "rollout.plan", "rollout.apply"}
	manners := []any{"test", "queue", "plan", "skip_unplanned", "verify", "settle", "revert_after"}
	narrowed := slices.ContainsFunc(r.Args.Keywords.Keys(), func(key any) bool { return !slices.Contains(manners, key) })
	result, _ := r.Return.(*value.Dict)
	return slices.Contains(functions, r.Function) && len(r.Args.Positional) == 0 && !narrowed && !value.Truth(result.Get("unplanned"))
}

// Cause returns why a run did not succeed: its error, or the ID and the comment of
// the first state that failed, or what the function's result says.
func (r Run) Cause() string {
	if r.Error != "" {
		return r.Error
	}
	result, _ := r.Return.(*value.Dict)
	cause, first := "", any(nil)
	for key, v := range result.All() {
		state, _ := v.(*value.Dict)
		parts, number := strings.Split(value.Str(key), "_|-"), state.Get("__run_num__")
		if len(parts) < 2 || state.Get("result") != false {
			continue
		}
		if order, _ := value.Compare(number, first); cause == "" || order < 0 {
			cause, first = parts[1]+": "+value.Str(state.Get("comment")), number
		}
	}
	messages, _ := value.Items(r.Return)
	switch text, isText := r.Return.(string); {
	case cause != "":
		return cause
	case value.Truth(result.Get("comment")):
		return value.Str(result.Get("comment"))
	case len(messages) > 0:
		return value.Str(messages[0])
	case isText:
		return text
	}
	return r.Function + " reported a failure"
}

// states returns the results of the states in a function's result, if it has any.
func states(result any) (found []*value.Dict) {
	all, _ := result.(*value.Dict)
	for _, v := range all.All() {
		if state, _ := v.(*value.Dict); state.Has("__run_num__") {
			found = append(found, state)
		}
	}
	return found
}

func hasChanges(state *value.Dict) bool {
	return state.Get("result") == nil || value.Truth(state.Get("changes"))
}
