package master

import (
	"context"
	"errors"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
)

// State is how an id stands with a master.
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

// Status is how an id stands with a master. It holds no secret.
type Status struct {
	Address string    `json:"address"`
	State   State     `json:"state"`
	Since   time.Time `json:"since,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// Status returns how an id stands: with the first master that it has not joined, if there is one.
func (c *Client) Status(id string) (status Status) {
	for _, l := range c.links {
		m := l.member(id)
		l.mu.Lock()
		if status.State == "" || status.State == Joined && m.status.State != Joined {
			status = m.status
		}
		l.mu.Unlock()
	}
	return status
}

// member is one id on one link. The link's mutex guards it.
type member struct {
	link *link
	id   string
	turn parallel.Slots // full during a sign-in

	ticket *ticket
	// fault is why the last sign-in failed, at faultAt. There is no ticket then.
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

// ticketAfter returns a ticket for the master's present key, newer than stale. It
// signs in if it must, but not again soon after that has failed.
func (m *member) ticketAfter(ctx context.Context, stale *ticket) (*ticket, error) {
	if err := m.turn.Acquire(ctx); err != nil {
		return nil, err
	}
	defer m.turn.Release()
	l := m.link
	l.mu.Lock()
	held, fault, resting := m.ticket, m.fault, m.isResting()
	isGood := held.agrees(l.newest) && held.isAfter(stale)
	l.mu.Unlock()
	switch {
	case isGood:
		return held, nil
	case resting:
		return nil, fault
	}

	t, err := l.signIn(ctx, m.id)
	if ctx.Err() == nil {
		l.mu.Lock()
		m.ticket, m.fault, m.faultAt = t, err, time.Now()
		l.mu.Unlock()
		if (err == nil) != (fault == nil) {
			l.wakeup.Send()
		}
	}
	return t, err
}

// isResting reports whether the last sign-in has failed too recently for another.
func (m *member) isResting() bool {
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

// Await waits until some master has accepted an id, and has report told why not, when that changes.
func (c *Client) Await(ctx context.Context, id string, report func(error)) error {
	for told := ""; ; {
		err := c.onEach(func(l *link) error {
			_, err := l.member(id).ticketAfter(ctx, nil)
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
