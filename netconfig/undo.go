package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// editing is the part of a journal entry that says its lines may be in only partly.
// Such an entry never has Save set, so a release that does not know it saves nothing.
type editing struct {
	// Lines are keyed hashes of the lines that the edit may add or remove.
	Lines []string `json:"lines,omitempty"`
	// Unseen is set if the device showed no sign of the edit after its reply was lost.
	Unseen bool `json:"unseen,omitempty"`
	// Earlier is the entry that was open before, whose save is still due.
	Earlier *entry `json:"earlier,omitempty"`
}

// timerSlack allows for a device that rounds its timer up to whole minutes.
const timerSlack = 2 * time.Minute

// mayBeTimed reports whether a timer that is running now may be this change's.
func (e *entry) mayBeTimed() bool { return time.Now().Before(e.RevertAt.Add(timerSlack)) }

// undo brings back a change's checkpoint, which holds the config old, and ends
// the change's timer. Unlike an edit, this may be repeated without harm.
func (h *Handle) undo(ctx context.Context, change *entry, old string) error {
	estimator, err := h.findEstimator()
	if err != nil {
		return err
	}
	var failure error
	for try := 0; ; try++ {
		seen, err := h.readBack(ctx)
		timer, hasTimer := h.writer.(drivers.Timer)
		timed := hasTimer && seen.timerRuns && change.mayBeTimed()
		switch {
		case err != nil:
			return err
		case !timed && (seen.digest == change.Before || estimator.Diff(old, seen.running) == ""):
			return nil
		case try == undoTries:
			failure = cmp.Or(failure, errors.New("the running config still differs from it"))
			return fmt.Errorf("the checkpoint '%s' could not be restored: %v", change.Checkpoint, failure) //nolint:errorlint // it is no line of the change
		case h.fence() != nil:
			return ErrNotOwner
		}
		h.willChange()
		if timed {
			failure = timer.Revert(ctx, change.Session)
		} else {
			failure = h.editor.Undo(ctx, change.Checkpoint)
		}
	}
}

// recoverEdit takes back an edit that an earlier job left half done, if that
// undoes nothing else. It reports whether the entry can be closed.
func (h *Handle) recoverEdit(ctx context.Context, status drivers.Status, open *entry) (bool, error) {
	if open.Checkpoint == "" {
		return true, nil // no line was sent
	}
	_, timerRuns := timerOf(status)
	digest, err := h.digestAt(ctx, status)
	if err != nil || digest == open.Before && (!timerRuns || !open.mayBeTimed()) {
		return err == nil, err
	}
	if h.editor == nil {
		h.dirty = errors.New("an earlier change was cut short, and part of it may be running, unsaved; the next real run looks into it")
		h.note(h.dirty.Error())
		return false, nil
	}
	estimator, err := h.findEstimator()
	if err != nil {
		return false, err
	}
	running, err := h.running(ctx)
	if err != nil {
		return false, err
	}
	old, err := h.editor.ReadCheckpoint(ctx, open.Checkpoint)
	if drivers.Rejected(err) {
		return h.leaveDirty(ctx, estimator, running, fmt.Sprintf("its checkpoint cannot be read (%v)", err))
	} else if err != nil {
		return false, err
	}
	ours, others := h.sortLines(estimator.Diff(old, running), open.Edit.Lines)
	switch {
	case ours == 0 && others > 0 && open.Edit.Unseen:
		return true, nil
	case ours > 0 && open.SelfConfirmed && timerRuns && open.mayBeTimed(): // its timer would undo the other lines too
	case others > 0 || timerRuns && !open.mayBeTimed():
		return h.leaveDirty(ctx, estimator, running, fmt.Sprintf("the running config differs from its checkpoint '%s' by more than that change", open.Checkpoint))
	}
	if err := h.undo(context.WithoutCancel(ctx), open, old); err != nil {
		return false, fmt.Errorf("an earlier change was cut short, and %w", err)
	}
	h.note("an earlier change was cut short, so the config from before it has been restored")
	return true, nil
}

// leaveDirty keeps out further changes, whose save would keep half an edit,
// until a person has undone it or has saved the config as it is.
func (h *Handle) leaveDirty(ctx context.Context, estimator drivers.Estimator, running, why string) (closed bool, err error) {
	startup, err := h.inspector.Config(ctx, drivers.Startup)
	if err != nil {
		return false, err
	}
	if estimator.Diff(startup, running) == "" {
		h.note("an earlier change was cut short, and someone has saved the config since; it is left as it is")
		return true, nil
	}
	h.dirty = fmt.Errorf("%w of an earlier change: it was cut short, and %s. Nothing was saved or undone. Look the config over; "+
		"then save it on the device to keep it, or run net.rollback force=True to undo all that was done since the checkpoint", ErrUnknown, why)
	h.note(h.dirty.Error())
	return false, nil
}

// rollBackDirty is the rollback of an edit that no job could take back by itself.
func (h *Handle) rollBackDirty(ctx context.Context, notes journal, force bool) error {
	if !force {
		return h.dirty
	}
	open := notes.Open
	if open.Refused != nil {
		return h.rollBackRefused(ctx, notes)
	}
	if !open.mayBeTimed() { // the save would keep someone's unconfirmed change
		if _, err := h.checkNoConflict(ctx, ""); err != nil {
			return err
		}
	}
	if err := h.undoByName(ctx, open); err != nil {
		return err
	}
	h.dirty = nil
	notes.Open = &entry{Checkpoint: open.Checkpoint, Before: open.Before, After: open.Before, Save: true, Series: open.Series}
	h.writeJournal(notes)
	return h.finish(context.WithoutCancel(ctx), notes, false)
}

// undoByName is undo for a config that only the device still has.
func (h *Handle) undoByName(ctx context.Context, change *entry) error {
	old, err := h.editor.ReadCheckpoint(ctx, change.Checkpoint)
	if err != nil {
		return fmt.Errorf("the rollback failed, and nothing was changed: %w", err)
	}
	if err := h.undo(context.WithoutCancel(ctx), change, old); err != nil {
		h.upToDate = false
		return fmt.Errorf("%w of the rollback: %w. Nothing was saved; to check, run net.rollback again", ErrUnknown, err)
	}
	return nil
}

// nameTimer gives a device's nameless timer the name of the change that started
// it, and lists a change that we have confirmed, as a device with sessions would.
// Only the config can show whose a timer is, so one with others' edits in it is not ours.
func (h *Handle) nameTimer(ctx context.Context, status *drivers.Status) (err error) {
	notes, _, _ := h.journal.Read() // a fault in it is reported by recover
	if last := notes.Last; last != nil && last.Save && !last.RevertAt.IsZero() {
		status.Sessions = append(status.Sessions, drivers.Session{Name: last.Session, State: drivers.Committed})
	}
	change := cmp.Or(notes.Open, notes.Last)
	if change == nil || change.RevertAt.IsZero() || change.Edit != nil || change.Save && notes.Open == nil {
		return nil
	}
	for i, s := range status.Sessions {
		if s.State != drivers.UnderTimer {
			continue
		}
		if status.Digest, err = h.digestAt(ctx, *status); err != nil {
			return err
		}
		if status.Digest == change.After || change.After == "" && change.mayBeTimed() {
			status.Sessions[i].Name, status.Sessions[i].RevertAt = change.Session, cmp.Or(s.RevertAt, change.RevertAt)
		}
	}
	return nil
}
