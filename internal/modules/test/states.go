package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

func states() []proxy.State {
	name, others := value.Required("name"), value.Extra("kwargs")
	commented := func(comment string) value.Params {
		return value.Params{name, value.Optional("comment", comment), others}
	}
	return []proxy.State{
		proxy.Reads.State("nop", "Do nothing, and succeed.", nop, name, others),
		proxy.Reads.State("succeed_without_changes", "Succeed, with no changes.", succeedWithoutChanges, commented("Success!")...),
		proxy.Reads.State("fail_without_changes", "Fail, with no changes.", failWithoutChanges, commented("Failure!")...),
		proxy.Reads.State("succeed_with_changes", "Succeed, with pretended changes.",
			withChanges(state.Succeeded, "successful"), commented("Success!")...),
		proxy.Reads.State("fail_with_changes", "Fail, with pretended changes.", withChanges(state.Failed, "failed"), commented("Failure!")...),
		proxy.Reads.State("configurable_test_state", "Give the result, changes, comment and warnings that are asked for.",
			configurable, name, value.Optional("changes", true), value.Optional("result", true),
			value.Optional("comment", ""), value.Optional("warnings", nil)),
		proxy.Reads.State("show_notification", "Succeed, with a text as the comment.", showNotification, name, value.Optional("text", nil), others),
		proxy.Reads.State("check_pillar", "Fail unless pillar has the given keys, with the given types.", checkPillar, checkPillarParams()...),
		proxy.Reads.State("mod_watch", "Report that a watch or a listen fired.",
			modWatch, name, value.Optional("sfun", nil), value.Optional("result", true),
			value.Optional("comment", "Watch statement fired."), value.Optional("changes", nil), others),
	}
}

// commented returns a result whose comment is any value. Salt joins a list
// into lines, and leaves a number or a mapping as it is.
func commented(outcome state.Outcome, comment any) state.Result {
	result := state.Result{Outcome: outcome, Comment: value.Str(comment), Extra: &value.Dict{}}
	switch comment := comment.(type) {
	case string:
	case *value.List:
		result.Comment = strings.Join(value.Strs(comment.Items), "\n")
	default:
		result.Extra.Set("comment", comment)
	}
	return result
}

func outcome(success bool) state.Outcome {
	if success {
		return state.Succeeded
	}
	return state.Failed
}

func pretendedChanges() *value.Dict {
	return value.NewDict("testing", value.NewDict("old", "Unchanged", "new", "Something pretended to change"))
}

func nop(context.Context, *proxy.Call, proxy.StateCall) (state.Result, error) {
	return state.Result{Outcome: state.Succeeded, Comment: "Success!"}, nil
}

func succeedWithoutChanges(_ context.Context, _ *proxy.Call, st proxy.StateCall) (state.Result, error) {
	return commented(state.Succeeded, st.Get("comment")), nil
}

func failWithoutChanges(_ context.Context, _ *proxy.Call, st proxy.StateCall) (state.Result, error) {
	if st.DryRun {
		return state.Result{Comment: "If we weren't testing, this would be a failure!"}, nil
	}
	return commented(state.Failed, st.Get("comment")), nil
}

func withChanges(outcome state.Outcome, wouldBe string) func(context.Context, *proxy.Call, proxy.StateCall) (state.Result, error) {
	return func(_ context.Context, _ *proxy.Call, st proxy.StateCall) (state.Result, error) {
		result := commented(outcome, st.Get("comment"))
		if st.DryRun {
			result = commented(state.Pending, "If we weren't testing, this would be "+wouldBe+" with changes")
		}
		result.Changes = pretendedChanges()
		return result, nil
	}
}

func configurable(_ context.Context, _ *proxy.Call, st proxy.StateCall) (state.Result, error) {
	changes, changesErr := choice(st, "changes")
	success, resultErr := choice(st, "result")
	if err := cmp.Or(changesErr, resultErr); err != nil {
		return state.Result{}, err
	}
	result := commented(outcome(success), st.Get("comment"))
	if st.DryRun {
		if !st.Bool("comment") {
			result = commented(state.Pending, "This is a test")
		}
		result.Outcome = state.Pending
		if st.Get("changes") == false {
			result.Outcome = state.Succeeded
		}
	}
	if changes {
		result.Changes = pretendedChanges()
	}
	switch warnings := st.Get("warnings").(type) {
	case nil:
	case string:
		result.Extra.Set("warnings", value.NewList(warnings))
	case *value.List:
		result.Extra.Set("warnings", warnings)
	default:
		return state.Result{}, errors.New("warnings must be a text or a list of texts")
	}
	return result, nil
}

// choice reads an argument that is True, False or Random.
func choice(st proxy.StateCall, name string) (bool, error) {
	if chosen, ok := st.Get(name).(bool); ok {
		return chosen, nil
	}
	if strings.EqualFold(st.Text(name), "random") {
		return rand.IntN(2) == 0, nil //nolint:gosec // a coin toss
	}
	return false, fmt.Errorf("%s must be True, False or 'Random', not %s", name, value.Repr(st.Get(name)))
}

func showNotification(_ context.Context, _ *proxy.Call, st proxy.StateCall) (state.Result, error) {
	if !st.Bool("text") {
		return state.Result{}, errors.New("the argument 'text' is missing")
	}
	return commented(state.Succeeded, st.Get("text")), nil
}

// modWatch is also given the arguments of the state that watches, whose own
// result and comment then stand.
func modWatch(_ context.Context, _ *proxy.Call, st proxy.StateCall) (state.Result, error) {
	result := commented(outcome(st.Bool("result")), st.Get("comment"))
	if st.Get("result") == nil {
		result.Outcome = state.Pending
	}
	var isMapping bool
	if result.Changes, isMapping = st.Get("changes").(*value.Dict); !isMapping {
		result.Changes = value.NewDict("Requisites with changes", value.ListOf(st.Watched))
	}
	return result, nil
}
