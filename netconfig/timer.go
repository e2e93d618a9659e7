package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// Confirm keeps the commit that is under a timer, and saves it. It does so over a
// new connection, which proves that the change has not cut us off.
func (h *Handle) Confirm(ctx context.Context, commitID string) error {
	timed, err := h.findTimed(ctx, commitID)
	if err != nil {
		return err
	}
	return h.confirm(ctx, timed)
}

func (h *Handle) confirm(ctx context.Context, timed timedCommit) error {
	notes, err := h.readJournal()
	switch {
	case err != nil:
		return err
	case notes.Open != nil && notes.Open.Refused != nil:
		return cmp.Or(h.dirty, errors.New("the device has refused an earlier change, which has yet to be looked into"))
	case notes.Last != nil && notes.Last.Session == timed.Name && notes.Last.Refused != nil:
		return fmt.Errorf("%w: the device has refused to confirm it", ErrNoCommit)
	case timed.State == drivers.Committed:
		return nil // confirmed before, and saved by recoverOnce if that was cut short
	}
	notes.Open = &entry{Session: timed.Name, Series: notes.series()}
	if notes.Last != nil && notes.Last.Session == timed.Name {
		*notes.Open = *notes.Last
	}
	notes.Open.Save = true
	if err := h.journal.Write(notes); err != nil {
		return fmt.Errorf("nothing was confirmed, since that could not be recorded: %w", err)
	}
	if err := h.fence(); err != nil {
		return err
	}

	graceCtx, done := withGrace(ctx)
	defer done()
	receipt, cause := timed.timer.Confirm(graceCtx, timed.Name)
	ctx = context.WithoutCancel(ctx)
	if receipt.Applied {
		h.timer, h.startedTimer = nil, false
		return h.finish(ctx, notes, receipt.Saved)
	}
	if receipt.Refused {
		notes.Open.After = cmp.Or(notes.Open.After, timed.digest)
		refused := h.takeBack(ctx, notes, nil, fmt.Errorf("its confirmation was refused: %w", cause))
		if refused.doubt == nil {
			refused.undone, h.timer, h.startedTimer = true, nil, false
			h.closeRefused(notes)
		}
		return refused
	}
	var state drivers.SessionState
	err = h.pollStatus(ctx, func(status drivers.Status, digest string) error {
		if state = stateOf(status, timed.Name); state == 0 && digest == timed.digest {
			state = drivers.Committed // no longer listed, but not undone either
		}
		return nil
	})
	switch {
	case err != nil:
		return h.unknown(cause, err, "To check, run net.confirm_commit again")
	case state == drivers.Committed:
		h.timer, h.startedTimer = nil, false
		return h.finish(ctx, notes, false)
	case state == drivers.UnderTimer: // the entry stays open, in case the request arrives late
		return fmt.Errorf("the commit is not confirmed, and its timer runs on: %w", cause)
	}
	h.writeJournal(journal{Last: notes.Last})
	return fmt.Errorf("the commit is not confirmed, and the device has undone it: %w", cause)
}

// Revert undoes the commit that is under a timer, without waiting for the timer.
func (h *Handle) Revert(ctx context.Context, commitID string) error {
	timed, err := h.findTimed(ctx, commitID)
	if err != nil {
		return err
	}
	if timed.State != drivers.UnderTimer {
		return fmt.Errorf("%w: it has been confirmed, and only net.rollback can undo it", ErrNoCommit)
	}
	if err := h.beforeChange(ctx, Intent{Sighting: Sighting{Config: h.history.printed, Digest: timed.digest}}); err != nil {
		return err
	}
	if err := h.fence(); err != nil {
		return err
	}
	graceCtx, done := withGrace(ctx)
	defer done()
	h.willChange()
	cause := timed.timer.Revert(graceCtx, timed.Name)
	if cause == nil {
		h.reverted(timed.Name)
		return nil
	}
	var state drivers.SessionState
	err = h.pollStatus(context.WithoutCancel(ctx), func(status drivers.Status, _ string) error {
		state = stateOf(status, timed.Name)
		return nil
	})
	switch {
	case err != nil:
		return h.unknown(cause, err, "Either way, the device undoes the change when its timer ends")
	case state != 0:
		return fmt.Errorf("the commit is not undone: %w", cause)
	}
	h.reverted(timed.Name)
	return nil
}

// reverted records that the device has undone the commit of a session.
func (h *Handle) reverted(session string) {
	h.timer, h.startedTimer = nil, false
	if notes, err := h.readJournal(); err == nil && notes.Last != nil && notes.Last.Session == session {
		notes.Last.RevertAt, notes.Last.SelfConfirmed = time.Time{}, false
		h.writeJournal(notes)
	}
}

// recoverTimed finds out what became of our last change, if its timer has ended without us.
// One that was confirmed on the device still has to be saved.
func (h *Handle) recoverTimed(ctx context.Context, status drivers.Status, last *entry) error {
	if _, running := timerOf(status); running || !last.awaitsConfirmation() {
		return nil
	}
	digest, err := h.digestAt(ctx, status)
	if err != nil {
		return err
	}
	switch stands := digest == last.After; {
	case stateOf(status, last.Session) == drivers.Committed && digest != last.Before, stands && !last.mayBeTimed():
		last.Save = true
	case stands: // the device may yet revert, and a save would keep the change
		return nil
	default:
		last.RevertAt, last.SelfConfirmed = time.Time{}, false
	}
	h.journal.unsaved = h.journal.unsaved || last.Save
	h.writeJournal(journal{Last: last})
	return nil
}

// timedCommit is a commit that is or was under a timer.
type timedCommit struct {
	drivers.Session
	timer  drivers.Timer
	digest string // of the config with the commit in it
}

// findTimed finds a commit by the id in its session's name, so any goproxy can.
// A live device's timer has that name only in our journal.
func (h *Handle) findTimed(ctx context.Context, commitID string) (timedCommit, error) {
	if h.writer == nil {
		return timedCommit{}, ErrReadOnly
	}
	timer, ok := h.writer.(drivers.Timer)
	if !ok {
		return timedCommit{}, errors.New(h.lacks("way to confirm or undo a commit that is under a timer"))
	}
	if err := errors.Join(h.acquire(ctx), h.awaitLease(ctx), h.writer.Close()); err != nil {
		return timedCommit{}, err
	}
	status, err := h.look(ctx)
	if err != nil {
		return timedCommit{}, err
	}
	for _, s := range status.Sessions {
		if name, ok := parseSession(s.Name); ok && name.id == commitID && s.State != drivers.Pending {
			digest, err := h.digestAt(ctx, status)
			return timedCommit{Session: s, timer: timer, digest: digest}, err
		}
	}
	if other, running := timerOf(status); running {
		return timedCommit{}, fmt.Errorf("%w, but %w", ErrNoCommit, &SessionError{other})
	}
	return timedCommit{}, fmt.Errorf("%w; if its timer has run out, the device has undone it", ErrNoCommit)
}
