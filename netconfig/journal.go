package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"goproxy/drivers"
	"goproxy/internal/statedir"
)

// journal is what must outlive a process that changes a device. It holds no config.
type journal struct {
	// Open is a change that may have been sent, and was not seen through.
	Open *entry `json:"open,omitempty"`
	// Last is the latest change that went in.
	Last *entry `json:"last,omitempty"`
}

// entry is one change.
type entry struct {
	// Session is empty for a rollback.
	Session string `json:"session,omitempty"`
	// Began stands in for the id of a session, in a rollback and a Set.
	Began string `json:"began,omitempty"`
	// Checkpoint keeps the config from before the change, if it is set.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Before and After are the digests of that config and of the one that we
	// left, or empty if they are not known.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Save is set unless the change is waiting for confirmation.
	Save bool `json:"save,omitempty"`
	// Series is part of the names of later checkpoints. It changes when a former owner
	// is cut short, whose request may yet arrive and overwrite one.
	Series uint64 `json:"series,omitempty"`
	// RevertAt is set for a change under a timer that has no name on the device.
	RevertAt time.Time `json:"revert_at,omitzero"`
	// Edit is set until all the lines of a live edit are known to be in.
	Edit *editing `json:"edit,omitempty"`
	origin
}

// origin is what the journal knows of a change that was made from a [Draft].
type origin struct {
	Label
	// OnTrial is set if only its job would confirm it.
	OnTrial bool `json:"on_trial,omitempty"`
}

// precedes reports whether the change is known to be older than a job, whose id is its time.
func (e *entry) precedes(job string) bool {
	name, _ := parseSession(e.Session)
	began := cmp.Or(e.Began, name.id)
	return began != "" && began < job
}

// tookEffect reports whether a config with this digest may have the change in it.
func (e *entry) tookEffect(digest string) bool {
	if e.Session == "" {
		return digest == e.Before
	}
	return digest != e.Before
}

// journalVersion 1 had the same entries, in a file of one line.
const journalVersion = 2

func openJournal(shelf statedir.Shelf, address string) statedir.Log[journal] {
	return statedir.LogOn[journal](shelf, "journal", address, journalVersion)
}

// spareCheckpoint returns a name for the next checkpoint. Two names take turns,
// so that a commit that fails leaves the last one's checkpoint alone.
func (j journal) spareCheckpoint(installation string) string {
	name := sessionPrefix + "-" + installation + "-"
	if j.series() > 0 {
		name += strconv.FormatUint(j.series(), 10)
	}
	if j.Last != nil && j.Last.Checkpoint == name+"a" {
		return name + "b"
	}
	return name + "a"
}

func (j journal) series() uint64 { return cmp.Or(j.Last, &entry{}).Series }

func (h *Handle) readJournal() (journal, error) {
	notes, _, err := h.journal.Read()
	if errors.Is(err, statedir.ErrDamaged) {
		h.note(fmt.Sprintf("%v, so net.rollback cannot undo the last change", err))
		return journal{}, nil
	}
	return notes, h.checkRecords(err)
}

// writeJournal is for when the device has acted, and failing would not undo that.
func (h *Handle) writeJournal(notes journal) { h.noteUnwritten(h.journal.Write(notes)) }

func (h *Handle) noteUnwritten(err error) {
	if err != nil {
		h.note(fmt.Sprintf("the journal could not be brought up to date: %v", err))
	}
}

// recover sees through the change that an earlier job left open, if there is
// one, and reports whether there was. It must see status before any session is swept.
func (h *Handle) recover(ctx context.Context, status drivers.Status) (found bool, err error) {
	if !h.options.isOurs() {
		return false, nil // the open change may be the owner's, and under way
	}
	notes, err := h.readJournal()
	if err != nil || notes.Open == nil {
		return false, err
	}
	if name, _ := parseSession(notes.Open.Session); name.epoch < h.options.epoch() {
		notes.Last = cmp.Or(notes.Last, &entry{})
		notes.Last.Series, notes.Open.Series = h.options.epoch(), h.options.epoch()
	}
	if edit := notes.Open.Edit; edit != nil && h.live {
		if closed, err := h.recoverEdit(ctx, status, notes.Open); !closed {
			return false, err
		}
		notes.Open = edit.Earlier
		if h.writeJournal(notes); notes.Open == nil {
			return true, nil
		}
	}
	return true, h.recoverWhole(ctx, status, notes)
}

// recoverWhole sees through an open change that went in wholly or not at all.
func (h *Handle) recoverWhole(ctx context.Context, status drivers.Status, notes journal) error {
	open, state := notes.Open, stateOf(status, notes.Open.Session)
	if h.stager == nil && !h.live { // the entry may be from when this address spoke another transport
		open.Save, state = false, 0
	}
	_, timerRuns := timerOf(status)
	switch {
	case state == drivers.Pending && h.stager.Discard(ctx, open.Session) == nil:
		h.writeJournal(journal{Last: notes.Last})
		return nil
	case state == drivers.Pending:
		return fmt.Errorf("%w of an earlier commit: its session '%s' is pending, and could not be aborted", ErrUnknown, open.Session)
	case state == drivers.UnderTimer:
		open.Save = false
		h.writeJournal(journal{Last: open})
		return nil
	case timerRuns: // a save now would keep someone's unconfirmed change
		return nil
	}
	digest, err := h.digestAt(ctx, status)
	switch {
	case err != nil:
		return err
	case !open.tookEffect(digest):
		h.writeJournal(journal{Last: notes.Last})
		return nil
	case open.Session == setSession:
		h.note("an earlier Set was cut short, and the running config has changed since; it may not have been saved")
	case open.Session != "" && state != drivers.Committed && !h.live:
		open.Checkpoint = "" // the config has changed, but perhaps not by our hand
	}
	if open.Save && h.writer == nil {
		h.note("an earlier change may not have been saved; the next real run saves it")
		return nil
	}
	if open.Save {
		h.note("an earlier change was cut short, so the running config is saved now")
	}
	if err := h.finish(ctx, notes, false); err != nil {
		h.note(err.Error()) // failing here would keep out the change that cures it
	}
	return nil
}
