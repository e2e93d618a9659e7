package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/drivers"
)

// refusal marks the journal entry of a change that the device has refused, and may have carried
// out in part. Such an entry never has Save set.
type refusal struct {
	// Lines are keyed hashes of the lines that the change may have added or removed.
	Lines []string `json:"lines,omitempty"`
}

// refusedError reports a commit or confirmation that the device has refused.
type refusedError struct {
	cause error
	// undone is set if it had left something, and doubt unless the config is known to be as before.
	undone bool
	doubt  error
}

func (e *refusedError) Error() string {
	switch {
	case e.doubt != nil:
		return fmt.Sprintf("the commit failed: %v; %v", e.cause, e.doubt)
	case e.undone:
		return fmt.Sprintf("the commit failed: %v; what it had changed was undone, and nothing was saved", e.cause)
	}
	return notApplied(e.cause).Error()
}

func (e *refusedError) Unwrap() error { return e.cause }

// leftError reports what a refused change may have left, and goproxy cannot take back.
type leftError struct {
	why        string
	diff       string // from the config before the change, if that is known
	checkpoint string
}

const mayBeOthers = "that might undo someone else's edit"

func (e *leftError) Error() string {
	message := fmt.Sprintf("the running config is not as before, and was not put back, since %s. goproxy has not saved it, and makes no change "+
		"until you undo it or save it on the device", e.why)
	if e.checkpoint != "" {
		message += fmt.Sprintf("; net.rollback force=True undoes all that was done since the checkpoint '%s'", e.checkpoint)
	}
	if e.diff != "" {
		message += ". This is left:\n" + e.diff
	}
	return message
}

// enterRefusal records that the journal's open change must never be saved. It comes before any further request.
func (h *Handle) enterRefusal(notes journal, lines []string) {
	notes.Open.Save, notes.Open.Refused = false, &refusal{Lines: lines}
	h.writeJournal(notes)
}

// takeBack sees through a commit that the device has just refused. Unless that ends in doubt, the caller closes the entry.
func (h *Handle) takeBack(ctx context.Context, notes journal, lines []string, cause error) *refusedError {
	h.enterRefusal(notes, lines)
	undone, err := h.undoRefused(ctx, notes.Open, true)
	return &refusedError{cause: cause, undone: undone, doubt: h.keepOut(err)}
}

// keepOut stops further changes, whose save would keep what a refused one has left. It returns what to tell.
func (h *Handle) keepOut(err error) error {
	if err == nil {
		return nil
	}
	if left, ok := errors.AsType[*leftError](err); ok {
		h.showing(left.diff)
		h.dirty = fmt.Errorf("the device has refused a change, after which %w", &leftError{why: left.why, checkpoint: left.checkpoint})
		return err
	}
	h.upToDate = false
	h.Lose(fmt.Errorf("not tried, since the device stopped answering: %w", err))
	return fmt.Errorf("whether it has left anything is not known, since asking the device failed: %w. goproxy has saved nothing, and the next real run looks into it", err)
}

// recoverRefused sees through a refused change that an earlier job left open.
func (h *Handle) recoverRefused(ctx context.Context, notes journal) error {
	undone, err := h.undoRefused(context.WithoutCancel(ctx), notes.Open, false)
	if _, left := errors.AsType[*leftError](err); left {
		if saved, readErr := h.isSavedAndFinal(ctx); readErr != nil {
			return readErr
		} else if !saved {
			h.dirty = fmt.Errorf("the device has refused an earlier change, after which %w", h.keepOut(err))
			h.note(h.dirty.Error())
			return nil
		}
		h.note("the device has refused an earlier change, and the config has been saved since; it is left as it is")
	} else if err != nil {
		return err
	}
	if undone {
		h.note("the device has refused an earlier change, and what that had left has been undone")
	}
	h.closeRefused(notes)
	return nil
}

func (h *Handle) isSavedAndFinal(ctx context.Context) (bool, error) {
	seen, err := h.readBack(ctx)
	if err != nil || seen.timerRuns {
		return false, err
	}
	if err = h.compareStartup(ctx, seen.running); errors.Is(err, errStartupDiffers) || drivers.Rejected(err) {
		return false, nil
	}
	return err == nil, err
}

// closeRefused closes the open entry. If that was a confirmation, its commit no longer waits for one.
func (h *Handle) closeRefused(notes journal) {
	if last := notes.Last; last != nil && last.Session == notes.Open.Session && last.Session != setSession {
		last.RevertAt, last.SelfConfirmed, last.Refused = time.Time{}, false, &refusal{}
	}
	h.writeJournal(journal{Last: notes.Last})
}

// undoRefused brings back the config from before a refused change, and reports whether there was anything to undo.
// It goes by the digest, since a device may list such a session in any state. justNow is set in the job that sent the change.
func (h *Handle) undoRefused(ctx context.Context, change *entry, justNow bool) (undone bool, _ error) {
	status, digest, err := h.observe(ctx)
	if err != nil {
		return false, err
	}
	state := stateOf(status, change.Session)
	switch {
	case state == drivers.Pending && h.stager != nil && h.stager.Discard(ctx, change.Session) != nil:
		h.upToDate = false // the session will be swept
	case state == drivers.UnderTimer:
		undone = digest != change.Before
		if status, digest, err = h.abortTimer(ctx, change); err != nil {
			return false, err
		}
	}
	if digest == change.Before || change.Before == "" && digest != change.After {
		return undone, nil
	}
	restorer, canRestore := h.writer.(drivers.Restorer)
	switch _, timerRuns := timerOf(status); {
	case change.Checkpoint == "":
		return false, &leftError{why: "there is no checkpoint"}
	case h.writer == nil:
		return false, &leftError{why: "only a real run does that"}
	case !canRestore:
		return false, &leftError{why: h.lacks("checkpoints")}
	case timerRuns:
		return false, &leftError{why: "another commit is under a timer"}
	}
	left, err := h.sinceCheckpoint(ctx, restorer, change.Checkpoint)
	ours, others := h.countKnown(left, change.Refused.Lines)
	switch {
	case digest == change.After, justNow && drivers.Rejected(err): // nobody else has had a hand in it, or the time to
	case err != nil:
		return false, &leftError{why: err.Error(), checkpoint: change.Checkpoint}
	case left == "", ours == 0 && state == drivers.Pending:
		return undone, nil
	case others > 0:
		return false, &leftError{why: mayBeOthers, diff: left, checkpoint: change.Checkpoint}
	}
	return true, h.restoreUnsaved(ctx, restorer, change)
}

