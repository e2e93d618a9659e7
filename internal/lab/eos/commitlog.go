package eos

import (
	"slices"
	"time"
)

const maxCommitLog = 256

// A Commit is the record of a committed session.
type Commit struct {
	Session string
	Began   time.Time
	// Ended is when it was confirmed or reverted: zero while its timer runs, and Began if it had none.
	Ended    time.Time
	Reverted bool
}

// CommitLog returns the last 256 committed sessions, oldest first.
func (s *Switch) CommitLog() []Commit {
	s.lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commitLog)
}

func (s *Switch) logBegin(session string, at time.Time) {
	s.commitLog = append(s.commitLog, Commit{Session: session, Began: at})
	s.commitLog = slices.Delete(s.commitLog, 0, max(0, len(s.commitLog)-maxCommitLog))
}

// logEnd closes the last record, as no session can commit while another's timer runs.
func (s *Switch) logEnd(at time.Time, reverted bool) {
	last := &s.commitLog[len(s.commitLog)-1]
	last.Ended, last.Reverted = at, reverted
}
