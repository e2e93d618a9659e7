package netconfig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// ErrNotFinal reports a running config that a reload or a commit timer may take away.
var ErrNotFinal = errors.New("the running config is not final")

// runningTimer is a commit timer that a job has found on the device.
type runningTimer struct {
	drivers.Session
	// abandoned is set if only the job that started it would confirm it, and that job has died.
	abandoned bool
}

// seeTimer remembers a running timer until this job ends it. That it runs out meanwhile
// would not make the job's earlier findings true.
func (h *Handle) seeTimer(status drivers.Status) {
	session, running := timerOf(status)
	if !running {
		return
	}
	h.timer = &runningTimer{Session: session}
	if notes, _ := h.readJournal(); notes.Last != nil && notes.Last.Session == session.Name {
		h.timer.abandoned = notes.Last.SelfConfirmed // we hold the lock, so its job is over
		if session.RevertAt.IsZero() {
			h.timer.RevertAt = notes.Last.RevertAt
		}
	}
}

// BuiltOnConfig reports whether the job has built on the device's config, as a load or a dry run of one does.
func (h *Handle) BuiltOnConfig() bool { return h.looked }

// Provisional reports whether the config was, or is, under a commit timer that this job has not ended.
func (h *Handle) Provisional() bool { return h.timer != nil || h.startedTimer }

// Caveat returns what to say in place of "Already configured.", or "" if that is the whole truth. It contacts nothing.
func (h *Handle) Caveat() string {
	switch {
	case h.timer != nil:
		return fmt.Sprintf("The running config has this, but is under a commit timer: unless that is confirmed, the device reverts %s.", h.timer.when())
	case h.startedTimer:
		return "The running config has this, but is under the commit timer that this job has started."
	case h.journal.unsaved:
		return "The running config has this, but is not saved."
	}
	return ""
}

// CheckFinal comes at the end of a job, and returns why the job must not pass for one
// whose config is on the device and saved. It contacts the device only if the journal
// has unfinished business that the job has not seen to.
func (h *Handle) CheckFinal(ctx context.Context) error {
	if h.needsLastLook() {
		h.upToDate = false
		if err := h.recoverOnce(ctx); err != nil {
			return fmt.Errorf("an earlier change may be unsaved or unconfirmed, and that could not be looked into: %w", err)
		}
	}
	const unsaved = "%w: goproxy has made a change that is not saved, so a reload would lose it; %w"
	switch timer := h.timer; {
	case h.dirty != nil:
		return h.dirty
	case timer != nil && timer.abandoned:
		return fmt.Errorf("%w: a job died before it confirmed its change, and the device reverts that %s, or the next real run does. %s",
			ErrNotFinal, timer.when(), h.howToSettle())
	case h.journal.unsaved && h.Provisional():
		return fmt.Errorf(unsaved, ErrNotFinal, errors.New("it cannot be saved under a commit timer. Confirm or cancel that commit, which saves it too"))
	case h.journal.unsaved && !h.unsavedOnPurpose:
		return fmt.Errorf(unsaved, ErrNotFinal, h.saveFault)
	case timer != nil && h.expectsFinal && !h.asksForTimer:
		return fmt.Errorf("%w: it is under a commit timer, and the device reverts %s, which may undo what this run found in place. %s",
			ErrNotFinal, timer.when(), h.howToSettle())
	case h.lostHeld != "":
		return errors.New(h.lostHeld)
	}
	return nil
}

// CheckFinalAsBefore is [Handle.CheckFinal] for a caller that cannot tell whether the job
// was a dry run. It writes only if an earlier call of the job could.
func (h *Handle) CheckFinalAsBefore(ctx context.Context) error {
	if !h.recovered {
		h = h.ReadOnly()
	}
	return h.CheckFinal(ctx)
}

func (h *Handle) needsLastLook() bool {
	if h.looked && (h.recovered || h.writer == nil) { // a timer that was in the way of the save may have been cancelled
		return h.journal.unsaved && h.saveFault == nil && !h.Provisional() && h.dirty == nil
	}
	notes, _, _ := h.journal.log.Read() // a fault in it is for a load to report
	return notes.Unsaved || notes.Open != nil || notes.Last.awaitsConfirmation()
}

func (t *runningTimer) when() string {
	if t.RevertAt.IsZero() {
		return "when the timer ends"
	}
	return "at " + t.RevertAt.UTC().Format(time.RFC3339)
}

func (h *Handle) howToSettle() string {
	name, byGoproxy := parseSession(h.timer.Name)
	if !byGoproxy {
		return "Have the commit confirmed or reverted on the device, and run again"
	}
	return fmt.Sprintf("To keep it: goproxy call --device %s net.confirm_commit %s. To undo it now: goproxy call --device %[1]s net.cancel_commit %[2]s",
		h.options.ID, name.id)
}
