package cli

import (
	"context"
	"errors"

	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/internal/salt/config"
	"goproxy/proxy"
)

// commandExecutor is the [job.Executor] of a command: it starts one job, and has the report on it.
type commandExecutor struct {
	*report
	release func()
}

func (a *app) newExecutor() *commandExecutor {
	return &commandExecutor{report: a.newReport(), release: func() {}}
}

func (e *commandExecutor) Start(ctx context.Context, spec job.Spec) (*job.Job, error) {
	if spec.IsEmpty() {
		return nil, errors.New("name the devices with --device ID or --target EXPRESSION")
	}
	spec.ShowSecrets = e.showSecrets
	// A variable that is set for one command asks for a dry run as --test does, whatever the function.
	fromEnv, _, _ := config.Overrides(e.Getenv)
	if spec.Mode == proxy.Real && (e.test || fromEnv && spec.Args.Keywords.Get("test") == nil) {
		spec.Mode = proxy.DryRun
	}
	opened, err := e.openExecutor(ctx, spec.Mode == proxy.Offline)
	if err != nil {
		return nil, err
	}
	e.release = func() { _ = opened.Close() }
	running, err := opened.Start(ctx, spec)
	if errors.Is(err, job.ErrOutcomeUnknown) {
		e.warn("goproxy: %v", err)
		return nil, errReported
	} else if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() {
		if spec.Mode == proxy.Real {
			e.warn("goproxy: stopping, once the changes under way have finished; interrupt again to quit now")
		}
	})
	e.release = func() { stopWatching(); _ = opened.Close() }
	if e.expect(len(running.Devices)); e.devices > 1 && e.wantsProgress() {
		e.progress.start(e.Stderr, e.devices)
	}
	return running, nil
}

func (e *commandExecutor) Close() error {
	e.release()
	return nil
}

// show prints the results of the job that has just been started, or returns why none was.
func (e *commandExecutor) show(running *job.Job, err error) error {
	if err != nil {
		return err
	}
	undoable := 0
	for result := range e.inPrintOrder(running) {
		if e.add(result); rollout.IsUndoable(result.Function, result.Return) {
			undoable++
		}
	}
	err = e.finish()
	if undoable > 0 {
		e.warn("\nTo undo this on %s: goproxy rollback %s", counted(undoable, "device"), running.JID)
	}
	return err
}
