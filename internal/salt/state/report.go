package state

import (
	"context"
	"time"

	"goproxy/value"
)

// report is a step's result, with what the runner knows about it.
type report struct {
	Result
	started  time.Time // zero where Salt gives no times
	duration time.Duration

	skipped   bool // by onchanges or onfail
	skipWatch bool // by a guard
	cancelled bool
	invalid   bool // it could not be called, and Salt then omits its ID and SLS
	parallel  bool
	rescued   bool   // it ran because of a failure
	attempts  string // tells of the retries, before the comment

	earlierCalls int // retries and watches use up run numbers
	sharesNumber bool
}

func (rep *report) changed() bool { return rep.Changes.Len() > 0 }

// verdict is the report of a step that was not called.
func verdict(outcome Outcome, comment string) *report {
	return &report{Result: Result{Outcome: outcome, Comment: comment}, started: time.Now()}
}

func skipped(comment string) *report {
	rep := verdict(Succeeded, comment)
	rep.skipped = true
	return rep
}

func circular() *report {
	return &report{Result: Result{Comment: "Recursive requisite found"}}
}

func invalid(comment string) *report {
	return &report{Result: Result{Comment: comment}, invalid: true}
}

func cancelled(ctx context.Context) *report {
	rep := verdict(Failed, "State was not run because the job was stopped: "+context.Cause(ctx).Error())
	rep.cancelled, rep.skipped, rep.skipWatch = true, true, true
	return rep
}

// value returns the outcome as Salt writes it.
func (o Outcome) value() any {
	if o == Pending {
		return nil
	}
	return o == Succeeded
}

// view returns the report in Salt's shape.
func (rep *report) view(s *step, number int) *value.Dict {
	changes := rep.Changes
	if changes == nil {
		changes = &value.Dict{}
	}
	result := value.NewDict("name", s.name, "changes", changes, "result", rep.Outcome.value(), "comment", rep.attempts+rep.Comment)
	result.Update(rep.Extra)
	if rep.skipped {
		result.Set("__state_ran__", false)
	} else if rep.skipWatch {
		result.Set("skip_watch", true)
	}
	if rep.parallel {
		result.Set("__parallel__", true)
	}
	result.Set("__run_num__", number)
	if !rep.started.IsZero() {
		result.Set("start_time", rep.started.Format("15:04:05.000000"))
		result.Set("duration", float64(rep.duration.Microseconds())/1000)
	}
	if !rep.invalid {
		result.Set("__sls__", s.slsValue())
		result.Set("__id__", s.id)
	}
	return result
}

// slsValue is the step's SLS, or None for state.single.
func (s *step) slsValue() any {
	if s.sls == "" {
		return nil
	}
	return s.sls
}
