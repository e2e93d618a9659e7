package junos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/junos/internal/show"
)

// staged is a pending session.
type staged struct {
	candidate
	name   string
	before string // the digest of the config that it was opened on
	// unanswered is set if its commit got no reply. The device may still be at
	// work on that, for as long as the old connection holds the lock.
	unanswered bool
}

func (c *conn) Preview(ctx context.Context, change drivers.Candidate, withConfigs bool) (preview drivers.Preview, err error) {
	err = c.withLock(ctx, func(locked candidate) (err error) {
		defer locked.release(ctx)
		if preview, err = locked.fill(ctx, change); err != nil {
			return err
		}
		if withConfigs {
			if preview.Configs, err = locked.configs(ctx); err != nil {
				return err
			}
		}
		if preview.Diff == "" || change.Partial {
			return nil
		}
		return locked.check(ctx)
	})
	return preview, err
}

func (c *conn) Stage(ctx context.Context, change drivers.Candidate) (diff, digest string, err error) {
	err = c.withLock(ctx, func(locked candidate) (err error) {
		if digest, err = locked.digest(ctx); err == nil {
			var filled drivers.Preview
			filled, err = locked.fill(ctx, change)
			diff = filled.Diff
		}
		if err != nil {
			locked.release(ctx)
			return err
		}
		c.staged = &staged{candidate: locked, name: change.Session, before: digest}
		return nil
	})
	return diff, digest, err
}

// inSession runs work on a session that is still pending.
func (c *conn) inSession(ctx context.Context, name string, work func(*staged) error) error {
	return c.client.Use(ctx, func(s *netconf.Session) error {
		if c.staged == nil || c.staged.name != name || c.staged.Session != s {
			return drivers.NotSent(fmt.Errorf("the session '%s' has ended with its connection", name))
		}
		return work(c.staged)
	})
}

func (c *conn) Configs(ctx context.Context, session string) (configs drivers.Configs, err error) {
	err = c.inSession(ctx, session, func(s *staged) error {
		configs, err = s.configs(ctx)
		return err
	})
	return configs, err
}

func (c *conn) Discard(ctx context.Context, session string) error {
	return c.client.Use(ctx, func(s *netconf.Session) error {
		if err := c.review(ctx, s); err != nil || c.staged == nil || c.staged.name != session {
			return err
		}
		if c.staged.unanswered {
			return fmt.Errorf("the device may still be committing it: our lost connection (pid %s) holds the lock", c.staged.ID)
		}
		c.drop(ctx)
		return nil
	})
}

func (c *conn) drop(ctx context.Context) {
	c.staged.release(ctx)
	c.staged = nil
}

// review forgets a session of an earlier connection, once it can no longer be committed.
func (c *conn) review(ctx context.Context, present *netconf.Session) error {
	if c.staged == nil || c.staged.Session == present {
		return nil
	}
	if c.staged.unanswered {
		locked, err := lock(ctx, present)
		held, isHeld := errors.AsType[*lockedError](err)
		switch {
		case err == nil:
			locked.unlock(ctx)
		case isHeld && (held.pid == c.staged.ID || held.pid == ""):
			return nil
		case !drivers.Rejected(err):
			return err
		}
	}
	c.staged = nil
	return nil
}

// fill loads a change, and returns its diffs.
func (c candidate) fill(ctx context.Context, change drivers.Candidate) (preview drivers.Preview, err error) {
	for i := range change.Texts {
		if err := c.load(ctx, change, i); err != nil {
			return drivers.Preview{}, err
		}
		if slices.Contains(change.DiffAfter, i) {
			diff, err := c.diff(ctx)
			if err != nil {
				return drivers.Preview{}, err
			}
			preview.Diffs = append(preview.Diffs, diff)
		}
	}
	preview.Diff, err = c.diff(ctx)
	return preview, err
}

func (c candidate) diff(ctx context.Context) (string, error) {
	reply, err := c.Call(ctx, netconf.Tag("get-configuration").With("compare", "rollback").With("rollback", "0").With("format", "text"))
	if err != nil {
		return "", err
	}
	if reply.First("configuration-information") == nil && reply.First("configuration-output") == nil {
		return "", errors.New("the device's reply has no diff in it")
	}
	return strings.TrimSpace(reply.First("configuration-output").Verbatim()), nil
}

func (c candidate) configs(ctx context.Context) (configs drivers.Configs, err error) {
	if configs.Running, err = c.read(ctx, show.Committed); err == nil {
		configs.Proposed, err = c.read(ctx, show.Candidate)
	}
	return configs, err
}

// check asks whether a commit would pass. It does not ask while a timer may be
// running, since Junos takes a commit check for a confirmation.
func (c candidate) check(ctx context.Context) error {
	commits, err := readHistory(ctx, c.Session)
	if err != nil || commits.mayBeTimed() {
		return err
	}
	_, err = c.Call(ctx, netconf.Tag("commit-configuration", netconf.Tag("check")))
	return renamed(err, "commit check")
}

// renamed gives a refused RPC the name that it has at the command line.
func renamed(err error, command string) error {
	if refusal, ok := errors.AsType[*netconf.Refusal](err); ok {
		refusal.Request = command
	}
	return err
}
