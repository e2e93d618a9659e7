package net

import (
	"context"

	"goproxy/drivers"
	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// Vet returns why a netconfig.managed state would fail before it reaches the
// device, and passes any other state. Without a syntax it only renders the text.
func Vet(ctx context.Context, job *proxy.Job, call state.Call, syntax drivers.Syntax) error {
	if call.Function != "netconfig.managed" {
		return nil
	}
	args, err := managedParams().Bind(value.Args{Keywords: call.Args})
	if err != nil {
		return err
	}
	how, err := readManner(overridden(job, args))
	if err != nil {
		return err
	}
	doc, err := renderState(ctx, job, call, args)
	if err != nil || syntax == nil {
		return err
	}
	text := doc.String()
	if err = netconfig.Check(syntax, netconfig.Change{Text: text, Replace: how.replace}); err != nil {
		job.ConcealIn(text)
	}
	return doc.locate(err)
}
