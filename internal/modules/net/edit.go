package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

const patternFunction = "netconfig.replace_pattern"

func patternStateParams() value.Params {
	return slices.Concat(value.Params{value.Required("name")}, patternParams("running"))
}

func patternParams(source any) value.Params {
	return slices.Concat(value.Params{
		value.Required("pattern"), value.Required("repl"), value.Optional("count", 0), value.Optional("flags", 8), value.Optional("bufsize", 1),
		value.Optional("append_if_not_found", false), value.Optional("prepend_if_not_found", false), value.Optional("not_found_content", nil),
		value.Optional("search_only", false), value.Optional("show_changes", true), value.Optional("backslash_literal", false),
		value.Optional("source", source), value.Optional("path", nil),
		value.Optional("test", false), value.Optional("replace", true), value.Optional("debug", false), value.Optional("commit", true),
	}, safetyParams())
}

func blockParams() value.Params {
	return slices.Concat(value.Params{
		value.Required("marker_start"), value.Required("marker_end"), value.Optional("content", ""),
		value.Optional("append_if_not_found", false), value.Optional("prepend_if_not_found", false),
		value.Optional("show_changes", true), value.Optional("append_newline", false),
	}, editParams())
}

func patchParams() value.Params {
	return slices.Concat(value.Params{
		value.Required("patchfile"), value.Optional("options", ""), value.Optional("saltenv", "base"),
		value.Optional("source_hash", nil), value.Optional("show_changes", true),
	}, editParams())
}

// editParams end the parameters of blockreplace and patch, which Salt orders unlike those of replace_pattern.
func editParams() value.Params {
	return slices.Concat(value.Params{
		value.Optional("source", "running"), value.Optional("path", nil),
		value.Optional("test", false), value.Optional("commit", true), value.Optional("debug", false), value.Optional("replace", true),
	}, safetyParams())
}

// safetyParams are the [loadOptions] that Salt's edits lack.
func safetyParams() value.Params {
	return append(value.Optionals(nil, "commit_in", "commit_at", "revert_in", "revert_at"), allowLockout())
}

// editor returns an edited config.
type editor func(config string) (string, error)

// editorReader makes an editor from a call's arguments.
type editorReader func(context.Context, *proxy.Call, value.Bound) (editor, error)

// failure is an error that a function reports in its result, where a template can look at it.
type failure struct{ error }

func editFunction(read editorReader) proxy.Body {
	return func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		how, err := readOptions(args.Get)
		if err != nil {
			return nil, err
		}
		o, err := read.run(ctx, call, args, how)
		if _, ok := errors.AsType[failure](err); ok {
			return notLoaded(err)
		}
		if err != nil {
			return nil, err
		}
		return o.result()
	}
}

func patternState(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	how, err := stateOptions(call, st.Call, st.Bound)
	if err != nil {
		return state.Result{}, err
	}
	o, err := editorReader(patternEditor).run(ctx, call, st.Bound, how)
	if err != nil {
		return state.Result{}, err
	}
	return o.stateResult(), nil
}

// run edits the config and loads the result.
func (read editorReader) run(ctx context.Context, call *proxy.Call, args value.Bound, how loadOptions) (outcome, error) {
	store, err := readStore(args)
	if err != nil {
		return outcome{}, err
	}
	edit, err := read(ctx, call, args)
	if err != nil {
		return outcome{}, err
	}
	device, err := call.Loader()
	// An edit can join the gathered loads only if it is made from a config that the device has given.
	if tx := call.Transaction(); tx == nil || tx.IsEstimate() || store != drivers.Running || how.hold || how.isTimed() {
		device, err = call.Handle(ctx)
	}
	if err != nil {
		return outcome{}, err
	}
	var original string
	if original, how.Base, err = readForEdit(ctx, device, store); err != nil {
		return outcome{}, failure{err}
	}
	call.AddSecretsIn(original)
	edited, err := edit(original)
	if err != nil {
		return outcome{}, err
	}
	edited = keepEndLast(original, edited)
	if args.Bool("path") {
		if err := writeConfig(call, args.Text("path"), edited); err != nil {
			return outcome{}, err
		}
	}
	if edited == original {
		return unedited(call, device, how, original), how.unschedule(call)
	}
	return load(ctx, call, verbatim("<edited config>", edited), how), nil
}

// readForEdit returns a config and, for the running one, its digest. The digest is
// taken first, so that a change between the two requests cannot go unnoticed.
func readForEdit(ctx context.Context, device *netconfig.Handle, store drivers.Store) (config, base string, err error) {
	if store != drivers.Running {
		config, err = device.Config(ctx, store)
	} else if base, err = device.Digest(ctx); err == nil {
		config, err = device.PendingConfig(ctx) // an edit must not undo the loads before it
	}
	return netconfig.Clean(config), base, err
}

// keepEndLast moves what an edit has appended to before the config's final "end",
// after which it would be no part of the config.
func keepEndLast(original, edited string) string {
	body, ends := strings.CutSuffix(strings.TrimRight(original, "\n"), "\nend")
	added, appended := strings.CutPrefix(edited, original)
	if !ends || !appended || !strings.HasSuffix(added, "\n") {
		return edited
	}
	return body + "\n" + strings.TrimLeft(added, "\n") + "end\n"
}

// unedited is the outcome of an edit that changed nothing. No replace is sent, since
// one could only undo something: others' lines, or all that is not saved yet.
func unedited(call *proxy.Call, device *netconfig.Handle, how loadOptions, config string) outcome {
	o := outcome{loadOptions: loadOptions{debug: how.debug}, dryRun: call.DryRun(), comment: "Already configured."}
	if o.dryRun {
		o.comment = "Configuration discarded."
	}
	o.comment = cmp.Or(device.Caveat(), o.comment)
	if o.debug {
		o.text = config
	}
	return o
}

// readStore reads the argument that names a config.
func readStore(args value.Bound) (drivers.Store, error) {
	store := cmp.Or(drivers.Store(args.Text("source")), drivers.Running)
	if store != drivers.Running && store != drivers.Startup {
		return "", fmt.Errorf("source must be running or startup, not '%s'", store)
	}
	return store, nil
}
