package netconfig

import (
	"context"
	"errors"
	"fmt"

	"goproxy/drivers"
)

// ErrReadOnly is the answer to any attempt to write through a read-only [Handle].
var ErrReadOnly = errors.New("a dry run cannot change the device")

// Handle is one job's access to a device. It is not safe for concurrent use.
type Handle struct {
	*visit
	inspector drivers.Inspector
	committer drivers.Committer // nil in a read-only handle
}

// visit is what the handles of one job share.
type visit struct {
	syntax  drivers.Syntax
	options Options
	turn    chan struct{}
	locked  bool
}

// ReadOnly returns a handle on the same job that cannot change the device.
func (h *Handle) ReadOnly() *Handle {
	return &Handle{visit: h.visit, inspector: h.inspector}
}

// End lets the next job have the device.
func (h *Handle) End() {
	if h.locked {
		h.locked = false
		<-h.turn
	}
}

// lock waits for the device, unless this job has it already.
func (h *Handle) lock(ctx context.Context) error {
	if h.locked {
		return nil
	}
	select {
	case h.turn <- struct{}{}:
		h.locked = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Ping proves that the device answers and accepts the login. It takes no lock.
func (h *Handle) Ping(ctx context.Context) error {
	return h.inspector.Ping(ctx)
}

// Facts describes the device. It takes no lock.
func (h *Handle) Facts(ctx context.Context) (drivers.Facts, error) {
	return h.inspector.Facts(ctx)
}

// Config returns one of the device's configs. It takes the lock, because a job
// may build its change on what it reads.
func (h *Handle) Config(ctx context.Context, store drivers.Store) (string, error) {
	if err := h.lock(ctx); err != nil {
		return "", err
	}
	return h.inspector.Config(ctx, store)
}

// Run runs exec commands and returns a value for each. A read-only handle runs
// them only if all of them surely just read.
func (h *Handle) Run(ctx context.Context, commands []string, encoding drivers.Encoding) ([]any, error) {
	run := h.inspector.Show
	for _, command := range commands {
		if h.syntax.Reads(command) {
			continue
		}
		if h.committer == nil {
			return nil, fmt.Errorf("%w, and %q is not known to only read", ErrReadOnly, command)
		}
		run = h.committer.Run
	}
	if err := h.lock(ctx); err != nil {
		return nil, err
	}
	return run(ctx, commands, encoding)
}
