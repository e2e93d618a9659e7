package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
)

// leaseRecord is the record of a device's lease. Its revision is the lease's epoch.
type leaseRecord struct {
	Session string `json:"tenure,omitempty"` // empty once it has been handed back
}

func leaseKey(device string) string { return keyOf("lease", device) }

// lease is a [netconfig.Lease]. One without a session can only read.
type lease struct {
	*store
	session  *session
	device   string
	epoch    uint64
	released atomic.Bool
	turn     chan struct{}

	// The instance's mutex guards these.
	runs      int  // that have started and not finished
	releasing bool // no more may start
	latest    job.Latest
}

var errNoLease = errors.New("another instance has it")

func (l *lease) Epoch() uint64 { return l.epoch }

func (l *lease) Turn() chan struct{} {
	if l.session == nil { // it stands for every device that is not ours
		return make(chan struct{}, 1)
	}
	return l.turn
}

func (l *lease) Holds() bool { return l.session != nil && !l.released.Load() && l.session.isValid() }

func (l *lease) Await(ctx context.Context) error {
	if l.session == nil || l.released.Load() {
		return errNoLease
	}
	return l.session.await(ctx)
}

// isFree reports whether no live session has the lease under a key, and returns the key's revision.
func (s *store) isFree(ctx context.Context, key string) (free bool, revision uint64, err error) {
	var current leaseRecord
	if revision, err = s.state.get(ctx, key, &current); err != nil || current.Session == "" {
		return err == nil, revision, err
	}
	free, err = s.hasEnded(ctx, current.Session)
	return free, revision, err
}

// acquire writes the session's id under a key, and returns the revision of that, or 0 if a live session has the key.
func (sess *session) acquire(ctx context.Context, key string) (uint64, error) {
	free, revision, err := sess.isFree(ctx, key)
	if !free {
		return 0, err
	}
	// The write lasts as long as the session: if it were given up, the key might be ours without our knowing.
	if revision, err = sess.state.swap(sess.life, key, leaseRecord{Session: sess.id()}, revision); errors.Is(err, errConflict) {
		return 0, nil
	}
	return revision, err
}

// release undoes acquire. It fails only if the session has ended, which frees the key too.
func (sess *session) release(key string, revision uint64) {
	_, _ = sess.state.swap(sess.life, key, leaseRecord{}, revision)
}

// claim takes a device's lease, unless a live instance has it. It then returns nil.
func (sess *session) claim(ctx context.Context, device string) (_ *lease, err error) {
	l := &lease{store: sess.store, session: sess, device: device, turn: make(chan struct{}, 1)}
	if l.epoch, err = sess.acquire(ctx, leaseKey(device)); err != nil || l.epoch == 0 {
		return nil, err
	}
	_, _ = sess.state.get(ctx, latestKey(device), &l.latest) // without it, only the device's status lacks its last run
	return l, nil
}

// handBack lets another instance have the device.
func (l *lease) handBack() {
	l.released.Store(true)
	l.session.release(leaseKey(l.device), l.epoch)
}

// record is one of a device's records. Its epoch keeps a former owner from overwriting it.
type record struct {
	Epoch uint64 `json:"epoch"`
	Raw   []byte `json:"raw"` // nil on its way out
}

func (l *lease) Place(kind, key string) string {
	return fmt.Sprintf("the record %s of the NATS bucket %s", keyOf("record", kind, key), l.state.kv.Bucket())
}

func (l *lease) Get(kind, key string) ([]byte, error) {
	ctx, cancel := withOutageTimeout(context.Background())
	defer cancel()
	var r record
	_, err := l.state.get(ctx, keyOf("record", kind, key), &r)
	if err == nil && r.Raw == nil {
		err = fs.ErrNotExist
	}
	return r.Raw, err
}

func (l *lease) Keys(kind string) (keys []string, err error) {
	ctx, cancel := withOutageTimeout(context.Background())
	defer cancel()
	return l.state.names(ctx, "record", kind)
}

func (l *lease) Delete(kind, key string) error { return l.Put(kind, key, nil) }

func (l *lease) Put(kind, key string, raw []byte) error {
	ctx, cancel := withOutageTimeout(context.Background())
	defer cancel()
	if err := l.write(ctx, keyOf("record", kind, key), raw); err != nil {
		return fmt.Errorf("%s: %w", l.Place(kind, key), err)
	}
	return nil
}

func (l *lease) write(ctx context.Context, key string, raw []byte) error {
	var old record
	revision, err := l.state.get(ctx, key, &old)
	if err == nil {
		err = l.Await(ctx)
	}
	switch {
	case err != nil, revision == 0 && raw == nil:
		return err
	case old.Epoch > l.epoch:
		return errNoLease
	}
	switch revision, err = l.state.swap(ctx, key, record{Epoch: l.epoch, Raw: raw}, revision); {
	case err == nil && raw == nil:
		_ = l.state.erase(ctx, key, revision) // what is left reads as no record
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w; it may have been written all the same", err)
	}
	return err
}

// groupPoll is how often a group's lock is tried while another job has it.
const groupPoll = 100 * time.Millisecond

// LockGroup is [proxy.Cluster.LockGroup]. The lock names the instance's session, and so ends with that.
func (in *Instance) LockGroup(ctx context.Context, name string) (unlock func(), err error) {
	sess, key := in.session.Load(), keyOf("group", name)
	for {
		revision, err := sess.acquire(ctx, key)
		if err != nil {
			return nil, err
		} else if revision > 0 {
			return func() { sess.release(key, revision) }, nil
		}
		if parallel.Sleep(ctx, groupPoll) != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// LockGroup refuses, since only a device's owner makes its runs.
func (*Client) LockGroup(context.Context, string) (func(), error) { return nil, job.ErrElsewhere }
