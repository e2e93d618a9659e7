package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

func managedParams() value.Params {
	return slices.Concat(
		value.Params{value.Required("name")},
		value.Optionals(nil, "source", "template", "context", "defaults", "contents", "contents_pillar", "contents_grains", "user", "group", "mode", "dir_mode"),
		value.Optionals(true, "replace", "create", "show_changes", "contents_newline", "allow_empty", "follow_symlinks"),
		value.Params{value.Optional("makedirs", false), value.Optional("contents_delimiter", ":"), value.Extra("kwargs")},
	)
}

func unsupportedByManaged() map[string]string {
	const attributes = "goproxy sets only a file's mode"
	return map[string]string{
		"attrs": attributes, "selinux": attributes,
		"backup":   "goproxy keeps no copies of the files that it replaces",
		"encoding": "goproxy writes only UTF-8",
	}
}

// managedFile is one file.managed state.
type managedFile struct {
	target
	caller        *proxy.Call
	call          proxy.StateCall
	mode, dirMode mode
	variables     *value.Dict
}

func managed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	f, err := newManagedFile(call, st)
	if err != nil {
		return state.Result{}, err
	}
	contents, inline, err := f.contents(ctx)
	switch {
	case err != nil:
		return state.Result{}, err
	case !st.Bool("create") && (f.info == nil || f.info.IsDir()):
		return succeeded(nil, "File %s is not present and is not set for creation", f.path), nil
	case f.info != nil && f.info.IsDir():
		return state.Result{}, comment("Specified target " + f.path + " is a directory")
	case f.info != nil && (!st.Bool("replace") || !inline && !st.Bool("source")):
		return f.keepContent()
	case st.Bool("source"):
		if contents, err = f.source(ctx); err != nil {
			return state.Result{}, err
		}
	}
	if f.info == nil {
		return f.create(contents, inline || st.Bool("source"))
	}
	return f.update(contents)
}

func newManagedFile(call *proxy.Call, st proxy.StateCall) (f managedFile, err error) {
	f.caller, f.call = call, st
	if !st.Bool("follow_symlinks") {
		return f, errors.New("follow_symlinks cannot be turned off: goproxy replaces no links")
	}
	if f.mode, err = parseMode("mode", st.Get("mode")); err != nil {
		return f, err
	}
	if f.dirMode, err = parseMode("dir_mode", st.Get("dir_mode")); err != nil {
		return f, err
	}
	if f.variables, err = templateVariables(st); err != nil {
		return f, err
	}
	f.target, err = newTarget(call, st, st.Text("name"), unsupportedByManaged())
	return f, err
}

func succeeded(changes *value.Dict, format string, args ...any) state.Result {
	return state.Result{Outcome: state.Succeeded, Comment: fmt.Sprintf(format, args...), Changes: changes}
}

func (f managedFile) pending(changes *value.Dict) state.Result {
	const note = "Note: No changes made, actual changes may\nbe different due to other states."
	return state.Result{Outcome: state.Pending, Comment: "The file " + f.path + " is set to be changed\n" + note, Changes: changes}
}

// keepContent manages only the mode of a file that exists.
func (f managedFile) keepContent() (state.Result, error) {
	changes := value.NewDict("mode", f.mode.String())
	switch differs := f.mode.differsFrom(f.info); {
	case differs && f.call.DryRun:
		text := fmt.Sprintf("File %s will be updated with permissions %s from its current state of %s", f.path, f.mode, modeOf(f.info))
		return state.Result{Outcome: state.Pending, Comment: text, Changes: changes}, nil
	case differs:
		return succeeded(changes, ""), f.mode.set(f.files, f.path)
	case f.call.DryRun:
		return succeeded(nil, "File %s not updated", f.path), nil
	}
	return succeeded(nil, "File %s exists with proper permissions. No changes made.", f.path), nil
}

func (f managedFile) create(contents string, hasContent bool) (state.Result, error) {
	if f.call.DryRun {
		return f.pending(value.NewDict("newfile", f.path)), nil
	}
	if f.call.Bool("makedirs") {
		if err := f.makeParents(cmp.Or(f.dirMode, f.mode.searchable())); err != nil {
			return state.Result{}, err
		}
	}
	err := f.files.WriteFile(f.path, []byte(contents), f.mode.or(0o666))
	if errors.Is(err, fs.ErrNotExist) {
		return state.Result{}, comment("Parent directory not present")
	}
	if err != nil {
		return state.Result{}, err
	}
	result := succeeded(value.NewDict("diff", "New file"), "File %s updated", f.path)
	if !hasContent {
		result = succeeded(value.NewDict("new", "file "+f.path+" created"), "Empty file")
	}
	if f.info, err = f.files.Stat(f.path); err != nil {
		return state.Result{}, err
	}
	// Salt's file starts private, and its mode is a change if it has to be widened.
	final := cmp.Or(f.mode, modeOf(f.info))
	if final.bits != 0o600 && (f.mode.given || f.call.Bool("source")) {
		result.Changes.Set("mode", final.String())
	}
	return result, f.mode.set(f.files, f.path)
}

func (f managedFile) update(contents string) (state.Result, error) {
	old, err := f.files.ReadFile(f.path)
	if err != nil {
		return state.Result{}, err
	}
	changes := &value.Dict{}
	if string(old) != contents {
		changes.Set("diff", f.describeChange(string(old), contents))
	}
	if f.mode.differsFrom(f.info) {
		changes.Set("mode", f.mode.String())
	}
	switch {
	case changes.Len() == 0 && f.call.DryRun:
		return succeeded(nil, "The file %s is in the correct state", f.path), nil
	case changes.Len() == 0:
		return succeeded(nil, "File %s is in the correct state", f.path), nil
	case f.call.DryRun:
		return f.pending(changes), nil
	}
	// The mode comes first, so that new secrets are never open to the old readers.
	if changes.Has("mode") {
		err = f.mode.set(f.files, f.path)
	}
	if err == nil && changes.Has("diff") {
		err = f.files.WriteFile(f.path, []byte(contents), f.mode.or(0o666))
	}
	return succeeded(changes, "File %s updated", f.path), err
}

func (f managedFile) describeChange(before, after string) string {
	switch {
	case !f.call.Bool("show_changes"):
		return "<show_changes=False>"
	case value.Truth(f.caller.Opts().Get("obfuscate_templates")):
		return "<Obfuscated Template>"
	}
	return diff(before, after)
}
