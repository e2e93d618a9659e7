package state

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/internal/salt/top"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

func envsOf(matches []top.Match) (envs []string) {
	for _, match := range matches {
		envs = append(envs, match.Env)
	}
	return envs
}

// refusePython fails a program that needs the user's Python before its first state can write.
// A config template is rendered only when its state runs, so each state is rehearsed with no
// device. That finds all but what a template asks for after it has read the device.
func refusePython(ctx context.Context, job *proxy.Job, program *state.Program) error {
	if !job.HasPython() {
		return nil
	}
	var faults []error
	for call := range program.Steps() {
		var comment string
		err := job.Foresee(func(view *proxy.Job) {
			if view.GuardState(call.Function) != nil || callsPython(view, call) || job.DryRun() {
				return
			}
			call.Args, call.DryRun = call.Args.Clone(), true
			comment = view.RunState(ctx, call).Comment
		})
		if err == nil {
			continue
		}
		if where, _, found := strings.Cut(comment, err.Error()); found { // the template's line
			err = fmt.Errorf("%s%w", where, err)
		}
		faults = append(faults, &templates.Error{Position: call.Position, Err: err})
	}
	return errors.Join(faults...)
}

// callsPython reports whether module.run names such a function, in either of its syntaxes.
func callsPython(job *proxy.Job, call state.Call) bool {
	if !strings.HasPrefix(call.Function, "module.") {
		return false
	}
	for _, key := range call.Args.Keys() {
		if name, _, _ := strings.Cut(value.Str(key), ":"); job.Guard(name) != nil {
			return true
		}
	}
	return job.Guard(value.Str(call.Args.Get("name"))) != nil
}
