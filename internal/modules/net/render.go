package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	statemodule "goproxy/internal/modules/state"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// render evaluates no requisite, and calls no function of a guard, so it also gives
// the text of a state that a run would skip for those.
func render(ctx context.Context, job *proxy.Job, args value.Bound) (any, error) {
	override, err := args.Dict("pillar")
	if err != nil {
		return nil, err
	}
	if job, err = job.WithFreshPillar(ctx, args.Text("pillarenv"), override); err != nil {
		return nil, err
	}
	program, err := statemodule.Compile(ctx, job, args.Text("saltenv"), args.Get("mods"))
	if err != nil {
		return nil, err
	}
	var (
		config strings.Builder
		faults []error
	)
	for call := range program.Steps() {
		text, err := Text(ctx, job, call)
		if errors.Is(err, ErrNoText) {
			err = cmp.Or(job.VetState(ctx, call), err)
		}
		switch {
		case errors.Is(err, ErrNoText):
			job.Note(fmt.Sprintf("the state '%s' is left out: %s renders no config of its own", call.ID, call.Function))
		case err != nil:
			faults = append(faults, fmt.Errorf("the state '%s': %w", call.ID, err))
		case strings.TrimSpace(text) != "":
			config.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	job.ConcealIn(config.String())
	return config.String(), errors.Join(faults...)
}

// ErrNoText reports a state that loads no text which can be known beforehand.
var ErrNoText = errors.New("the state renders no config of its own")

// Text returns the config text that a state would load.
func Text(ctx context.Context, job *proxy.Job, call state.Call) (string, error) {
	if err := job.Table().Check(proxy.StateKind, call.Function); err != nil {
		return "", err
	}
	if call.Function != "netconfig.managed" {
		return "", ErrNoText
	}
	args, err := managedParams().Bind(value.Args{Keywords: call.Args})
	if err != nil {
		return "", err
	}
	doc, err := renderState(ctx, job, call, args)
	return doc.String(), err
}
