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
	return []proxy.State{{
		Name: "nop", Doc: "Do nothing, and succeed.",
		Params: value.Params{name, others}, Effect: proxy.Reads, Run: nop,
	}, {
		Name: "succeed_without_changes", Doc: "Succeed, with no changes.",
		Params: commented("Success!"), Effect: proxy.Reads, Run: succeedWithoutChanges,
	}, {
		Name: "fail_without_changes", Doc: "Fail, with no changes.",
		Params: commented("Failure!"), Effect: proxy.Reads, Run: failWithoutChanges,
	}, {
		Name: "succeed_with_changes", Doc: "Succeed, with pretended changes.",
		Params: commented("Success!"), Effect: proxy.Reads, Run: withChanges(state.Succeeded, "successful"),
	}, {
		Name: "fail_with_changes", Doc: "Fail, with pretended changes.",
		Params: commented("Failure!"), Effect: proxy.Reads, Run: withChanges(state.Failed, "failed"),
	}, {
		Name: "configurable_test_state", Doc: "Give the result, changes, comment and warnings that are asked for.",
		Params: value.Params{
			name, value.Optional("changes", true), value.Optional("result", true),
			value.Optional("comment", ""), value.Optional("warnings", nil),
		},
		Effect: proxy.Reads, Run: configurable,
	}, {
		Name: "show_notification", Doc: "Succeed, with a text as the comment.",
		Params: value.Params{name, value.Optional("text", nil), others}, Effect: proxy.Reads, Run: showNotification,
	}, {
		Name: "check_pillar", Doc: "Fail unless pillar has the given keys, with the given types.",
		Params: checkPillarParams(), Effect: proxy.Reads, Run: checkPillar,
	}, {
		Name: "mod_watch", Doc: "Report that a watch or a listen fired.",
		Params: value.Params{
			name, value.Optional("sfun", nil), value.Optional("result", true),
			value.Optional("comment", "Watch statement fired."), value.Optional("changes", nil), others,
		},
		Effect: proxy.Reads, Run: modWatch,
	}}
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
