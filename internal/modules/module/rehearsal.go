package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// rehearse calls those of a state's functions that may load config, so that their lines are never taken for stale.
func rehearse(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	keys, isListed := listedKeys(st), true
	if keys == nil {
		keys, isListed = []string{st.Text("name")}, false
	}
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ":")
		entry, err := call.Entry(proxy.FunctionKind, name)
		if err != nil {
			return state.Result{}, err
		}
		if !entry.MayLoad() {
			continue
		}
		var args value.Args
		if isListed {
			args, err = listed{key, name, entry.Params}.arguments(st.Extra.Get(key))
		} else {
			args, err = takeArguments(entry.Params, st.Extra.Copy())
		}
		if err == nil {
			err = rehearseCall(ctx, call, entry, args)
		}
		if err != nil {
			return state.Result{}, err
		}
	}
	return state.Result{Outcome: state.Succeeded}, nil
}

func rehearseCall(ctx context.Context, call *proxy.Call, entry proxy.Entry, args value.Args) error {
	// Nothing keeps Python from writing a file or opening a ticket, and only a state must expect a dry run.
	if entry.IsPython() {
		if i := slices.IndexFunc(entry.Params, func(p value.Param) bool { return p.Name() == "test" }); i < len(args.Positional) {
			call.Doubt(entry.Name + " is Python, and is called to learn what it loads only if it takes the keyword test")
			return nil
		}
		args.Keywords.Set("test", true)
		call = call.WithTestOption(true)
	}
	before := len(call.Rehearsed())
	result, ok, err := invoke(ctx, call, entry.Name, args)
	switch {
	case err == nil && !ok:
		return fmt.Errorf("%s: %s", entry.Name, summary(result, "it failed"))
	case err == nil && entry.IsPython() && len(call.Rehearsed()) == before:
		call.Doubt(entry.Name + " loads nothing with test=True")
	}
	return err
}
