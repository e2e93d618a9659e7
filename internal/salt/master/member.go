package master

import (
	"context"
	"errors"
	"slices"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
)

// State tells whether a master has accepted an id.
type State string

// The states.
const (
	Connecting  State = "connecting"
	Joined      State = "joined"  // it is accepted, and jobs for it arrive
	Pending     State = "pending" // its key waits for salt-key
	Rejected    State = "rejected"
	Untrusted   State = "untrusted" // the master's key is not the expected one
	Unreachable State = "unreachable"
)

// Status is an id's state with one master. It holds no secret.
type Status struct {
	Address string    `json:"address"`
	State   State     `json:"state"`
	Since   time.Time `json:"since,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// Status returns an id's status: with the first master that it has not joined, if there is one.
func (c *Client) Status(id string) Status {
	for _, l := range c.links {
		if status := l.statusOf(id); status.State != Joined {
			return status
		}
	}
	return c.links[0].statusOf(id)
}

func (l *link) statusOf(id string) Status {
	m := l.member(id)
	l.mu.Lock()
	defer l.mu.Unlock()
	return m.status
}

// member is one id on one link. The link's mutex guards it.
type member struct {
	link *link
	id   string
	turn parallel.Slots // full during a sign-in

	session *authSession
	// fault is why the last sign-in failed, at faultAt. There is no session then.
	fault   error
	faultAt time.Time
	status  Status
}

func (l *link) member(id string) *member {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.members[id] == nil {
		status := Status{Address: l.addresses[0], State: Connecting, Since: time.Now()}
		l.members[id] = &member{link: l, id: id, turn: make(parallel.Slots, 1), status: status}
	}
	return l.members[id]
}

// sessionAfter returns a session for the master's present key, newer than stale. It
// signs in if it must, but not again soon after that has failed.
func (m *member) sessionAfter(ctx context.Context, stale *authSession) (*authSession, error) {
	if err := m.turn.Acquire(ctx); err != nil {
		return nil, err
	}
	defer m.turn.Release()
	l := m.link
	l.mu.Lock()
	current, fault, backingOff := m.session, m.fault, m.isBackingOff()
	isGood := current.sameKey(l.newest) && current.isAfter(stale)
	l.mu.Unlock()
	switch {
	case isGood:
		return current, nil
	case backingOff:
		return nil, fault
	}

	auth, err := l.signIn(ctx, m.id)
	if ctx.Err() == nil {
		l.mu.Lock()
		m.session, m.fault, m.faultAt = auth, err, time.Now()
		l.mu.Unlock()
		if (err == nil) != (fault == nil) {
			l.wakeup.Send()
		}
	}
	return auth, err
}

// isBackingOff reports whether the last sign-in has failed too recently for another.
func (m *member) isBackingOff() bool {
	if isAnswer(m.fault) {
		return time.Since(m.faultAt) < m.link.client.settings.AcceptanceWait
	}
	return m.fault != nil && time.Since(m.faultAt) < retryAfter
}

func stateOf(fault error) State {
	switch {
	case fault == nil:
		return Joined
	case errors.Is(fault, wire.ErrPending):
		return Pending
	case errors.Is(fault, wire.ErrRejected):
		return Rejected
	case errors.Is(fault, wire.ErrUntrusted):
		return Untrusted
	}
	return Unreachable
}

// Await waits until some master has accepted an id, and calls report with each new reason why none has.
func (c *Client) Await(ctx context.Context, id string, report func(error)) error {
	for told := ""; ; {
		err := c.onEach(func(l *link) error {
			_, err := l.member(id).sessionAfter(ctx, nil)
			return err
		})
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if told != err.Error() {
			told = err.Error()
			report(err)
		}
		_ = parallel.Sleep(ctx, min(retryAfter, c.settings.AcceptanceWait))
	}
}

// HasJoined reports whether any master has an id as its minion.
func (c *Client) HasJoined(id string) bool { return c.joinedLink(id) >= 0 }

func (c *Client) joinedLink(id string) int {
	return slices.IndexFunc(c.links, func(l *link) bool { return l.statusOf(id).State == Joined })
}
