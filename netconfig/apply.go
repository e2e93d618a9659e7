package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// Apply loads a change and, if it makes a difference, commits it. Unless it is
// under a timer, it is saved too. What this job has asked to [Handle.Hold] goes
// into the same commit.
func (h *Handle) Apply(ctx context.Context, change Change) (Result, error) {
	if h.writer == nil {
		return Result{}, ErrReadOnly
	}
	h.expectsFinal = true
	l, settled, err := h.loadUnlessSettled(ctx, h.ownHeld, change)
	if settled {
		return Result{}, nil
	}
	if err == nil {
		err = h.checkDisplaced(ctx, h.ownHeld, change)
	}
	waiting := h.Waiting()
	var result Result
	// Whatever comes of this commit, that text must not go into a later one.
	if err = errors.Join(err, h.dropOwnHeld()); err == nil {
		result, err = h.apply(ctx, l)
	}
	if waiting != "" && err != nil && !result.Committed && !errors.Is(err, ErrUnknown) {
		h.noteDropped()
	}
	return result, err
}

func (h *Handle) apply(ctx context.Context, l load) (result Result, err error) {
	if err := h.survey(ctx); err != nil {
		return Result{}, err
	}
	var (
		moves    moves
		hindered bool
	)
	err = h.patiently(ctx, func() (err error) {
		if hindered { // asking is cheaper than loading again
			if _, err := h.clearance(ctx, ""); err != nil {
				return err
			}
		}
		hindered = true
		switch {
		case h.stager != nil:
			result, err = h.attempt(ctx, l, &moves)
		case h.live:
			result, err = h.attemptEdit(ctx, l)
		default:
			result, err = h.attemptSet(ctx, l)
		}
		return err
	})
	h.startedTimer = h.startedTimer || result.CommitID != ""
	return result, err
}

// attempt takes a load through one session.
func (h *Handle) attempt(ctx context.Context, l load, moves *moves) (Result, error) {
	session := h.newSession()
	lingerCtx, done := lingering(ctx)
	defer done()
	diff, digest, err := h.stage(lingerCtx, l, session)
	if err != nil {
		return Result{}, h.failedLoad(ctx, session.String(), err)
	}
	if diff == "" {
		if err := h.discard(ctx, session.String(), nil); err != nil {
			h.surveyed = false // nothing had to change all the same, and the session will be swept
		}
		return Result{}, nil
	}

	c := &commit{Handle: h, load: l, session: session, before: digest}
	if err := c.prepare(ctx, diff, moves); err != nil {
		if errors.Is(err, ErrMoved) {
			diff = "" // it may show the undoing of someone else's lines
		}
		return Result{Diff: diff}, h.abandon(ctx, session.String(), c.withdraw(err))
	}
	result := Result{Diff: diff}
	started := time.Now()
	result.Committed, err = c.send(ctx)
	if l.RevertAfter > 0 && (result.Committed || errors.Is(err, ErrUnknown)) {
		result.CommitID, result.RevertAt = session.id, started.Add(l.RevertAfter)
	}
	return result, err
}

// commit is a staged load on its way into the running config.
type commit struct {
	*Handle
	load    load
	session sessionName
	before  string // the digest of the config that the session was opened on

	notes   journal
	earlier *journal // as it was before this commit was entered, once it has been
}

// prepare makes the last checks. The look at the device comes last, so that as
// little as possible can happen between it and the commit.
func (c *commit) prepare(ctx context.Context, diff string, moves *moves) (err error) {
	if c.load.Base != "" && c.load.Base != c.before {
		return fmt.Errorf("%w since this change was derived from it; nothing was changed", ErrMoved)
	}
	var refusal error
	if c.needsGuard(c.load, diff) {
		configs, err := c.stager.Configs(ctx, c.session.String())
		if err != nil {
			return err
		}
		refusal = c.guard(c.load, configs)
	}
	if refusal == nil {
		if err := c.enter(); err != nil {
			return err
		}
	}
	status, err := c.clearance(ctx, c.session.String())
	if err != nil {
		return err
	}
	digest, err := c.digestAt(ctx, status)
	if err != nil {
		return err
	}
	if digest != c.before || stateOf(status, c.session.String()) != drivers.Pending {
		return moves.add()
	}
	if refusal != nil {
		return refusal
	}
	return cmp.Or(context.Cause(ctx), c.fence())
}

// enter writes the commit into the journal before it is sent.
func (c *commit) enter() (err error) {
	if c.notes, err = c.readJournal(); err != nil {
		return err
	}
	entry := &entry{Session: c.session.String(), Before: c.before, Save: c.load.RevertAfter == 0, Series: c.notes.series(), origin: c.load.origin}
	if c.load.RevertAfter > 0 {
		entry.RevertAt = time.Now().Add(c.load.RevertAfter)
	}
	if _, ok := c.writer.(drivers.Restorer); ok {
		entry.Checkpoint = c.notes.spareCheckpoint(c.options.Installation)
	}
	earlier := c.notes
	c.notes.Open = entry
	if err := c.checkRecords(c.journal.Write(c.notes)); err != nil {
		return fmt.Errorf("nothing was changed, since the commit could not be recorded: %w", err)
	}
	c.earlier = &earlier
	return nil
}

// withdraw takes a commit that did not happen out of the journal, and returns cause.
func (c *commit) withdraw(cause error) error {
	if c.earlier != nil {
		c.writeJournal(*c.earlier)
	}
	return cause
}
