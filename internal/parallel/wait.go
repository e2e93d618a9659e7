package parallel

import (
	"context"
	"time"
)

// Receive returns the next value from a channel, or why ctx has ended before.
func Receive[T any](ctx context.Context, from <-chan T) (v T, _ error) {
	select {
	case v = <-from:
		return v, nil
	case <-ctx.Done():
		return v, context.Cause(ctx)
	}
}

// Sleep waits for a time, or returns why ctx has ended before.
func Sleep(ctx context.Context, d time.Duration) error {
	_, err := Receive(ctx, time.After(d))
	return err
}

// Slots is a semaphore of its capacity. With a capacity of one, it is a mutex whose wait a context can end.
type Slots chan struct{}

// Acquire takes a slot, or returns why ctx has ended before one was free.
func (s Slots) Acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Release gives a slot back.
func (s Slots) Release() { <-s }

// Wakeup wakes a loop that receives from it. It needs a capacity of one.
type Wakeup chan struct{}

// Send never blocks: a wake-up that is pending will do.
func (w Wakeup) Send() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Wait waits for a wake-up or for a timer, which may be nil. It reports false if ctx ends first.
func (w Wakeup) Wait(ctx context.Context, timer <-chan time.Time) bool {
	select {
	case <-w:
	case <-timer:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
