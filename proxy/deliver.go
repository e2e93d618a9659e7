package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/python"
	"goproxy/internal/queue"
	"goproxy/internal/salt/config"
	"goproxy/value"
)

// returnerLimit is how long a returner may take over one result.
const returnerLimit = 20 * time.Second

var (
	// ErrUnavailable is wrapped by a returner whose destination takes no result for now.
	ErrUnavailable = queue.ErrUnavailable
	// ErrRefused is wrapped by a returner whose destination will never take this result.
	ErrRefused = queue.ErrRefused

	errHung = fmt.Errorf("%w: it did not end within %v", ErrUnavailable, returnerLimit)
)

// tellReturners hands a masked result to some returners, and returns the notes that this gives.
// A result that a returner does not take is kept in the runtime's outbox.
func (c *Call) tellReturners(ctx context.Context, names []string, result Result) []string {
	var notes []string
	fail := func(name string, err error) {
		note := fmt.Sprintf("the returner '%s' failed: %v", name, err)
		c.Log(ctx, slog.LevelWarn, note)
		notes = append(notes, note)
	}
	// All are stored first, since the process may be killed while it waits for one returner.
	var (
		returners []*configuredReturner
		messages  []*queue.Message[queuedResult]
	)
	for _, name := range names {
		switch r, err := c.device.rt.returner(c.snapshot.Shared().Config(), name); {
		case err != nil:
			fail(name, err)
		case !r.IsHistory && (r.Effect == Reads || !result.DryRun):
			returners, messages = append(returners, r), append(messages, c.device.rt.outbox().Add(name, queuedFor(name, result)))
		}
	}
	for i, r := range returners {
		noted := len(c.notes)
		err := messages[i].Send(func() error { return r.tell(context.WithoutCancel(ctx), c, result) })
		if notes = append(notes, c.notes[noted:]...); err != nil {
			fail(r.Name, err)
		}
	}
	return notes
}

// configuredReturner is a returner under one configuration.
type configuredReturner struct {
	Returner
	config *config.Config
}

func (rt *Runtime) returner(cfg *config.Config, name string) (_ *configuredReturner, err error) {
	defer recoverPanic(&err)
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if r := rt.returners[name]; r != nil && r.config == cfg {
		return r, nil
	}
	returner, err := rt.table.returners[name], rt.table.Check(ReturnerKind, name)
	if err == nil && returner.Configure != nil {
		returner.Run, err = returner.Configure(cfg)
	}
	if err != nil {
		return nil, err
	}
	rt.returners[name] = &configuredReturner{Returner: returner, config: cfg}
	return rt.returners[name], nil
}

// tell makes one attempt. Its error is masked, since other jobs repeat it.
func (r *configuredReturner) tell(ctx context.Context, call *Call, result Result) (err error) {
	defer func() { err = call.masker.MaskError(err) }()
	defer recoverPanic(&err)
	ctx, cancel := context.WithTimeoutCause(ctx, returnerLimit, errHung)
	defer cancel()
	result.Value = value.Clone(result.Value)
	if r.RunInJob != nil {
		err = r.runInJob(ctx, *call, result)
	} else {
		err = r.runAside(ctx, result)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *configuredReturner) runInJob(ctx context.Context, finished Call, result Result) error {
	finished.handle, finished.noDevice = nil, errors.New("a returner has no way to the device")
	ctx, end := finished.inPhase(ctx, python.Brief)
	defer end()
	var unsaved error
	if r.SaveLoad != nil && slices.Contains(jobCaches(r.config), r.Name) {
		unsaved = r.SaveLoad(ctx, &finished, result)
	}
	if err := r.RunInJob(ctx, &finished, result); err != nil || unsaved == nil {
		return errors.Join(unsaved, err)
	}
	return fmt.Errorf("%w; it has the result, and %w", unsaved, ErrRefused)
}

// runAside does not wait past ctx, which a write to a dead file server would ignore.
func (r *configuredReturner) runAside(ctx context.Context, result Result) error {
	ended := make(chan error, 1)
	go func() {
		var err error
		defer func() { ended <- err }()
		defer recoverPanic(&err)
		err = r.Run(ctx, result)
	}()
	err, cause := parallel.Receive(ctx, ended)
	return cmp.Or(err, cause)
}
