package iosconfig

import (
	"context"
	"errors"
	"fmt"

	"goproxy/internal/salt/tree"
	"goproxy/proxy"
	"goproxy/value"
)

// OnDevice returns the napalm module's config_* functions.
func OnDevice() proxy.Module {
	source := value.Optional("source", "running")
	merging := value.Params{source, value.Optional("merge_config", nil), value.Optional("merge_path", nil), value.Optional("saltenv", tree.Base)}
	comparing := value.Params{value.Optional("source1", "candidate"), value.Optional("candidate_path", nil), value.Optional("source2", "running"), value.Optional("running_path", nil)}
	return proxy.Module{Name: "napalm", Traits: proxy.Confidential, Functions: []proxy.Function{
		proxy.Reads.Function("config_tree", "Return the device's config as iosconfig.tree does.", deviceTree, source, value.Optional("with_tags", false)),
		proxy.Reads.Function("config_merge_tree", "Return the tree of the device's config with some lines added. Nothing is loaded.", merger("iosconfig.merge_tree"), merging...),
		proxy.Reads.Function("config_merge_text", "Return the text of the device's config with some lines added. Nothing is loaded.", merger("iosconfig.merge_text"), merging...),
		proxy.Reads.Function("config_merge_diff", "Return the diff of adding some lines to the text of the device's config. Nothing is loaded.", merger("iosconfig.merge_diff"), merging...),
		proxy.Reads.Function("config_diff_tree", "Compare two of the device's configs, or one with a file, as iosconfig.diff_tree does.", comparer("iosconfig.diff_tree"), comparing...),
		proxy.Reads.Function("config_diff_text", "Compare two of the device's configs, or one with a file, as iosconfig.diff_text does.", comparer("iosconfig.diff_text"), comparing...),
	}}
}

func deviceTree(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	text, err := deviceConfig(ctx, call, args, "source")
	if err != nil {
		return nil, err
	}
	return parse(text, false) // Salt ignores with_tags here
}

func merger(function string) proxy.Body {
	return func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		text, err := deviceConfig(ctx, call, args, "source")
		if err != nil {
			return nil, err
		}
		return call.CallStrict(ctx, function, value.Args{Keywords: value.NewDict(
			"initial_config", text, "merge_config", args.Get("merge_config"), "merge_path", args.Get("merge_path"), "saltenv", args.Get("saltenv"),
		)})
	}
}

func comparer(function string) proxy.Body {
	return func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		keywords := &value.Dict{}
		for _, side := range []struct{ source, prefix string }{{"source1", "candidate_"}, {"source2", "running_"}} {
			if path := side.prefix + "path"; args.Bool(path) {
				keywords.Set(path, args.Get(path))
				continue
			}
			text, err := deviceConfig(ctx, call, args, side.source)
			if err != nil {
				return nil, err
			}
			keywords.Set(side.prefix+"config", text)
		}
		return call.CallStrict(ctx, function, value.Args{Keywords: keywords})
	}
}

// deviceConfig returns the config that an argument names. One that cannot be read is an error, and never empty.
func deviceConfig(ctx context.Context, call *proxy.Call, args value.Bound, argument string) (string, error) {
	source := args.Text(argument)
	if source != "running" && source != "startup" && source != "candidate" {
		return "", fmt.Errorf("%s must be running, startup or candidate, not '%s'", argument, source)
	}
	result, err := call.CallStrict(ctx, "net.config", value.Args{Positional: []any{source}})
	answer, _ := result.(*value.Dict)
	if errors.Is(err, proxy.ErrFailed) {
		return "", fmt.Errorf("the %s config could not be read: %s", source, value.Text(answer.Get("comment")))
	}
	configs, _ := answer.Get("out").(*value.Dict)
	return value.Text(configs.Get(source)), err
}
