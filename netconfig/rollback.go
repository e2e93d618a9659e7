package netconfig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// Rollback brings back and saves the running config from before our last commit.
// If others may have changed the config since, it refuses with [ErrMoved] unless
// it is forced. Doing it again changes nothing.
func (h *Handle) Rollback(ctx context.Context, force bool) error {
	if h.writer == nil {
		return ErrReadOnly
	}
	restorer, _ := h.writer.(drivers.Restorer)
	if !h.CanRollBack() {
		return errors.New("there is nothing to roll back to: " + h.lacks("checkpoints"))
	}
	if err := h.survey(ctx); err != nil {
		return err
	}
	notes, err := h.readJournal()
	if err != nil {
		return err
	}
	if h.tangled != nil && notes.Open != nil {
		return h.untangle(ctx, notes, force)
	}
	last := notes.Last
	if last == nil || last.Checkpoint == "" {
		return errors.New("there is no commit of ours with a checkpoint to roll back to")
	}
	var present string
	err = h.patiently(ctx, func() error {
		status, err := h.clearance(ctx, "")
		if err == nil {
			present, err = h.digestAt(ctx, status)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case present == last.Before:
		h.note("the running config is already the one from before our last commit")
		return nil
	case last.After == "" && !force:
		return fmt.Errorf("our last commit was cut short, so it may be that %w since; to roll back all the same, give force=True", ErrMoved)
	case present != last.After && !force:
		return fmt.Errorf("%w since our last commit, and a rollback would undo that too; to go ahead, give force=True", ErrMoved)
	}

	earlier := notes
	notes.Open = &entry{Began: NewID(time.Now()), Checkpoint: last.Checkpoint, Before: last.Before, After: last.Before, Save: true, Series: last.Series}
	notes.Open.Job = last.Job
	if err := h.journal.Write(notes); err != nil {
		return fmt.Errorf("nothing was changed, since the rollback could not be recorded: %w", err)
	}
	if err := h.fence(); err != nil {
		return err
	}
	if !h.live {
		return h.restore(ctx, restorer, earlier, notes, present)
	}
	if err := h.undoByName(ctx, notes.Open); err != nil {
		if !errors.Is(err, ErrUnknown) {
			h.writeJournal(earlier)
		}
		return err
	}
	return h.finish(context.WithoutCancel(ctx), notes, false)
}

// CanRollBack reports whether the connection keeps checkpoints.
func (h *Handle) CanRollBack() bool {
	_, restores := h.inspector.(drivers.Restorer)
	return restores || h.live
}

// RollbackJob is [Handle.Rollback] for the draft that a job applied, and returns
// what it has changed. It refuses if we have made a later commit.
func (h *Handle) RollbackJob(ctx context.Context, job string, force bool) (diff string, _ error) {
	if h.writer == nil {
		return "", ErrReadOnly
	}
	present, err := h.NewDraft(ctx) // which undoes a trial that the job left
	if err != nil {
		return "", err
	}
	switch last := present.last; {
	case last.Job != job && (last.Session == "" && last.Checkpoint == "" || last.precedes(job)):
		return "", ErrNotChanged
	case last.Job != job:
		return "", errors.New("goproxy's last commit on the device is not that job's, and it can undo only the last")
	case last.Before == present.base:
		return "", nil
	}
	tracked, err := h.Track(ctx, func() error { return h.Rollback(ctx, force) })
	if tracked.Sent && tracked.Diff == "" && err == nil { // only the digest tells them apart
		tracked.Diff = "(the config from before job " + job + ")"
	}
	return tracked.Diff, err
}

// restore carries out the journal's open rollback, on a config whose digest is present.
func (h *Handle) restore(ctx context.Context, restorer drivers.Restorer, earlier, notes journal, present string) error {
	lingerCtx, done := lingering(ctx)
	defer done()
	h.willChange()
	receipt, cause := restorer.Restore(lingerCtx, notes.Open.Checkpoint)
	ctx = context.WithoutCancel(ctx)
	if !receipt.Applied && (drivers.Rejected(cause) || errors.Is(cause, drivers.ErrNotSent)) {
		h.writeJournal(earlier)
		return fmt.Errorf("the rollback failed, and nothing was changed: %w", cause)
	}
	if !receipt.Applied {
		err := h.inquire(ctx, func(_ drivers.Status, digest string) error {
			receipt.After = digest
			return nil
		})
		if err != nil {
			return h.unknown(cause, err, "To check, run net.rollback again, which does no harm")
		}
		if receipt.After == present { // the entry stays open, in case the request arrives late
			return fmt.Errorf("the rollback failed, and so far nothing has changed: %w", cause)
		}
	}
	err := h.finish(ctx, notes, receipt.Saved)
	if receipt.After != "" && receipt.After != notes.Open.Before {
		err = errors.Join(err, errors.New("the device has restored the checkpoint, but its config is not the one from before our last commit; look the config over"))
	}
	return err
}
