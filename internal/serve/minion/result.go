package minion

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/job"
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

func answerOf(run job.DeviceResult) answer {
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
	return answerOf(job.DeviceResult{Error: "not started: " + err.Error()})
}

// result returns the load that gives the master one id's answers.
func (j *masterJob) result(answers []answer) *value.Dict {
	result := value.NewDict("jid", j.Load.Get("jid"), "fun", j.Load.Get("fun"), "fun_args", j.Load.Get("arg"))
	for _, key := range []string{"user", "master_id", "metadata"} {
		if j.Load.Has(key) {
			result.Set(key, j.Load.Get(key))
		}
	}
	j.addAnswers(result, answers)
	return result
}

func (j *masterJob) addAnswers(result *value.Dict, answers []answer) {
	result.Set("return", j.gather(answers, func(a answer) any { return a.data }))
	result.Set("retcode", j.gather(answers, func(a answer) any { return a.code }))
	result.Set("success", j.gather(answers, func(a answer) any { return a.code == codeOK }))
	if !j.isCompound && answers[0].outputter != "" {
		result.Set("out", answers[0].outputter)
	}
}

// gather returns one field of the only answer or, for a compound job, of each.
func (j *masterJob) gather(answers []answer, field func(answer) any) any {
	if !j.isCompound {
		return field(answers[0])
	}
	inOrder, byFunction := &value.List{}, &value.Dict{}
	for i, a := range answers {
		inOrder.Append(field(a))
		byFunction.Set(j.calls[i].Function, field(a))
	}
	if value.Truth(j.Service.Runtime().Snapshot().Config().Opts.Get("multifunc_ordered")) {
		return inOrder
	}
	return byFunction
}
