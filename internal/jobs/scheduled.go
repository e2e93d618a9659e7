package jobs

import (
	"errors"
	"slices"
	"time"

	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// Commit is a change that waits for its time. Its text may hold secrets, so it
// is kept apart from the history, and deleted after use.
type Commit struct {
	ID     string    `json:"id"`
	Device string    `json:"device"`
	At     time.Time `json:"at"`

	Text         string        `json:"text"`
	Replace      bool          `json:"replace,omitempty"`
	Base         string        `json:"base,omitempty"`
	RevertAfter  time.Duration `json:"revert_after,omitempty"`
	AllowLockout bool          `json:"allow_lockout,omitempty"`
}

// NewCommit returns a change that is to be made on a device at some time.
func NewCommit(id, device string, at time.Time, change netconfig.Change) Commit {
	return Commit{
		ID: id, Device: device, At: at,
		Text: change.Text, Replace: change.Replace, Base: change.Base, RevertAfter: change.RevertAfter, AllowLockout: change.AllowLockout,
	}
}

// Change returns what the commit loads.
func (c Commit) Change() netconfig.Change {
	return netconfig.Change{Text: c.Text, Replace: c.Replace, Base: c.Base, RevertAfter: c.RevertAfter, AllowLockout: c.AllowLockout}
}

// maxLate is how long after its time a commit is still made. By then its
// maintenance window may well be over.
const maxLate = time.Hour

// IsMissed reports whether it is too late to make the commit.
func (c Commit) IsMissed() bool { return time.Since(c.At) > maxLate }

// Scheduled is the commits that wait on one device. Whoever changes them holds
// that device's lock.
type Scheduled struct {
	record statedir.Record[[]Commit]
}

const (
	scheduledKind    = "scheduled"
	scheduledVersion = 1
	// maxScheduled is how many commits may wait on one device.
	maxScheduled = 1000
)

// ScheduledOn names the commits that wait on a device. It touches no file.
func ScheduledOn(shelf statedir.Shelf, device string) Scheduled {
	return Scheduled{statedir.On[[]Commit](shelf, scheduledKind, device, scheduledVersion)}
}

// DevicesWithCommits lists the devices that have commits waiting.
func DevicesWithCommits(shelf statedir.Shelf) ([]string, error) {
	return shelf.Keys(scheduledKind)
}

// List returns the commits, the earliest first.
func (s Scheduled) List() ([]Commit, error) {
	commits, _, err := s.record.Read()
	return commits, err
}

// Add stores a commit durably, and returns the one that stands. A change that is
// waiting already is not doubled: it keeps its id, and the earlier of the times.
func (s Scheduled) Add(commit Commit) (Commit, error) {
	commits, err := s.List()
	if err != nil {
		return Commit{}, err
	}
	if i := slices.IndexFunc(commits, func(c Commit) bool { return c.Change() == commit.Change() }); i >= 0 {
		if commit.ID = commits[i].ID; commits[i].At.Before(commit.At) {
			return commits[i], nil
		}
		commits = slices.Delete(commits, i, i+1)
	}
	if len(commits) >= maxScheduled {
		return Commit{}, errors.New("too many commits are scheduled on this device; the limit is 1000")
	}
	commits = append(commits, commit)
	slices.SortStableFunc(commits, func(a, b Commit) int { return a.At.Compare(b.At) })
	return commit, s.record.Write(commits)
}

// Remove deletes a commit, and reports whether it was waiting.
func (s Scheduled) Remove(id string) (bool, error) {
	commits, err := s.List()
	i := slices.IndexFunc(commits, func(c Commit) bool { return c.ID == id })
	switch {
	case i < 0:
		return false, err
	case len(commits) == 1:
		return true, s.record.Delete()
	}
	return true, s.record.Write(slices.Delete(commits, i, i+1))
}
