package master

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

// feed is a subscription that is made again whenever it ends.
type feed struct {
	*reauthLoop

	mu      sync.Mutex
	stop    context.CancelFunc // nil while there is no subscription
	address string
	// endedAt is when the last subscription ended, or could not be made, for the reason fault.
	endedAt time.Time
	fault   error

	// These are the reader's own.
	session *authSession // has the key that the last publish was sealed with
	serial  int          // of the last publish under that key
	forced  time.Time
}

// lost returns what the session for the next subscription must be newer than, or
// nil if there is a subscription. The master may have restarted meanwhile.
func (f *feed) lost() *authSession {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stop != nil || f.endedAt.IsZero() {
		return nil
	}
	return &authSession{asked: f.endedAt}
}

// subscribe makes sure of a subscription to the master that a session is for.
func (f *feed) subscribe(ctx context.Context, auth *authSession) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stop != nil && f.address == auth.address {
		return nil
	}
	if f.stop != nil { // another master has taken over
		f.stop()
		return errors.New("moving to the master " + auth.address)
	}
	if f.fault != nil && time.Since(f.endedAt) < retryAfter {
		return f.fault
	}
	dialing, cancel := context.WithTimeoutCause(ctx, dialTimeout, fmt.Errorf("no answer within %s", dialTimeout))
	defer cancel()
	host, _, _ := net.SplitHostPort(auth.address)
	subscription, err := wire.Subscribe(dialing, f.client.settings.Transport, host, auth.Session)
	if err != nil {
		f.endedAt, f.fault = time.Now(), fmt.Errorf("the publish port of the master %s: %w", auth.address, err)
		return f.fault
	}
	ctx, f.stop = context.WithCancel(ctx)
	f.address = auth.address
	f.use(auth)
	f.reading.Go(func() { f.read(ctx, subscription) })
	return nil
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stop != nil {
		f.stop()
	}
}

func (f *feed) read(ctx context.Context, subscription *wire.Subscription) {
	began := time.Now()
	publish, err := subscription.Next(ctx)
	for ; err == nil; publish, err = subscription.Next(ctx) {
		load, refusal := f.open(ctx, publish)
		switch {
		case refusal != nil && ctx.Err() == nil:
			f.Refused(fmt.Errorf("refused a publish from %s: %w", f.session.address, refusal))
		case refusal == nil && f.copies.isFirst(publish.Digest()):
			f.Job(Publication{Load: load, link: f.link, session: f.session})
		}
	}
	_ = subscription.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stop()
	if f.stop, f.endedAt, f.fault = nil, time.Now(), nil; time.Since(began) < retryAfter {
		f.fault = fmt.Errorf("the publish port of the master %s: %w", f.address, err) // so it is not tried again at once
	}
	f.wakeup.Send()
}

// use moves on to a session. Serials start again with each key.
func (f *feed) use(auth *authSession) {
	if !auth.sameKey(f.session) {
		f.serial = 0
	}
	f.session = auth
}

// open returns the load of a publish, provided that the master has sent it, and not before.
func (f *feed) open(ctx context.Context, publish wire.Publish) (*value.Dict, error) {
	if err := f.session.Verify(publish); err != nil && (!errors.Is(err, wire.ErrUnsigned) || !f.client.settings.TakesUnsigned) {
		return nil, err
	}
	load, err := f.session.Open(publish)
	if errors.Is(err, wire.ErrStale) {
		load, err = f.openAfterRotation(ctx, publish)
	}
	if err != nil {
		return nil, err
	}
	if serial, numbered := load.Get("serial").(int); numbered {
		if serial <= f.serial {
			return nil, errReplayed
		}
		f.serial = serial
	}
	return load, nil
}

// openAfterRotation tries the newest key that is known, and then asks for a newer one.
func (f *feed) openAfterRotation(ctx context.Context, publish wire.Publish) (*value.Dict, error) {
	arrived, auth := &authSession{asked: time.Now()}, f.latest()
	load, err := auth.Open(publish)
	if errors.Is(err, wire.ErrStale) {
		if auth, err = f.signInAfter(ctx, arrived); err != nil {
			return nil, fmt.Errorf("the master's key has changed, and the new one cannot be had: %w", err)
		}
		load, err = auth.Open(publish)
	}
	if errors.Is(err, wire.ErrStale) {
		return nil, errors.New("it is not sealed with the master's present key, so someone may be replaying it")
	}
	if err == nil {
		f.use(auth)
	}
	return load, err
}

// signInAfter gets a new session, as any id. It retries for the time of one request,
// since the publish that needs it will not come again.
func (f *feed) signInAfter(ctx context.Context, arrived *authSession) (*authSession, error) {
	for {
		_ = parallel.Sleep(ctx, time.Until(f.forced.Add(retryAfter))) // or replays could have us flood the master
		f.forced = time.Now()
		auth, err := f.sessionOf(ctx, "", arrived)
		if err == nil || isAnswer(err) || ctx.Err() != nil || time.Since(arrived.asked) > f.client.settings.Timeout {
			return auth, err
		}
	}
}
