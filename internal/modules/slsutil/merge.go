package slsutil

import (
	"cmp"
	"context"
	"fmt"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

// Update is slsutil.update, which napalm_formula has as dictupdate.
func Update(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	dest, over, err := twoMappings(args, "dest", "upd")
	if err != nil {
		return nil, err
	}
	how := data.Merging{Lists: args.Bool("merge_lists")}
	if !args.Bool("recursive_update") {
		how.Strategy = data.Overwrite
	}
	data.MergeInto(dest, over, how)
	return dest, nil
}

func merge(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	base, over, err := twoMappings(args, "obj_a", "obj_b")
	if err != nil {
		return nil, err
	}
	if args.Text("strategy") == "overwrite" {
		// Salt does this before it copies, so a tree may depend on it.
		for key, v := range over.All() {
			if base.Has(key) {
				base.Set(key, v)
			}
		}
	}
	merged := data.Copy(base)
	data.MergeInto(merged, over, merging(call, args))
	return merged, nil
}

func mergeAll(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	layers, ok := value.Items(args.Get("lst"))
	if !ok {
		return nil, fmt.Errorf("the argument 'lst' must be a list of mappings, not %s", data.Describe(args.Get("lst")))
	}
	value.Size(args.Get("lst")) // refuses a list that is too large as a whole
	merged, how := &value.Dict{}, merging(call, args)
	for i, layer := range layers {
		over, ok := layer.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("item %d of 'lst' must be a mapping, not %s", i+1, data.Describe(layer))
		}
		data.MergeInto(merged, data.Copy(over), how)
	}
	return merged, nil
}

func merging(call *proxy.Call, args value.Bound) data.Merging {
	strategy, err := data.ParseStrategy(args.Text("strategy"))
	if err != nil {
		call.Note(fmt.Sprintf("slsutil: %v; as in Salt, it is taken for recurse, without merge_lists", err))
		return data.Merging{}
	}
	return data.Merging{Strategy: strategy, Lists: args.Bool("merge_lists")}
}

func twoMappings(args value.Bound, firstName, secondName string) (first, second *value.Dict, err error) {
	first, firstErr := data.Mapping(args, firstName)
	second, secondErr := data.Mapping(args, secondName)
	return first, second, cmp.Or(firstErr, secondErr)
}
