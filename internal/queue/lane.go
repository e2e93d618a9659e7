package queue

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/statedir"
)

const firstPause = 500 * time.Millisecond

// lane is the messages that wait for one destination. One goroutine at a time
// delivers them, and the outbox's mutex guards the fields.
type lane[T Sized] struct {
	outbox  *Outbox[T]
	name    string
	waiting []*Message[T] // oldest first
	// aside have failed while others got through. They are retried, and hold up no other.
	aside []*Message[T]

	fault   error // of the last attempt
	pause   time.Duration
	retryAt time.Time
	wake    parallel.Wakeup
}

// failed puts off the next attempt, unless that has been done. The caller holds the mutex.
func (l *lane[T]) failed(err error, maxPause time.Duration) {
	if l.fault = err; !time.Now().Before(l.retryAt) {
		l.pause = min(max(2*l.pause, firstPause), maxPause)
		l.retryAt = time.Now().Add(l.pause - rand.N(l.pause/2))
	}
}

// hurry makes the next attempt due. The caller holds the mutex.
func (l *lane[T]) hurry() {
	l.retryAt = time.Time{}
	l.wake.Send()
}

// run delivers until the lane is empty or life ends. Its attempts end with ctx.
func (l *lane[T]) run(life, ctx context.Context) {
	o := l.outbox
	for {
		o.mu.Lock()
		isEmpty, wait := len(l.waiting)+len(l.aside) == 0, time.Until(l.retryAt)
		if isEmpty {
			delete(o.lanes, l.name)
		}
		o.mu.Unlock()
		if isEmpty || !l.wake.Wait(life, time.After(wait)) {
			return
		}
		if err := l.deliver(life, ctx); err != nil {
			o.mu.Lock()
			l.failed(err, o.MaxPause)
			o.mu.Unlock()
		}
	}
}

// deliver sends messages until life ends, or the destination seems to take none.
func (l *lane[T]) deliver(life, ctx context.Context) error {
	takesOthers := false
	for life.Err() == nil {
		m, isAside := l.next()
		if m == nil {
			break
		}
		switch err := l.try(ctx, m); {
		case err == nil:
		case isAside, errors.Is(err, ErrUnavailable), life.Err() != nil:
			return err
		default:
			if takesOthers = takesOthers || l.takesAnother(ctx, m); !takesOthers {
				return err
			}
			l.setAside(m)
		}
	}
	return nil
}

func (l *lane[T]) next() (_ *Message[T], isAside bool) {
	l.outbox.mu.Lock()
	defer l.outbox.mu.Unlock()
	switch {
	case len(l.waiting) > 0:
		return l.waiting[0], false
	case len(l.aside) > 0: // any, or one that always fails would keep the rest from their turn
		return l.aside[rand.N(len(l.aside))], true
	}
	return nil, false
}

// takesAnother tells a bad message from a broken destination. It tries the next message and
// then, since many in a row may be bad, the newest of those that were tried longest ago.
func (l *lane[T]) takesAnother(ctx context.Context, failed *Message[T]) bool {
	var next, last *Message[T]
	l.outbox.mu.Lock()
	for _, m := range l.waiting {
		switch {
		case m == failed:
		case next == nil:
			next = m
		case last == nil || !m.tried.After(last.tried):
			last = m
		}
	}
	l.outbox.mu.Unlock()
	return next != nil && l.try(ctx, next) == nil || last != nil && l.try(ctx, last) == nil
}

func (l *lane[T]) setAside(m *Message[T]) {
	if content, found, _ := m.read(); found {
		_ = m.store(l.name+asideMark, content) // or else the next process finds out anew
	}
	l.outbox.mu.Lock()
	defer l.outbox.mu.Unlock()
	l.waiting, l.aside = without(l.waiting, m), append(l.aside, m)
}

func (m *Message[T]) read() (content T, found bool, err error) {
	if m.content != nil {
		return *m.content, true, nil
	}
	return m.outbox.queue.Entry(m.ref).Read()
}

// try makes one attempt. It returns nil if the message is gone, whether delivered or given up.
func (l *lane[T]) try(ctx context.Context, m *Message[T]) error {
	o := l.outbox
	content, found, err := m.read()
	isTooOld := m.ref.Age() > o.MaxAge
	if isTooOld {
		err = fmt.Errorf("it has waited for %.0f hours, and %w", o.MaxAge.Hours(), ErrRefused)
	} else if found {
		err = o.Send(ctx, content)
	}
	stays := err != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, statedir.ErrDamaged)

	o.mu.Lock()
	isNews := l.fault == nil && m.tried.IsZero()
	if m.tried = time.Now(); stays {
		l.fault = err
	} else {
		l.waiting, l.aside, l.fault, l.pause = without(l.waiting, m), without(l.aside, m), nil, 0
		o.count, o.bytes = o.count-1, o.bytes-m.size
	}
	o.mu.Unlock()

	if stays {
		if isNews && ctx.Err() == nil {
			o.Report(content, fmt.Errorf("%w; %w", err, ErrKept))
		}
		return err
	}
	if m.Drop(); err != nil {
		o.Report(content, err)
	}
	return nil
}

func without[T any](list []*T, item *T) []*T {
	switch i := slices.Index(list, item); {
	case i == 0:
		return list[1:]
	case i > 0:
		return slices.Delete(list, i, i+1)
	}
	return list
}
