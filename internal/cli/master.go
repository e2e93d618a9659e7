package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"goproxy/internal/fleet"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/config"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// masterRetry is how often a daemon that cannot start without its master asks again.
const masterRetry = time.Second

var (
	errNobodyToAsk    = errors.New("goproxy needs a device to ask the master as; give --device, or list the ids under 'devices:' in the configuration")
	errStoppedWaiting = errors.New("stopped while waiting for the master")
)

// join returns a snapshot of the Salt master's. It contacts that only if the table is to have its Python.
func (a *app) join(ctx context.Context, local *source.Snapshot) (*source.Snapshot, error) {
	joined, err := local.Join(ctx)
	if err != nil || joined.Config().Python.Interpreter == "" {
		return joined, err
	}
	reached, err := a.reachMaster(ctx, joined)
	if err != nil {
		joined.Close()
	}
	return reached, err
}

// reachMaster signs in as one of the target's ids. A daemon tries until the master answers and has accepted one.
func (a *app) reachMaster(ctx context.Context, snapshot *source.Snapshot) (*source.Snapshot, error) {
	builtIn, err := proxy.NewTable(a.Modules...)
	if err != nil {
		return nil, err
	}
	ids, err := fleet.Candidates(ctx, proxy.NewLister(builtIn, snapshot), a.spec.Target)
	if err != nil {
		return nil, err
	} else if len(ids) == 0 {
		return nil, errNobodyToAsk
	}
	snapshot.Master().SetIDs(ids)
	for told := ""; ; {
		reached, err := snapshot.Refresh(ctx)
		if err == nil {
			return reached, nil
		} else if !a.awaitsMaster {
			return nil, fmt.Errorf("fetching the master's Python modules: %w", err)
		}
		if told != err.Error() {
			told = err.Error()
			slog.Warn("waiting for the master, which has the Python modules", "error", err)
		}
		if err := parallel.Sleep(ctx, min(masterRetry, snapshot.Master().Settings().AcceptanceWait)); err != nil {
			return nil, errStoppedWaiting
		}
	}
}

// leftToDaemon returns entries for the job's function and the configuration's returners, where the table lacks
// them. They may be in the master's Python, which only the daemon has, so the command passes the job on.
// An undo also goes on without a returner that is broken, and its result waits.
func (a *app) leftToDaemon(table *proxy.Table, cfg *config.Config) (modules []proxy.Module) {
	lacked := errors.New("this host's tree has none of that name; if it is the Salt master's, give --from-master")
	if a.settles() {
		lacked = errors.New("it is not loaded")
	}
	const doc = "Left to the daemon, which has the Salt master's modules."
	if module, name, _ := strings.Cut(a.spec.Function, "."); module != "" && name != "" && !table.Has(proxy.FunctionKind, a.spec.Function) {
		refuse := func(context.Context, *proxy.Call, value.Bound) (any, error) { return nil, lacked }
		function := proxy.Previews.Function(name, doc, refuse, value.Rest("args"), value.Extra("kwargs"))
		modules = append(modules, proxy.Module{Name: module, Traits: proxy.LoadsTree | proxy.Masked, Functions: []proxy.Function{function}})
	}
	for _, name := range table.LackedReturners(cfg) {
		postpone := func(context.Context, proxy.Result) error { return lacked } // the result waits for the daemon
		modules = append(modules, proxy.Module{Returners: []proxy.Returner{{Name: name, Doc: doc, Effect: proxy.Writes, Run: postpone}}})
	}
	return modules
}
