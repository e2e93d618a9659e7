package dial

import (
	"context"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/internal/parallel"
)

// maxWakeUp is how long a kept session has to show that it is alive.
const maxWakeUp = 5 * time.Second

// A Session is a login that can be kept between requests.
type Session interface {
	// Wake reports whether the session still answers.
	Wake(ctx context.Context) bool
	Close()
}

// A Keeper keeps one session with a device, and lends it to one request at a time. It is safe for concurrent use.
type Keeper[S Session] struct {
	address string
	timeout time.Duration
	open    func(context.Context) (S, error)

	turn    parallel.Slots    // full while a request runs
	idle    atomic.Pointer[S] // nil meanwhile
	closing atomic.Bool       // set if Close was called meanwhile
}

// NewKeeper returns a keeper that calls open on first use, and whenever it has no session that answers.
func NewKeeper[S Session](address string, timeout time.Duration, open func(context.Context) (S, error)) *Keeper[S] {
	return &Keeper[S]{address: address, timeout: timeout, open: open, turn: make(parallel.Slots, 1)}
}

// Close ends the session, once no request uses it. The next request opens another.
func (k *Keeper[S]) Close() error {
	k.closing.Store(true)
	if s := k.idle.Swap(nil); s != nil {
		(*s).Close()
	}
	return nil
}

// Use runs a request, whose context has what is left of the timeout after the login.
// If the request has not run, it fails with [drivers.ErrNotSent].
func (k *Keeper[S]) Use(ctx context.Context, request func(context.Context, S) (reusable bool, _ error)) error {
	if err := k.turn.Acquire(ctx); err != nil {
		return drivers.NotSent(err)
	}
	defer k.turn.Release()
	ctx, cancel := context.WithTimeoutCause(ctx, k.timeout, Silence(k.timeout))
	defer cancel()
	s, err := k.take(ctx)
	if err != nil {
		return Unreachable(k.address, err)
	}
	reusable, err := request(ctx, s)
	if !reusable {
		s.Close()
	} else if k.idle.Store(&s); k.closing.Load() {
		_ = k.Close()
	}
	return err
}

// take returns the idle session if that still answers, or else a new one.
func (k *Keeper[S]) take(ctx context.Context) (none S, _ error) {
	if err := context.Cause(ctx); err != nil {
		return none, err
	}
	k.closing.Store(false)
	if s := k.idle.Swap(nil); s != nil {
		wakeCtx, cancel := context.WithTimeout(ctx, min(k.timeout/2, maxWakeUp))
		defer cancel()
		if (*s).Wake(wakeCtx) {
			return *s, nil
		}
		(*s).Close()
	}
	return k.open(ctx)
}
