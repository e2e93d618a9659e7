package daemon

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/queue"
	"goproxy/internal/statedir"
)

const (
	// adoptEvery is how often the daemon looks for stored jobs whose process has ended.
	adoptEvery = 2 * time.Second
	// followEvery is how often a job that waits for another instance's looks at that one.
	followEvery = 100 * time.Millisecond
)

// adoption is how far the daemon has come in taking over stored jobs.
type adoption struct {
	mu sync.Mutex
	// unread have been adopted, and wait until all of them can be read.
	unread []queue.Ref
	isDone bool // at least once
}

// watchBacklog adopts stored jobs, and follows those of other instances, until the service stops.
func (s *Service) watchBacklog() {
	var follow <-chan time.Time
	if s.options.Cluster != nil {
		follow = time.Tick(followEvery)
	}
	adopt, trouble := time.Tick(adoptEvery), ""
	for isDue := true; s.life.Err() == nil; {
		if isDue {
			err := s.adopt()
			if errorText(err) != trouble && err != nil && s.life.Err() == nil {
				s.Report("", fmt.Errorf("the stored webhook jobs: %w", err))
			}
			trouble = errorText(err)
			s.repeats.prune(s.life)
		}
		select {
		case <-adopt:
			isDue = true
		case <-follow:
			isDue = false
			s.followBlockers()
		case <-s.life.Done():
		}
	}
}

// loadBacklog makes sure that every job that was accepted earlier is in the backlog.
func (s *Service) loadBacklog() error {
	if s.options.Cluster != nil {
		return s.loadForeign()
	}
	s.adoption.mu.Lock()
	isDone := s.adoption.isDone
	s.adoption.mu.Unlock()
	if isDone {
		return nil
	}
	return s.adopt()
}

func (s *Service) adopt() error {
	a := &s.adoption
	a.mu.Lock()
	defer a.mu.Unlock()
	refs, err := s.stored.Adopt(s.wants)
	if a.unread = append(a.unread, refs...); err == nil && len(a.unread) > 0 && s.options.Cluster != nil {
		err = s.loadForeign()
	}
	if err != nil {
		return err
	}
	found := map[queue.Ref]storedJob{}
	for _, ref := range a.unread {
		switch queued, exists, err := s.stored.Entry(ref).Read(); {
		case errors.Is(err, statedir.ErrDamaged):
			s.Report("", fmt.Errorf("a stored webhook job is lost: %w", err))
			s.stored.Remove(ref)
		case err != nil:
			return err
		case exists:
			found[ref] = queued
		}
	}
	s.backlog.mu.Lock()
	defer s.backlog.mu.Unlock()
	for ref, queued := range found {
		s.work.Go(s.newWorker(ref, queued).resume)
	}
	a.unread, a.isDone = nil, true
	return nil
}

// wants reports whether a stored job is for this daemon. Several may share a state folder, each with its devices.
func (s *Service) wants(ref queue.Ref) bool {
	if s.options.Cluster != nil || ref.Age() > job.StoredLife {
		return true
	}
	queued, _, err := s.stored.Entry(ref).Read()
	return err != nil || slices.ContainsFunc(queued.Devices, s.serves)
}

// loadForeign puts the other instances' jobs in the backlog, and forgets those that have ended.
func (s *Service) loadForeign() error {
	known := map[queue.Ref]bool{}
	for _, ref := range s.backlog.foreign(false) {
		known[ref] = true
	}
	listed, err := s.stored.Others()
	for _, ref := range listed {
		if err == nil && !known[ref] {
			_, err = s.follow(ref)
		}
		delete(known, ref)
	}
	for ref := range known {
		if err == nil {
			_, err = s.follow(ref) // it may also have been adopted here
		}
	}
	return err
}

// followBlockers brings up to date the other instances' jobs that some job waits for.
func (s *Service) followBlockers() {
	for again := true; again && s.life.Err() == nil; {
		again = false
		for _, ref := range s.backlog.foreign(true) {
			if hasEnded, _ := s.follow(ref); hasEnded { // after an error it stays in the backlog
				again = true
			}
		}
	}
}

func (s *Service) follow(ref queue.Ref) (hasEnded bool, _ error) {
	queued, found, err := s.stored.Entry(ref).Read()
	if err != nil && !errors.Is(err, statedir.ErrDamaged) {
		return false, err
	}
	b := &s.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := b.entries[ref]; {
	case e != nil && e.cancel != nil:
	case found:
		b.enter(ref, queued)
	case e != nil:
		b.drop(e)
	}
	return !found, nil
}
