package master

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
)

const (
	// quickConnections carry returns and events, which must not wait behind pillar.
	quickConnections = 4
	// retryAfter is how long a master that could not be reached is left alone.
	retryAfter = time.Second
	// staleTries is how often a request is made whose keys the master has just changed.
	staleTries = 3
)

// link is the way to one master, or to whichever of some takes over from the others.
type link struct {
	client      *Client
	addresses   []string
	slow, quick *pool
	wakeup      parallel.Wakeup // of the loop that keeps the ids signed in

	mu      sync.Mutex
	current int // among the addresses
	members map[string]*member
	// newest is the session of the sign-in that began last. It tells which master
	// is in use, and its key.
	newest *authSession
	// down is why none of the addresses answered, at downAt.
	down   error
	downAt time.Time
}

// authSession is a session, and the address of the master that gave it.
type authSession struct {
	*wire.Session
	address string
	asked   time.Time
}

// sameKey reports whether two sessions are for the same key of the same master.
func (auth *authSession) sameKey(other *authSession) bool {
	return auth != nil && other != nil && auth.address == other.address && auth.SameKey(other.Session)
}

// isAfter reports whether there is a session, and it was asked for after other, which may be nil.
func (auth *authSession) isAfter(other *authSession) bool {
	return auth != nil && (other == nil || auth.asked.After(other.asked))
}

func newLink(c *Client, addresses []string) *link {
	return &link{
		client: c, addresses: addresses, members: map[string]*member{}, wakeup: make(parallel.Wakeup, 1),
		slow:  newPool(c.settings.Transport, c.settings.Connections, c.settings.Timeout),
		quick: newPool(c.settings.Transport, quickConnections, c.settings.Timeout),
	}
}

func (l *link) latest() *authSession {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.newest
}

// failures ranks links: 0 for one that has answered, and more for one that may not.
func (l *link) failures() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down != nil || l.newest == nil {
		return 1
	}
	return 0
}

// ErrFailed means that the master has had a request, and has not carried it out in full.
var ErrFailed = errors.New("the master failed to answer; see its log")

// sender makes one request.
type sender func(context.Context, *wire.Conn, *wire.Session) error

// isAnswer reports whether an error is a refusal by the master, as opposed to a failure to reach it.
func isAnswer(err error) bool {
	return errors.Is(err, wire.ErrStale) || errors.Is(err, wire.ErrPending) || errors.Is(err, wire.ErrRejected)
}

// request makes a request that may be repeated. Without an id, it is made as any.
func (l *link) request(ctx context.Context, id string, p *pool, send sender) error {
	_, err := l.attempt(ctx, id, p, true, send)
	return err
}

// attempt signs in again, and repeats a request, for as long as the master surely has not acted.
func (l *link) attempt(ctx context.Context, id string, p *pool, repeatable bool, send sender) (sent bool, err error) {
	var stale *authSession
	for range staleTries {
		var auth *authSession
		if auth, err = l.sessionOf(ctx, id, stale); err != nil {
			return false, err
		}
		err = p.use(ctx, auth.address, repeatable, func(ctx context.Context, conn *wire.Conn) error { return send(ctx, conn, auth.Session) })
		if err == nil {
			return true, nil
		}
		err = fmt.Errorf("the master %s: %w", auth.address, err)
		if _, unreachable := errors.AsType[unreachableError](err); !unreachable && !errors.Is(err, wire.ErrStale) {
			return true, err
		}
		stale = auth
	}
	return false, err
}

// sessionOf returns a session newer than stale: id's or, without one, anybody's.
func (l *link) sessionOf(ctx context.Context, id string, stale *authSession) (*authSession, error) {
	if id != "" {
		return l.member(id).sessionAfter(ctx, stale)
	}
	if auth := l.latest(); auth.isAfter(stale) {
		return auth, nil
	}
	err := errors.New("there is no device to sign in as")
	for _, id := range l.client.IDs() {
		var auth *authSession
		auth, err = l.member(id).sessionAfter(ctx, stale)
		if _, isDown := errors.AsType[downError](err); err == nil || isDown || ctx.Err() != nil {
			return auth, err
		}
	}
	return nil, err
}

// downError marks a failure to sign in that any other id would have too.
type downError struct{ error }

func (e downError) Unwrap() error { return e.error }

// signIn tries each address in turn, starting with the one in use.
func (l *link) signIn(ctx context.Context, id string) (*authSession, error) {
	minion, err := l.client.minion(id)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	first, down, downAt := l.current, l.down, l.downAt
	l.mu.Unlock()
	if down != nil && time.Since(downAt) < retryAfter {
		return nil, down
	}
	var faults []error
	var isOwnFault bool
	for i := range l.addresses {
		place := (first + i) % len(l.addresses)
		auth := &authSession{address: l.addresses[place]}
		err := l.slow.use(ctx, auth.address, true, func(ctx context.Context, conn *wire.Conn) (err error) {
			auth.asked = time.Now()
			auth.Session, err = conn.SignIn(ctx, minion)
			return err
		})
		if err == nil {
			l.answered(place, auth)
			return auth, nil
		}
		if err = fmt.Errorf("the master %s: %w", auth.address, err); ctx.Err() != nil {
			return nil, err
		} else if isAnswer(err) {
			l.answered(place, nil)
			return nil, err
		}
		faults = append(faults, err)
		isOwnFault = isOwnFault || errors.Is(err, wire.ErrFull) || l.client.settings.KeysByID && errors.Is(err, wire.ErrUntrusted)
	}
	if isOwnFault { // other ids may fare better
		return nil, errors.Join(faults...)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down, l.downAt = downError{errors.Join(faults...)}, time.Now()
	return nil, l.down
}

// answered takes note that an address has answered a sign-in, with a session or without.
func (l *link) answered(place int, auth *authSession) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current, l.down = place, nil
	if auth == nil || l.newest != nil && auth.asked.Before(l.newest.asked) {
		return
	}
	if !auth.sameKey(l.newest) {
		l.wakeup.Send() // every other id must now sign in again
	}
	l.newest = auth
}
