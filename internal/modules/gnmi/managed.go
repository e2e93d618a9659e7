package gnmi

import (
	"context"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

func managed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	edits, err := editsOf(call, st.Bound)
	if err != nil {
		return state.Result{}, err
	}
	if err := checkApart(edits); err != nil {
		return state.Result{}, err
	}
	old, err := look(ctx, call, edits)
	if err != nil {
		return state.Result{}, err
	}
	var due []drivers.SetOp
	expected := map[string]any{}
	for _, edit := range edits {
		if differs(edit, old[edit.Path]) {
			due, expected[edit.Path] = append(due, edit), edit.Value
		}
	}
	switch {
	case len(due) == 0:
		return state.Result{Outcome: state.Succeeded, Comment: "Already configured."}, nil
	case call.DryRun():
		return foresee(ctx, call, changeOf(due, st.Bound), changes(call, due, old, expected))
	}
	return enforce(ctx, call, changeOf(due, st.Bound), old, expected)
}

// foresee is the end of a dry run that has found some changes.
func foresee(ctx context.Context, call *proxy.Call, change netconfig.ModelledChange, changes *value.Dict) (state.Result, error) {
	device, err := call.Handle(ctx)
	if err == nil {
		err = device.CheckSet(ctx, change)
	}
	if err != nil {
		return state.Result{}, err
	}
	call.ReportDiff(netconfig.HiddenDiff("a dry run of gnmi.managed knows the paths that it would set, and not their config lines"))
	return state.Result{Outcome: state.Pending, Comment: "These paths would be set.", Changes: changes}, nil
}

// enforce sets the edits, and reports what the device has afterwards.
func enforce(ctx context.Context, call *proxy.Call, change netconfig.ModelledChange, old, expected map[string]any) (state.Result, error) {
	edits := change.Edits
	sent, sendErr := send(ctx, call, change)
	if sendErr != nil && !sent.Committed {
		return state.Result{}, sendErr
	}
	result := state.Result{Outcome: state.Succeeded, Comment: "Configuration changed!"}
	now, err := look(ctx, call, edits)
	if err != nil {
		now, result.Comment = expected, fmt.Sprintf("The device accepted the Set, but the new values could not be read back: %v", err)
	}
	result.Changes = changes(call, edits, old, now)
	if sent.Diff != "" {
		result.Changes.Set("diff", sent.Diff)
	}
	if paths := unmet(edits, now); len(paths) > 0 {
		result.Outcome, result.Comment = state.Failed, "The device accepted the Set, but has something else at "+strings.Join(paths, ", ")+"."
	} else if result.Changes.Len() == 0 {
		result.Comment = "Already configured."
	}
	if sendErr != nil {
		result.Outcome, result.Comment = state.Failed, sendErr.Error()
	}
	return result, nil
}

// checkApart refuses paths that cannot be judged each by itself.
func checkApart(edits []drivers.SetOp) error {
	seen := map[string]bool{}
	for _, edit := range edits {
		path := strings.TrimSuffix(edit.Path, "/")
		if strings.Contains(path, "=*]") || strings.Contains(path+"/", "/*/") || strings.Contains(path, "/...") {
			return fmt.Errorf("the path %s has a wildcard, which a state cannot compare", path)
		}
		if seen[path] {
			return fmt.Errorf("the path %s is given twice", path)
		}
		seen[path] = true
	}
	for _, edit := range edits {
		for i, r := range edit.Path {
			if (r == '/' || r == '[') && i < len(edit.Path)-1 && seen[edit.Path[:i]] {
				return fmt.Errorf("the path %s lies within %s; give one value for the outer path", edit.Path, edit.Path[:i])
			}
		}
	}
	return nil
}

// look returns the config at the edits' paths. It takes the lock, since a change may be built on it.
func look(ctx context.Context, call *proxy.Call, edits []drivers.SetOp) (found map[string]any, _ error) {
	device, err := call.Handle(ctx)
	if err != nil {
		return nil, err
	}
	if err := device.Lock(ctx); err != nil {
		return nil, err
	}
	err = device.ReadGNMI(func(service drivers.GNMIReader) (err error) {
		if err = service.Check(edits); err == nil {
			found, err = valuesAt(ctx, service, edits)
		}
		return err
	})
	return found, err
}

func valuesAt(ctx context.Context, service drivers.GNMIReader, edits []drivers.SetOp) (map[string]any, error) {
	found := map[string]any{}
	for _, edit := range edits {
		updates, err := service.Get(ctx, edit.Path, drivers.ConfigData)
		switch {
		case err != nil:
			return nil, err
		case len(updates) > 1:
			return nil, fmt.Errorf("the path %s stands for %d values; give each list in it a key, or name the container above", edit.Path, len(updates))
		case len(updates) == 1:
			found[edit.Path] = unqualified(updates[0].Value)
		}
	}
	return found, nil
}

func changes(call *proxy.Call, edits []drivers.SetOp, old, now map[string]any) *value.Dict {
	all := &value.Dict{}
	for _, edit := range edits {
		if path := edit.Path; !value.Equal(old[path], now[path]) {
			all.Set(path, value.NewDict("old", conceal(call, path, old[path]), "new", conceal(call, path, now[path])))
		}
	}
	return all
}
