package state

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

var (
	errShell      = errors.New("it is a shell command, which goproxy does not run; write it as a function call ('- fun: MODULE.FUNCTION')")
	errLocalGuard = errors.New("goproxy's only guards are onlyif and unless with a function, such as file.file_exists")
)

// guard evaluates onlyif and unless. It returns nil if the step is to run.
func (e *executor) guard(ctx context.Context, s *step) *report {
	for _, key := range []string{"check_cmd", "creates"} {
		if s.args.Has(key) {
			return guardFailed(key, errLocalGuard)
		}
	}
	var comments []string
	skip := false
	for _, key := range []string{"onlyif", "unless"} {
		conditions, ok := s.args.Lookup(key)
		if !ok {
			continue
		}
		answer, err := e.allTrue(ctx, conditions)
		if err != nil {
			return guardFailed(key, err)
		}
		comments = append(comments, key+" "+string(answer))
		skip = skip || key == "onlyif" && answer == isFalse || key == "unless" && answer == isTrue
	}
	if !skip {
		return nil
	}
	return &report{Result: Result{Outcome: Succeeded, Comment: strings.Join(comments, "\n")}, skipWatch: true}
}

// guardFailed is the report of a step whose guard could not be evaluated.
func guardFailed(key string, err error) *report {
	comment := fmt.Sprintf("State was not run because its %s could not be evaluated: %v", key, err)
	return &report{Result: Result{Comment: comment}, skipWatch: true}
}

// answer is what a list of conditions comes to, in the words of Salt's comment.
type answer string

const (
	isTrue    answer = "condition is true"
	isFalse   answer = "condition is false"
	isIgnored answer = "execution failed, bad type passed"
)

func (e *executor) allTrue(ctx context.Context, conditions any) (answer, error) {
	entries := conditionList(conditions)
	if len(entries) == 0 {
		return "", errors.New("its list is empty")
	}
	for _, entry := range entries {
		if _, isShell := entry.(string); isShell {
			return "", errShell
		}
		call, _ := entry.(*value.Dict)
		if !call.Has("fun") {
			return isIgnored, nil
		}
		if holds, err := e.holds(ctx, call.Clone()); err != nil || !holds {
			return isFalse, err
		}
	}
	return isTrue, nil
}

func conditionList(conditions any) []any {
	if entries, ok := value.Items(conditions); ok {
		return entries
	}
	return []any{conditions}
}

// holds calls one condition, {fun: NAME, args: [...], get_return: PATH, KEY: VALUE...}.
func (e *executor) holds(ctx context.Context, call *value.Dict) (bool, error) {
	if err := e.fillSlots(ctx, call, slotDepth); err != nil {
		return false, err
	}
	name, _ := call.Delete("fun")
	positional, _ := call.Delete("args")
	path, _ := call.Delete("get_return")
	result, err := e.functions.Call(ctx, value.Str(name), value.Args{Positional: asList(positional), Keywords: call})
	if err != nil {
		return false, err
	}
	if value.Truth(path) {
		result, _ = data.Traverse(result, value.Str(path), ":")
	}
	return value.Truth(result), nil
}

// checkGuard warns of the conditions that will not do what they seem to.
func (p *problems) checkGuard(key, id string, conditions any, at *origin) {
	for _, entry := range conditionList(conditions) {
		call, _ := entry.(*value.Dict)
		if _, isShell := entry.(string); isShell {
			p.warnf(at, "'%s' will fail at its %s: %v", id, key, errShell)
		} else if !call.Has("fun") {
			p.warnf(at, "%s in '%s' is not a function call, so the state runs regardless, as it does in Salt", key, id)
		}
	}
}
