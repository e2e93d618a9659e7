package junos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/junos/internal/show"
)

func (c *conn) Commit(ctx context.Context, commit drivers.Commit) (receipt drivers.CommitResult, err error) {
	fields := logField(keySession, commit.Session)
	if commit.Checkpoint != "" {
		fields += logField(keyCheckpoint, commit.Checkpoint)
	}
	err = c.inSession(ctx, commit.Session, func(s *staged) error {
		// The device keeps the old config by itself, so no commit fails for want of a checkpoint.
		receipt = drivers.CommitResult{Checkpointed: commit.Checkpoint != "", Before: s.before}
		if err := s.commit(ctx, fields, commit.RevertAfter); err != nil {
			s.unanswered = !drivers.Rejected(err) && !errors.Is(err, drivers.ErrNotSent)
			return err
		}
		receipt.Applied, receipt.Saved = true, commit.RevertAfter == 0
		receipt.After, _ = s.digest(ctx) // the commit stands without it
		s.unlock(ctx)
		c.staged = nil
		return nil
	})
	return receipt, err
}

// commit commits the candidate, with fields in its log message.
func (c candidate) commit(ctx context.Context, fields string, revertAfter time.Duration) error {
	var parts []netconf.Element
	if revertAfter > 0 {
		minutes := int((revertAfter + time.Minute - 1) / time.Minute)
		parts = append(parts, netconf.Tag("confirmed"), netconf.Leaf("confirm-timeout", strconv.Itoa(minutes)))
	}
	reply, err := c.Call(ctx, netconf.Tag("commit-configuration", append(parts, netconf.Leaf("log", logPrefix+fields))...))
	if err == nil && reply.First("ok") == nil && reply.First("commit-success") == nil {
		c.Close()
		return errors.New("the device did not say whether the commit succeeded")
	}
	return renamed(err, "commit")
}

// Confirm commits an unchanged candidate. The lock keeps others' edits out of it.
func (c *conn) Confirm(ctx context.Context, session string) (receipt drivers.CommitResult, err error) {
	err = c.underTimer(ctx, session, func(locked candidate) error {
		if err := locked.commit(ctx, logField(keyConfirms, session), 0); err != nil {
			receipt.Refused = drivers.Rejected(err)
			return err
		}
		_, sessions, err := readSessions(ctx, locked.Session)
		if err == nil && stateOf(sessions, session) != drivers.Committed {
			return errors.New("the timer ran out first")
		}
		receipt.Applied, receipt.Saved = err == nil, err == nil
		return err
	})
	return receipt, err
}

func (c *conn) Revert(ctx context.Context, session string) error {
	return c.underTimer(ctx, session, func(locked candidate) error {
		if err := locked.rollback(ctx, 1); err != nil {
			return err
		}
		// Had the timer run out just before, rollback 1 would be the change itself.
		if err := locked.expectTimer(ctx, session); err != nil {
			return err
		}
		return locked.commit(ctx, logField(keyReverts, session), 0)
	})
}

// underTimer runs work with the lock, if a session is under the timer.
func (c *conn) underTimer(ctx context.Context, session string, work func(candidate) error) error {
	return c.withLock(ctx, func(locked candidate) error {
		defer locked.release(ctx)
		if err := locked.expectTimer(ctx, session); err != nil {
			return err
		}
		return work(locked)
	})
}

func (c candidate) expectTimer(ctx context.Context, session string) error {
	_, sessions, err := readSessions(ctx, c.Session)
	if err == nil && stateOf(sessions, session) != drivers.UnderTimer {
		return fmt.Errorf("the session '%s' is not under a commit timer", session)
	}
	return err
}

// Restore refuses to undo a commit that was made while it waited for the lock,
// since the caller has judged the config without that.
func (c *conn) Restore(ctx context.Context, checkpoint string) (receipt drivers.CommitResult, err error) {
	judged, err := c.Digest(ctx)
	if err != nil {
		return receipt, drivers.NotSent(err)
	}
	err = c.withLock(ctx, func(locked candidate) error {
		defer locked.release(ctx)
		if present, err := locked.digest(ctx); err != nil {
			return drivers.NotSent(err)
		} else if present != judged {
			return drivers.NotSent(errors.New("someone else changed the config while we waited for the lock"))
		}
		if err := locked.loadCheckpoint(ctx, checkpoint); err != nil {
			return drivers.NotSent(err)
		}
		if err := locked.commit(ctx, logField(keyRestores, checkpoint), 0); err != nil {
			return err
		}
		receipt.Applied, receipt.Saved = true, true
		receipt.After, _ = locked.digest(ctx) // the commit stands without it
		return nil
	})
	return receipt, err
}

func (c *conn) ReadCheckpoint(ctx context.Context, checkpoint string) (config string, err error) {
	err = c.withLock(ctx, func(locked candidate) (err error) {
		defer locked.release(ctx)
		if err = locked.loadCheckpoint(ctx, checkpoint); err == nil {
			config, err = locked.read(ctx, show.Candidate)
		}
		return err
	})
	return config, err
}

// loadCheckpoint loads the config from before the last commit that names a checkpoint.
func (c candidate) loadCheckpoint(ctx context.Context, name string) error {
	commits, sessions, err := readSessions(ctx, c.Session)
	if err != nil {
		return err
	}
	if len(sessions) > 0 && sessions[0].State == drivers.UnderTimer {
		return fmt.Errorf("the session '%s' is under a commit timer", sessions[0].Name)
	}
	i := slices.IndexFunc(commits, func(r record) bool { return r.field(keyCheckpoint) == name })
	if i < 0 {
		return fmt.Errorf("the checkpoint '%s' is no longer in the device's commit history", name)
	}
	return c.rollback(ctx, commits[i].index+1)
}
