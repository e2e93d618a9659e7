package module

import (
	"context"
	"errors"
	"strings"

	"goproxy/proxy"
)

// vet asks the functions that a state would call. What is wrong with the call itself is left to the run.
func vet(ctx context.Context, call *proxy.Call, st proxy.StateCall) error {
	keys := listedKeys(st)
	if keys == nil {
		entry, _ := call.Table().Entry(proxy.FunctionKind, st.Text("name"))
		if args, err := takeArguments(entry.Params, st.Extra.Copy()); err == nil {
			return call.VetCall(ctx, entry.Name, args)
		}
	}
	var faults []error
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ":")
		entry, _ := call.Table().Entry(proxy.FunctionKind, name)
		if args, err := (listed{key, name, entry.Params}).arguments(st.Extra.Get(key)); err == nil {
			faults = append(faults, call.VetCall(ctx, name, args))
		}
	}
	return errors.Join(faults...)
}
