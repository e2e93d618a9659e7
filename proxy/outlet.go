package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"goproxy/internal/salt/config"
	"goproxy/value"
)

const (
	// returnerLimit is how long a returner may take over one result.
	returnerLimit = 20 * time.Second
	// returnerRest is how long a returner that hung or was unavailable is left alone.
	returnerRest = time.Minute
)

// ErrUnavailable is wrapped by a returner whose destination does not answer. It is
// then left alone for a while, so that a fleet does not wait for it device by device.
var ErrUnavailable = errors.New("the destination is unavailable")

var errHung = fmt.Errorf("it did not end within %v", returnerLimit)

// tellReturners hands a masked result to some returners, and returns the notes that this gives.
func (j *Job) tellReturners(ctx context.Context, names []string, result Result) []string {
	var notes []string
	for _, name := range names {
		noted := len(j.notes.list)
		err := j.tellReturner(context.WithoutCancel(ctx), name, result)
		notes = append(notes, j.notes.list[noted:]...)
		if err != nil {
			note := fmt.Sprintf("the returner '%s' failed: %v", name, err)
			j.Log(ctx, slog.LevelWarn, note)
			notes = append(notes, note)
		}
	}
	return notes
}

func (j *Job) tellReturner(ctx context.Context, name string, result Result) (err error) {
	defer contain(&err)
	o, err := j.proxy.host.outlet(j.Config(), name)
	if err != nil || o.Effect != Reads && result.DryRun {
		return err
	}
	if last := o.outage.Load(); last != nil && time.Since(last.at) < returnerRest {
		return fmt.Errorf("not tried, since a moment ago %w", last.err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, returnerLimit, errHung)
	defer cancel()
	result.Value = value.Clone(result.Value)
	if o.RunInJob != nil {
		err = o.runInJob(ctx, *j, result)
	} else {
		err = o.runAside(ctx, result)
	}
	if ctx.Err() != nil && err != nil {
		err = errHung
	}
	if errors.Is(err, errHung) || errors.Is(err, ErrUnavailable) {
		o.outage.Store(&outage{at: time.Now(), err: err})
	}
	return err
}

// outlet is a returner under one configuration.
type outlet struct {
	Returner
	config *config.Config
	outage atomic.Pointer[outage]
}

type outage struct {
	at  time.Time
	err error
}

func (h *Host) outlet(cfg *config.Config, name string) (*outlet, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if o := h.outlets[name]; o != nil && o.config == cfg {
		return o, nil
	}
	returner, err := lookup(h.table.returners, ReturnerKind, name)
	if err == nil && returner.Configure != nil {
		returner.Run, err = returner.Configure(cfg)
	}
	if err != nil {
		return nil, err
	}
	h.outlets[name] = &outlet{Returner: returner, config: cfg}
	return h.outlets[name], nil
}

func (o *outlet) runInJob(ctx context.Context, finished Job, result Result) error {
	finished.device, finished.noDevice = nil, errors.New("a returner has no way to the device")
	var unsaved error
	if o.SaveLoad != nil && slices.Contains(jobCaches(o.config), o.Name) {
		unsaved = o.SaveLoad(ctx, &finished, result)
	}
	return errors.Join(unsaved, o.RunInJob(ctx, &finished, result))
}

// runAside does not wait past ctx, which a write to a dead file server would ignore.
func (o *outlet) runAside(ctx context.Context, result Result) error {
	ended := make(chan error, 1)
	go func() {
		var err error
		defer func() { ended <- err }()
		defer contain(&err)
		err = o.Run(ctx, result)
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
