// Package iosconfig is Salt's iosconfig module, and the napalm functions that apply it to a device's config.
//
// They compare text by its indentation, and know no commands: a merge adds "no shutdown" beside "shutdown".
package iosconfig

import (
	"context"
	"fmt"

	"goproxy/internal/modules/cp"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/internal/textedit"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the iosconfig module.
func Module() proxy.Module {
	saltenv := value.Optional("saltenv", tree.Base)
	merging := append(value.Optionals(nil, "initial_config", "initial_path", "merge_config", "merge_path"), saltenv)
	comparing := append(value.Optionals(nil, "candidate_config", "candidate_path", "running_config", "running_path"), saltenv)
	config, path := value.Optional("config", nil), value.Optional("path", nil)
	return proxy.Module{Name: "iosconfig", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("tree", "Turn indented config into dicts: each line is a key, and holds the lines under it.",
			asTree, config, path, value.Optional("with_tags", false), saltenv),
		proxy.Reads.Function("clean", "Return indented config without comments, blank lines and repeats.", clean, config, path, saltenv),
		proxy.Reads.Function("merge_tree", "Add the lines of one config to another, and return the tree.", onPair("initial_", "merge_", mergeTree), merging...),
		proxy.Reads.Function("merge_text", "Add the lines of one config to another, and return the text.", onPair("initial_", "merge_", mergeText), merging...),
		proxy.Reads.Function("merge_diff", "Return the diff of adding the lines of one config to another.", onPair("initial_", "merge_", mergeDiff), merging...),
		proxy.Reads.Function("diff_tree", "Return the lines that only one of two configs has, as trees under old and new.", onPair("running_", "candidate_", diffTree), comparing...),
		proxy.Reads.Function("diff_text", "Return the unified diff of two configs, once both are cleaned.", onPair("running_", "candidate_", diffText), comparing...),
	}}
}

func asTree(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return read(call, args, "", args.Bool("with_tags"))
}

func clean(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	lines, err := read(call, args, "", false)
	return printed(lines), err
}

// onPair returns a function of two configs, whose arguments have these prefixes.
func onPair(first, second string, combine func(first, second *value.Dict) any) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		a, err := read(call, args, first, false)
		if err != nil {
			return nil, err
		}
		b, err := read(call, args, second, false)
		if err != nil {
			return nil, err
		}
		return combine(a, b), nil
	}
}

// read returns the tree of the file in the argument PREFIXpath, or else of the text in PREFIXconfig.
func read(call *proxy.Call, args value.Bound, prefix string, withTags bool) (*value.Dict, error) {
	text, isText := args.Get(prefix + "config").(string)
	if url := args.Text(prefix + "path"); url != "" {
		file, err := cp.Open(call, args.Text("saltenv"), url)
		if err != nil {
			return nil, fmt.Errorf("%spath: %w", prefix, err)
		}
		text = file.Text
	} else if !isText {
		return nil, fmt.Errorf("give a text as %sconfig, or a file as %[1]spath", prefix)
	}
	call.AddSecretsIn(text)
	return parse(text, withTags)
}

func mergeTree(initial, added *value.Dict) any {
	data.Update(initial, added, false)
	return initial
}

func mergeText(initial, added *value.Dict) any {
	data.Update(initial, added, false)
	return printed(initial)
}

func mergeDiff(initial, added *value.Dict) any {
	before := printed(initial)
	data.Update(initial, added, false)
	return textedit.DiffTexts(before, printed(initial))
}

func diffTree(running, candidate *value.Dict) any {
	dropShared(running, candidate)
	diff := &value.Dict{}
	if running.Len() > 0 {
		diff.Set("old", running)
	}
	if candidate.Len() > 0 {
		diff.Set("new", candidate)
	}
	return diff
}

func diffText(running, candidate *value.Dict) any {
	return textedit.DiffTexts(printed(running), printed(candidate))
}
