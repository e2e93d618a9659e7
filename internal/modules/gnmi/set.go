package gnmi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/redact"
	"goproxy/internal/redact/keyname"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

func set(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	edits, err := editsOf(call, args)
	if err != nil {
		return nil, err
	}
	result, err := send(ctx, call, changeOf(edits, args))
	if err != nil {
		return nil, err
	}
	return value.NewDict("result", true, "comment", "", "diff", result.Diff), nil
}

// editsOf reads a call's edits, in the order in which a device makes them.
func editsOf(call *proxy.Call, args value.Bound) (edits []drivers.SetOp, _ error) {
	deleted, isList := value.Items(args.Get("delete"))
	if !isList && args.Get("delete") != nil {
		deleted = []any{args.Get("delete")}
	}
	add := func(operation drivers.Operation, path, v any) error {
		text, ok := path.(string)
		if !ok {
			return fmt.Errorf("%s: a path must be text, not %s", operation, value.TypeName(path))
		}
		if conceal(call, text, v); redact.IsMasked(value.Str(v)) {
			return fmt.Errorf("the value for %s has a masked secret in it, not the secret itself; take it from output made with --show-secrets", text)
		}
		edits = append(edits, drivers.SetOp{Operation: operation, Path: text, Value: v})
		return nil
	}
	var errs []error
	for _, path := range deleted {
		errs = append(errs, add(drivers.DeletePath, path, nil))
	}
	for _, operation := range []drivers.Operation{drivers.ReplacePath, drivers.UpdatePath} {
		values, err := args.Dict(string(operation))
		errs = append(errs, err)
		for path, v := range values.All() {
			errs = append(errs, add(operation, path, v))
		}
	}
	if err := errors.Join(errs...); err != nil || len(edits) > 0 {
		return edits, err
	}
	return nil, errors.New("there is nothing to set: give update, replace or delete")
}

func changeOf(edits []drivers.SetOp, args value.Bound) netconfig.ModelledChange {
	holds := func(ctx context.Context, service drivers.GNMIReader) (bool, error) {
		found, err := valuesAt(ctx, service, edits)
		return err == nil && len(unmet(edits, found)) == 0, err
	}
	return netconfig.ModelledChange{Edits: edits, AllowLockout: value.Equal(args.Get("allow_lockout"), true), Holds: holds}
}

func send(ctx context.Context, call *proxy.Call, change netconfig.ModelledChange) (netconfig.Result, error) {
	device, err := call.Handle(ctx)
	if err != nil {
		return netconfig.Result{}, err
	}
	result, err := device.SetGNMI(ctx, change)
	if call.AddSecretsIn(result.Diff); result.Committed {
		call.ReportDiff(result.Diff)
	}
	return result, err
}

// conceal has the secrets in the value at a path masked. It returns a copy of the
// value in which they are text, since only text is masked.
func conceal(call *proxy.Call, path string, v any) any {
	switch v := v.(type) {
	case nil, bool:
		return v
	case *value.Dict:
		members := &value.Dict{}
		for name, member := range v.All() {
			members.Set(name, conceal(call, value.Str(name), member))
		}
		return members
	}
	if items, ok := value.Items(v); ok {
		return value.NewList(value.Map(items, func(item any) any { return conceal(call, path, item) })...)
	}
	if path = strings.TrimRight(path, "/"); !keyname.Parse(path[strings.LastIndexAny(path, "/:")+1:]).IsSecret(value.Str(v)) {
		return v
	}
	call.AddSecret(value.Str(v))
	return value.Str(v)
}
