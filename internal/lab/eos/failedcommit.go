package eos

import (
	"cmp"
	"time"
)

// A CommitFailure is how the switch fails a commit that it has begun, as when an ACL does not fit the hardware.
// Reports show that this happens, but not what it leaves, so a test chooses.
type CommitFailure struct {
	// Leaves is config text that goes into the running config all the same.
	Leaves string
	// Finishes has the session go on to the state that the command asked for. Otherwise it stays as it was.
	Finishes bool
}

// FailCommit has a commit or confirmation fail, after so many others have passed.
func (s *Switch) FailCommit(after int, how CommitFailure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.failureAfter = &how, after
}

// commitOrFail is commit, unless a failure is due.
func (s *Switch) commitOrFail(target *session, user string, timeout time.Duration) error {
	how := s.failure
	if s.failureAfter--; how == nil || s.failureAfter >= 0 {
		return s.commit(target, user, timeout)
	}
	s.failure = nil
	left := s.running.Copy()
	err := left.Merge(how.Leaves)
	switch {
	case err != nil:
	case !how.Finishes:
		s.running = left
	default:
		target.config = left
		err = s.commit(target, user, timeout)
	}
	return cmp.Or(err, failed("Error committing session %s: hardware resources are insufficient", target.name))
}

// Stick has some config outlast every commit, which reports success all the same.
func (s *Switch) Stick(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stuck = text
}
