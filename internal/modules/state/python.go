package state

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// refusePython fails a program that needs the user's Python before its first state can write.
// A config template is rendered only when its state runs, so each state is rehearsed with no
// device. That finds all but what a template asks for after it has read the device.
func refusePython(ctx context.Context, call *proxy.Call, program *state.Program) error {
	if !call.HasPython() {
		return nil
	}
	var faults []error
	for st := range program.Steps() {
		var comment string
		err := call.Foresee(func(view *proxy.Call) {
			if view.GuardState(st.Function) != nil || callsPython(view, st) || call.DryRun() {
				return
			}
			st.Args, st.DryRun = st.Args.Clone(), true
			comment = view.RunState(ctx, st).Comment
		})
		if err == nil {
			continue
		}
		if where, _, found := strings.Cut(comment, err.Error()); found { // the template's line
			err = fmt.Errorf("%s%w", where, err)
		}
		faults = append(faults, &templates.Error{Position: st.Position, Err: err})
	}
	return errors.Join(faults...)
}

// callsPython reports whether module.run names such a function, in either of its syntaxes.
func callsPython(call *proxy.Call, st state.Call) bool {
	if !strings.HasPrefix(st.Function, "module.") {
		return false
	}
	for _, key := range st.Args.Keys() {
		if name, _, _ := strings.Cut(value.Str(key), ":"); call.Guard(name) != nil {
			return true
		}
	}
	return call.Guard(value.Str(st.Args.Get("name"))) != nil
}