// observe returns the device's status and digest.
func (h *Handle) observe(ctx context.Context) (status drivers.Status, digest string, err error) {
	err = h.pollStatus(ctx, func(s drivers.Status, d string) error {
		status, digest = s, d
		return nil
	})
	return status, digest, err
}

// undoTries is how often a request that takes a change back is sent. Unlike a commit, it may be repeated without harm.
const undoTries = 3

// abortTimer ends a change's timer, and returns the device's status and digest after that.
func (h *Handle) abortTimer(ctx context.Context, change *entry) (status drivers.Status, digest string, err error) {
	const wait = "; the device undoes it when its timer ends"
	timer, ok := h.writer.(drivers.Timer)
	if !ok {
		return status, "", &leftError{why: "this run cannot abort a commit timer" + wait}
	}
	failure := errors.New("it is still running")
	for range undoTries {
		if err := h.fence(); err != nil {
			return status, "", err
		}
		h.willChange()
		failure = cmp.Or(timer.Revert(ctx, change.Session), failure)
		if status, digest, err = h.observe(ctx); err != nil || stateOf(status, change.Session) != drivers.UnderTimer {
			return status, digest, err
		}
	}
	return status, "", &leftError{why: fmt.Sprintf("its timer could not be aborted (%v)%s", failure, wait)}
}

// restoreUnsaved brings back a change's checkpoint, and checks that it is back.
func (h *Handle) restoreUnsaved(ctx context.Context, restorer drivers.Restorer, change *entry) error {
	var failure error
	for try := 0; try < undoTries && !drivers.Rejected(failure); try++ {
		if err := h.fence(); err != nil {
			return err
		}
		h.willChange()
		if undoer, ok := restorer.(drivers.Undoer); ok {
			failure = undoer.Undo(ctx, change.Checkpoint)
		} else {
			_, failure = restorer.Restore(ctx, change.Checkpoint)
		}
		if _, digest, err := h.observe(ctx); err != nil || digest == change.Before {
			return err
		}
		if failure == nil {
			break // what differs now may be someone's new edit
		}
	}
	left, err := h.sinceCheckpoint(ctx, restorer, change.Checkpoint)
	if err == nil && left == "" {
		return nil
	}
	failure = cmp.Or(failure, errors.New("the config still differs from it"))
	return &leftError{why: fmt.Sprintf("the checkpoint could not be restored (%v)", failure), diff: left, checkpoint: change.Checkpoint}
}

// sinceCheckpoint returns the diff from a checkpoint to the running config.
func (h *Handle) sinceCheckpoint(ctx context.Context, reader drivers.CheckpointReader, name string) (string, error) {
	old, err := reader.ReadCheckpoint(ctx, name)
	if err != nil {
		return "", fmt.Errorf("the checkpoint could not be read (%w)", err)
	}
	running, err := h.running(ctx)
	if err != nil {
		return "", fmt.Errorf("the running config could not be read (%w)", err)
	}
	return h.Diff(old, running), nil
}

// knownLines returns a hash of each line of a load and of its diff. They are without their sections, which a device's diff may leave out.
func (h *Handle) knownLines(l load, diff string) (hashes []string) {
	var unsigned strings.Builder
	for line := range strings.Lines(diff) {
		unsigned.WriteString(strings.TrimLeft(line, "+-"))
	}
	// Our own diffs spell some lines differently, such as a range of VLANs.
	for line := range strings.Lines(diff + "\n" + h.Diff("", unsigned.String())) {
		hashes = append(hashes, h.hashLine(tidy(strings.TrimLeft(line, "+-"))))
	}
	for _, command := range slices.Concat(l.texts...) {
		hashes = append(hashes, h.hashLine(tidy(command.Text)))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// countKnown counts the lines that a diff changes which are among the [Handle.knownLines], and those that are not.
func (h *Handle) countKnown(diff string, known []string) (ours, others int) {
	for line := range netChanges(diff) {
		if _, found := slices.BinarySearch(known, h.hashLine(tidy(line))); found {
			ours++
		} else {
			others++
		}
	}
	return ours, others
}

// rollBackRefused is the rollback of a refused commit that no job could take back by itself.
func (h *Handle) rollBackRefused(ctx context.Context, notes journal) error {
	restorer, ok := h.writer.(drivers.Restorer)
	if !ok || notes.Open.Checkpoint == "" {
		return h.dirty
	}
	if _, err := h.checkNoConflict(ctx, ""); err != nil {
		return err
	}
	if err := h.restoreUnsaved(context.WithoutCancel(ctx), restorer, notes.Open); err != nil {
		return fmt.Errorf("the rollback failed: %w", h.keepOut(err))
	}
	h.dirty = nil
	h.closeRefused(notes)
	return nil
}
