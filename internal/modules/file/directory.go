package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

func directoryParams() value.Params {
	return value.Params{
		value.Required("name"), value.Optional("user", nil), value.Optional("group", nil),
		value.Optional("dir_mode", nil), value.Optional("mode", nil), value.Optional("makedirs", false), value.Extra("kwargs"),
	}
}

func unsupportedByDirectory() map[string]string {
	const removes, descends = "goproxy removes no files", "goproxy manages only the folder itself"
	return map[string]string{"clean": removes, "force": removes, "backupname": removes, "recurse": descends, "children_only": descends}
}

func directory(_ context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	path := st.Text("name")
	if path != "/" {
		path = strings.TrimSuffix(path, "/")
	}
	wanted, err := directoryMode(st)
	if err != nil {
		return state.Result{}, err
	}
	t, err := newTarget(call, st, path, unsupportedByDirectory())
	if err != nil {
		return state.Result{}, err
	}
	result := state.Result{Outcome: state.Succeeded}
	var aspect, change string
	switch {
	case t.info == nil:
		aspect, change = "directory", "new"
	case !t.info.IsDir():
		return state.Result{}, comment("Specified location " + path + " exists and is a file")
	case wanted.differsFrom(t.info):
		aspect, change = "mode", wanted.String()
	default:
		result.Comment = "The directory " + path + " is in the correct state"
		return result, nil
	}
	result.Changes = value.NewDict(path, value.NewDict(aspect, change))
	switch {
	case st.DryRun:
		result.Outcome = state.Pending
		result.Comment = "The following files will be changed:\n" + path + ": " + aspect + " - " + change + "\n"
		return result, nil
	case t.info == nil:
		if err := t.makeDirectory(wanted, st.Bool("makedirs")); err != nil {
			result.Outcome, result.Comment = state.Failed, err.Error()
		}
		return result, nil
	}
	result.Comment = "Directory " + path + " updated"
	result.Changes.Set("mode", change)
	return result, wanted.set(t.files, path)
}

func directoryMode(st proxy.StateCall) (mode, error) {
	own, ownErr := parseMode("dir_mode", st.Get("dir_mode"))
	alias, aliasErr := parseMode("mode", st.Get("mode"))
	return cmp.Or(own, alias), errors.Join(ownErr, aliasErr)
}

func (t target) makeDirectory(m mode, withParents bool) error {
	mkdir := t.files.Mkdir
	if withParents {
		if err := t.makeParents(m); err != nil {
			return err
		}
		mkdir = t.files.MkdirAll
	}
	// Another device's job may have made it meanwhile.
	switch err := mkdir(t.path, m.or(fs.ModePerm)); {
	case errors.Is(err, fs.ErrNotExist):
		return comment("No directory to create " + t.path + " in")
	case err != nil && !errors.Is(err, fs.ErrExist):
		return err
	}
	return m.set(t.files, t.path)
}
