package junos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/junos/internal/language"
	"goproxy/drivers/junos/internal/show"
	"goproxy/internal/lazy"
	"goproxy/internal/parallel"
)

// strangerPatience is how long we wait for a lock that another user holds.
// One that our own user holds is most likely another goproxy's, and gets the login's timeout.
const strangerPatience = 10 * time.Second

// candidate is the device's candidate config, while a NETCONF session holds its lock.
type candidate struct{ *netconf.Session }

// Call makes an RPC, and keeps secrets out of a refusal.
func (c candidate) Call(ctx context.Context, request netconf.Element) (*netconf.Node, error) {
	reply, err := c.Session.Call(ctx, request)
	if refusal, refused := errors.AsType[*netconf.Refusal](err); refused {
		for i, fault := range refusal.Faults {
			refusal.Faults[i] = sanitized(fault)
		}
	}
	return reply, err
}

// sanitized removes the secrets from where a fault is, as in [edit snmp community NAME].
// The flow cannot mask those, since they stand in no line that it has seen.
func sanitized(fault netconf.Fault) netconf.Fault {
	fault.Path, fault.Element = language.Sanitize(fault.Path), language.Sanitize(fault.Element)
	return fault
}

// lockedError reports that someone else holds the lock.
type lockedError struct {
	error
	user, pid string // if the device tells
}

func (e *lockedError) Unwrap() error { return e.error }

var (
	holderUser = lazy.Regexp(`locked by:? (\S+)`)
	holderPID  = lazy.Regexp(`\(pid (\d+)\)`)
)

// lock tries once to take the lock.
func lock(ctx context.Context, s *netconf.Session) (candidate, error) {
	_, err := s.Call(ctx, netconf.Tag("lock-configuration"))
	switch {
	case !drivers.Rejected(err):
	case strings.Contains(err.Error(), "database modified"):
		err = fmt.Errorf("someone has uncommitted changes on the device; have them committed or rolled back: %w", err)
	case strings.Contains(err.Error(), "locked"), strings.Contains(err.Error(), "lock-denied"):
		err = &lockedError{error: err, user: parse.Find(holderUser(), err.Error()), pid: parse.Find(holderPID(), err.Error())}
	}
	return candidate{s}, err
}

// withLock waits for the lock, and hands it to work, which must release it or keep it staged.
func (c *conn) withLock(ctx context.Context, work func(candidate) error) error {
	const firstPause, longestPause = 10 * time.Millisecond, time.Second
	started := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := c.client.Use(ctx, func(s *netconf.Session) error {
			if c.staged != nil && c.staged.Session == s {
				return drivers.NotSent(fmt.Errorf("the session '%s' is still pending", c.staged.name))
			}
			locked, err := lock(ctx, s)
			if err != nil {
				return drivers.NotSent(err)
			}
			return work(locked)
		})
		held, isHeld := errors.AsType[*lockedError](err)
		if !isHeld {
			return err
		}
		patience := c.timeout
		if held.user != c.Access().Username {
			patience = min(patience, strangerPatience)
		}
		if time.Since(started) > patience {
			return fmt.Errorf("someone else still has the config locked after %s: %w", patience, err)
		}
		if parallel.Sleep(ctx, pause/2+rand.N(pause)) != nil { // at random, so that those who wait do not ask in step
			return fmt.Errorf("%w while waiting for the lock: %w", context.Cause(ctx), err)
		}
	}
}

// release discards what is uncommitted, and unlocks.
func (c candidate) release(ctx context.Context) {
	if c.rollback(ctx, 0) != nil {
		c.Close()
	}
	c.unlock(ctx)
}

// unlock cannot fail: if need be it hangs up, which discards and unlocks too.
func (c candidate) unlock(ctx context.Context) {
	if _, err := c.Call(ctx, netconf.Tag("unlock-configuration")); err != nil {
		c.Close()
	}
}

// rollback loads the config as it was some commits ago.
func (c candidate) rollback(ctx context.Context, commits int) error {
	_, err := c.Call(ctx, netconf.Tag("load-configuration").With("compare", "rollback").With("rollback", strconv.Itoa(commits)))
	return err
}

func (c candidate) read(ctx context.Context, database show.Database) (string, error) {
	return show.Device{Call: c.Call}.Database(ctx, database)
}

func (c candidate) digest(ctx context.Context) (string, error) {
	return digestOf(c.read(ctx, show.Committed))
}
