package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"goproxy/internal/parallel"
)

const (
	// heartbeat is how often an instance renews its session, and looks at the others'.
	heartbeat = time.Second
	// trustTime is how long after it asked for a renewal an instance goes on writing,
	// and leaseTime how long the others wait. The difference covers a request under way.
	trustTime = 4 * time.Second
	leaseTime = 6 * time.Second
)

// member is the record of a session.
type member struct {
	Session string `json:"tenure"`
	// Name outlasts a session, so that an instance which comes back gets the same devices.
	Name    string `json:"name"`
	Site    string `json:"site,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
	// Starting is set until a new process knows whether the fleet was running before it.
	Starting bool `json:"starting,omitempty"`
	// Ended is for good. That is why a stale read can only err on the safe side.
	Ended bool `json:"ended,omitempty"`
}

func instanceKey(sessionID string) string { return keyOf("instance", sessionID) }

var errSessionEnded = errors.New("the other instances have taken its devices")

// session is one unbroken membership of an instance. Its leases end with it.
type session struct {
	*store
	// life ends with the session, or once the instance has given it up.
	life context.Context
	end  context.CancelCauseFunc
	// fleetStart is set before the first lease is claimed.
	fleetStart uint64
	// joined is the revision of its first record, and is set before it is valid.
	joined atomic.Uint64

	mu         sync.Mutex
	record     member
	renewedAt  time.Time // for the last renewal that succeeded
	validSince time.Time // since when it has been valid without a break
}

func (sess *session) id() string { return sess.member().Session }

func (sess *session) member() member {
	sess.mu.Lock()
	defer sess.mu.Unlock()
	return sess.record
}

func (sess *session) leave() {
	sess.mu.Lock()
	defer sess.mu.Unlock()
	sess.record.Leaving = true
}

func (sess *session) started(fleetStart uint64) {
	sess.mu.Lock()
	defer sess.mu.Unlock()
	sess.fleetStart, sess.record.Starting = fleetStart, false
}

// renew keeps the session until it ends.
func (sess *session) renew() {
	var revision uint64
	for sess.life.Err() == nil {
		asked, record := time.Now(), sess.member()
		next, err := sess.members.swap(sess.life, instanceKey(record.Session), record, revision)
		if err != nil {
			sess.end(fmt.Errorf("%w: %w", errSessionEnded, err))
			return
		}
		revision = next
		sess.joined.CompareAndSwap(0, next)
		sess.mu.Lock()
		if time.Since(sess.renewedAt) >= trustTime {
			sess.validSince = time.Now()
		}
		sess.renewedAt = asked
		sess.mu.Unlock()
		_ = parallel.Sleep(sess.life, time.Until(asked.Add(heartbeat)))
	}
}

// isValid reports whether no other instance can have ended the session.
func (sess *session) isValid() bool {
	sess.mu.Lock()
	defer sess.mu.Unlock()
	// The monotonic clock stands still while a machine is suspended, and the wall clock may be set back.
	return sess.life.Err() == nil && time.Since(sess.renewedAt) < trustTime && time.Since(sess.renewedAt.Round(0)) < trustTime
}

// validFor returns how long the session has been valid without a break.
func (sess *session) validFor() time.Duration {
	if !sess.isValid() {
		return 0
	}
	sess.mu.Lock()
	defer sess.mu.Unlock()
	return time.Since(sess.validSince)
}

func (sess *session) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, outageTimeout, fmt.Errorf("NATS has not renewed its lease for %s", outageTimeout))
	defer cancel()
	for !sess.isValid() {
		if sess.life.Err() != nil {
			return context.Cause(sess.life)
		}
		if parallel.Sleep(ctx, 20*time.Millisecond) != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// resign ends the session, and tells the others so that they need not wait.
func (sess *session) resign(ctx context.Context, why error) {
	sess.end(why)
	last := member{Session: sess.id(), Leaving: true, Starting: sess.member().Starting, Ended: true}
	_ = sess.members.put(ctx, instanceKey(last.Session), last) // or else they wait
}

// hasEnded reports whether a session is over. If its record has expired, it writes
// a last one, which proves that.
func (s *store) hasEnded(ctx context.Context, sessionID string) (bool, error) {
	var record member
	revision, err := s.members.get(ctx, instanceKey(sessionID), &record)
	if err != nil || revision > 0 {
		return record.Ended, err
	}
	if _, err = s.members.swap(ctx, instanceKey(sessionID), member{Session: sessionID, Ended: true}, 0); errors.Is(err, errConflict) {
		return s.hasEnded(ctx, sessionID)
	}
	return err == nil, err
}
