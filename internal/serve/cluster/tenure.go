package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// beat is how often an instance renews its tenure, and looks at the others'.
	beat = time.Second
	// trustTime is how long after it asked for a renewal an instance goes on writing,
	// and leaseTime how long the others wait. The difference covers a request under way.
	trustTime = 4 * time.Second
	leaseTime = 6 * time.Second
)

// member is the record of a tenure.
type member struct {
	Tenure string `json:"tenure"`
	// Name outlasts a tenure, so that an instance which comes back gets the same devices.
	Name    string `json:"name"`
	Site    string `json:"site,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
	// Starting is set until a new process knows whether the fleet was running before it.
	Starting bool `json:"starting,omitempty"`
	// Ended is for good. That is why a stale read can only err on the safe side.
	Ended bool `json:"ended,omitempty"`
}

func instanceKey(tenure string) string { return keyOf("instance", tenure) }

var errTenureEnded = errors.New("the other instances have taken its devices")

// tenure is one unbroken membership of an instance. Its leases end with it.
type tenure struct {
	*store
	// life ends with the tenure, or once the instance has given it up.
	life context.Context
	end  context.CancelCauseFunc
	// fleetStart is set before the first lease is claimed.
	fleetStart uint64
	// joined is the revision of its first record, and is set before it holds.
	joined atomic.Uint64

	mu     sync.Mutex
	record member
	asked  time.Time // for the last renewal that succeeded
	steady time.Time // since when it has held without a break
}

func newTenure(ctx context.Context, s *store, record member) *tenure {
	t := &tenure{store: s, record: record}
	t.life, t.end = context.WithCancelCause(ctx)
	return t
}

func (t *tenure) id() string { return t.member().Tenure }

func (t *tenure) member() member {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.record
}

func (t *tenure) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record.Leaving = true
}

func (t *tenure) started(fleetStart uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fleetStart, t.record.Starting = fleetStart, false
}

// renew keeps the tenure until it ends.
func (t *tenure) renew() {
	var revision uint64
	for t.life.Err() == nil {
		asked, record := time.Now(), t.member()
		next, err := t.members.swap(t.life, instanceKey(record.Tenure), record, revision)
		if err != nil {
			t.end(fmt.Errorf("%w: %w", errTenureEnded, err))
			return
		}
		revision = next
		t.joined.CompareAndSwap(0, next)
		t.mu.Lock()
		if time.Since(t.asked) >= trustTime {
			t.steady = time.Now()
		}
		t.asked = asked
		t.mu.Unlock()
		sleep(t.life, time.Until(asked.Add(beat)))
	}
}

// holds reports whether no other instance can have ended the tenure.
func (t *tenure) holds() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The monotonic clock stands still while a machine is suspended, and the wall clock may be set back.
	return t.life.Err() == nil && time.Since(t.asked) < trustTime && time.Since(t.asked.Round(0)) < trustTime
}

// heldFor returns how long the tenure has held without a break.
func (t *tenure) heldFor() time.Duration {
	if !t.holds() {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.steady)
}

func (t *tenure) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("NATS has not renewed its lease for %s", patience))
	defer cancel()
	for !t.holds() {
		if t.life.Err() != nil {
			return context.Cause(t.life)
		}
		if !sleep(ctx, 20*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// resign ends the tenure, and tells the others so that they need not wait.
func (t *tenure) resign(ctx context.Context, why error) {
	t.end(why)
	last := member{Tenure: t.id(), Leaving: true, Starting: t.member().Starting, Ended: true}
	_ = t.members.put(ctx, instanceKey(last.Tenure), last) // or else they wait
}

// hasEnded reports whether a tenure is over. If its record has expired, it writes
// a last one, which proves that.
func (s *store) hasEnded(ctx context.Context, tenure string) (bool, error) {
	var record member
	revision, err := s.members.get(ctx, instanceKey(tenure), &record)
	if err != nil || revision > 0 {
		return record.Ended, err
	}
	if _, err = s.members.swap(ctx, instanceKey(tenure), member{Tenure: tenure, Ended: true}, 0); errors.Is(err, errConflict) {
		return s.hasEnded(ctx, tenure)
	}
	return err == nil, err
}
