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
func render(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	override, err := args.Dict("pillar")
	if err != nil {
		return nil, err
	}
	if call, err = call.WithFreshPillar(ctx, args.Text("saltenv"), args.Text("pillarenv"), override); err != nil {
		return nil, err
	}
	program, err := statemodule.Compile(ctx, call, args.Text("saltenv"), args.Get("mods"))
	if err != nil {
		return nil, err
	}
	var (
		config  strings.Builder
		faults  []error
		details renderDetails
	)
	for st := range program.Steps() {
		text, err := textOf(ctx, call, st)
		if args.Bool("details") {
			details.add(call, st, text)
		}
		switch {
		case errors.Is(err, errNoText) && args.Bool("details"):
		case errors.Is(err, errNoText):
			call.Note(fmt.Sprintf("the state '%s' is left out: %s renders no config of its own", st.ID, st.Function))
		case err != nil:
			faults = append(faults, fmt.Errorf("the state '%s': %w", st.ID, err))
		case strings.TrimSpace(text) != "":
			config.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	call.AddSecretsIn(config.String())
	if args.Bool("details") {
		return details.result(ctx, call), errors.Join(faults...)
	}
	return config.String(), errors.Join(faults...)
}

// errNoText reports a sound state that loads no text which can be known beforehand.
var errNoText = errors.New("the state renders no config of its own")

// textOf returns the config text that a state would load.
func textOf(ctx context.Context, call *proxy.Call, st state.Call) (string, error) {
	if err := call.Table().Check(proxy.StateKind, st.Function); err != nil {
		return "", err
	}
	if st.Function != "netconfig.managed" {
		return "", cmp.Or(call.VetState(ctx, st), errNoText)
	}
	args, err := managedParams().Bind(value.Args{Keywords: st.Args})
	if err != nil {
		return "", err
	}
	doc, err := renderState(ctx, call, st, args)
	return doc.String(), err
}
