package minion

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"goproxy/internal/jobs"
	"goproxy/internal/salt/master"
	"goproxy/proxy"
	"goproxy/value"
)

// Salt's return codes.
const (
	codeOK = iota
	codeError
	codeFailedState
	codeBadPillar = 5
)

// answer is what one function returns to the master.
type answer struct {
	data any
	code int
	// outputter is how the salt command is to print it, or "" for its default.
	outputter string
}

func runsStates(function string) bool {
	return slices.Contains([]string{"state.apply", "state.highstate", "state.sls", "state.sls_id", "state.single", "state.test", "state.top"}, function)
}

func answerOf(run jobs.Run) answer {
	a := answer{data: run.Return}
	if runsStates(run.Function) {
		a.outputter = "highstate"
	}
	_, isMap := run.Return.(*value.Dict)
	switch {
	case run.BadPillar && runsStates(run.Function):
		_, messages, _ := strings.Cut(run.Error, proxy.ErrPillar.Error()+":\n")
		a.data, a.code = value.NewList("Pillar failed to render with the following messages:", messages), codeBadPillar
	case run.Error != "":
		return answer{data: "ERROR: " + run.Error, code: codeError, outputter: "nested"}
	case !run.Outcome.Succeeded() && isMap && runsStates(run.Function):
		a.code = codeFailedState
	case !run.Outcome.Succeeded():
		a.code = codeError
	}
	return a
}

// refusal is the answer to a function that was not started.
func refusal(function string, err error) answer {
	if _, unknown := errors.AsType[*proxy.UnknownError](err); unknown {
		return answer{data: fmt.Sprintf("'%s' is not available.", function), code: codeError, outputter: "nested"}
	}
	return answerOf(jobs.Run{Error: "not started: " + err.Error()})
}

// result returns the load that gives the master one id's answers.
func (j *job) result(answers []answer) *value.Dict {
	result := value.NewDict("jid", j.Load.Get("jid"), "fun", j.Load.Get("fun"), "fun_args", j.Load.Get("arg"))
	for _, key := range []string{"user", "master_id", "metadata"} {
		if j.Load.Has(key) {
			result.Set(key, j.Load.Get(key))
		}
	}
	result.Set("return", j.gather(answers, func(a answer) any { return a.data }))
	result.Set("retcode", j.gather(answers, func(a answer) any { return a.code }))
	result.Set("success", j.gather(answers, func(a answer) any { return a.code == codeOK }))
	if !j.isCompound && answers[0].outputter != "" {
		result.Set("out", answers[0].outputter)
	}
	return result
}

// gather returns one field of the only answer or, for a compound job, of each.
func (j *job) gather(answers []answer, field func(answer) any) any {
	if !j.isCompound {
		return field(answers[0])
	}
	inOrder, byFunction := &value.List{}, &value.Dict{}
	for i, a := range answers {
		inOrder.Append(field(a))
		byFunction.Set(j.calls[i].function, field(a))
	}
	if value.Truth(j.Service.Host().Snapshot().Config().Opts.Get("multifunc_ordered")) {
		return inOrder
	}
	return byFunction
}

const (
	// deliveryLife is how long a result is offered: as long as a master keeps its jobs.
	deliveryLife = 24 * time.Hour
	// maxUndelivered is how many results may wait for a master that does not take them.
	maxUndelivered = 50_000

	firstPause, longestPause = 500 * time.Millisecond, 10 * time.Second
)

// deliver gives the master a result, however long it is away.
func (j *job) deliver(ctx context.Context, id string, result *value.Dict) {
	err := j.offer(ctx, id, result)
	if isWorthRetrying(err) {
		err = j.redeliver(ctx, id, result, err)
	}
	if err != nil {
		j.Service.Report(id, fmt.Errorf("the master does not have the result of the job %s: %w", j.jid, err))
	}
}

// offer makes one attempt. A result that is too large gives way to an error.
func (j *job) offer(ctx context.Context, id string, result *value.Dict) error {
	err := j.Return(ctx, id, result)
	if limit, tooLarge := errors.AsType[*value.LimitError](err); tooLarge {
		result.Set("return", fmt.Sprintf("ERROR: the job has run, but its result cannot be returned: %v", limit))
		result.Update(value.NewDict("retcode", codeError, "success", false, "out", "nested"))
		err = j.Return(ctx, id, result)
	}
	return err
}

// isWorthRetrying is false if the master has failed on a result, since it may have
// put it on its event bus first, and would each time.
func isWorthRetrying(err error) bool { return err != nil && !errors.Is(err, master.ErrFailed) }

func (j *job) redeliver(ctx context.Context, id string, result *value.Dict, err error) error {
	defer j.undelivered.Add(-1)
	if j.undelivered.Add(1) > maxUndelivered {
		return fmt.Errorf("%w, and %d other results are waiting", err, maxUndelivered)
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryLife)
	defer cancel()
	for pause := firstPause; isWorthRetrying(err); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause/2 + rand.N(pause)):
			err = j.offer(ctx, id, result)
		case <-ctx.Done():
			return err
		}
	}
	return err
}
