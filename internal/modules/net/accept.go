package net

import (
	"context"
	"fmt"

	"goproxy/proxy"
	"goproxy/value"
)

// AcceptFunction is what `goproxy accept` calls.
const AcceptFunction = "net.accept_hardware"

func acceptHardware(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	found, err := call.AcceptHardware(ctx)
	if err != nil {
		return nil, err
	}
	comment := fmt.Sprintf("%s is known by %s already", call.ID(), found.New)
	if found.Changed {
		verb := "is now"
		if call.DryRun() {
			verb = "would be"
		}
		if comment = fmt.Sprintf("%s %s known by %s", call.ID(), verb, found.New); found.Old != "" {
			comment += ", and no longer by " + found.Old
		}
	}
	return value.NewDict("result", true, "comment", comment), nil
}
