package module

import (
	"context"
	"errors"
	"strings"

	"goproxy/proxy"
)

// vet asks the functions that a state would call. What is wrong with the call itself is left to the run.
func vet(ctx context.Context, job *proxy.Job, call proxy.StateCall) error {
	keys := listedKeys(call)
	if keys == nil {
		entry, _ := job.Table().Entry(proxy.FunctionKind, call.Text("name"))
		if args, err := takeArguments(entry.Params, call.Extra.Copy()); err == nil {
			return job.VetCall(ctx, entry.Name, args)
		}
	}
	var faults []error
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ":")
		entry, _ := job.Table().Entry(proxy.FunctionKind, name)
		if args, err := (listed{key, name, entry.Params}).arguments(call.Extra.Get(key)); err == nil {
			faults = append(faults, job.VetCall(ctx, name, args))
		}
	}
	return errors.Join(faults...)
}
