package netconfig

import (
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

var (
	// ErrReadOnly is the answer to any attempt to write through a read-only [Handle].
	ErrReadOnly = errors.New("a dry run cannot change the device")
	// ErrBusy reports that a job's wait for the device ran out.
	ErrBusy = errors.New("the device is busy")
	// ErrMoved reports that the running config is no longer the one that a change was made for.
	ErrMoved = errors.New("someone else has changed the running config")
	// ErrUnknown reports that the device could not be asked what became of a change.
	ErrUnknown = errors.New("the outcome is unknown")
	// ErrNotSaved reports a change that is in the running config only. Each later
	// job that may write tries to save it.
	ErrNotSaved = errors.New("the change is committed but not saved")
	// ErrOverwrote reports an edit that was made in the instant before our
	// commit, which may have undone it.
	ErrOverwrote = errors.New("the change is committed, but may have undone an edit that someone made just before it")
	// ErrNotChanged reports that the journal knows of no commit by a job, nor of a later one.
	ErrNotChanged = errors.New("this state folder has no record of a commit by that job, and so no checkpoint; exec commands, such as those of net.cli, leave none")
	// ErrNoCommit reports that no commit of the given id is under a timer.
	ErrNoCommit = errors.New("no such commit is waiting for confirmation")
)

// SessionError reports a session on the device that stands in the way of a commit.
type SessionError struct {
	drivers.Session
}

func (e *SessionError) Error() string {
	ours, isOurs := parseSession(e.Name)
	if e.State == drivers.Pending {
		return fmt.Sprintf("the config session '%s' is pending on the device, and whichever is committed later would undo the other; "+
			"have it committed or aborted, or set optional_args:lock_disable", e.Name)
	}
	message := fmt.Sprintf("the session '%s' is under a commit timer", e.Name)
	if e.Name == "" {
		message = "a change that is not ours, or that others have edited since, is under the device's timer"
	}
	if !e.RevertAt.IsZero() {
		message += " until " + e.RevertAt.UTC().Format(time.RFC3339)
	}
	if isOurs {
		return fmt.Sprintf("%s; first run net.confirm_commit %s or net.cancel_commit %[2]s", message, ours.id)
	}
	return message + "; it must first be confirmed or reverted"
}
