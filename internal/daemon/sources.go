package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/source"
	"goproxy/internal/source/external"
)

// lastFetchRetry is the longest wait after a failed fetch, since jobs are refused meanwhile.
const lastFetchRetry = 30 * time.Second

// sourceWatch is what the daemon has last made of its sources.
type sourceWatch struct {
	mu        sync.Mutex
	announced map[string]source.FeedStatus
	listedAt  string // the [source.Snapshot.FeedsVersion] of the fleet

	caughtUp sync.Mutex
	lastJob  [2]string // the job and the refs that were last fetched for
}

// pollSources fetches each source at its interval. A reload brings new ones.
func (s *Service) pollSources() {
	reloaded := make(parallel.Wakeup, 1)
	defer s.Observe(func(event Event) {
		if event.Kind == Reloaded && event.Error == "" {
			reloaded.Send()
		}
	})()
	for s.life.Err() == nil {
		ctx, cancel := context.WithCancel(s.life)
		var polls sync.WaitGroup
		for _, feed := range s.Runtime().Snapshot().Feeds() {
			if feed.Update != nil && feed.Interval > 0 {
				polls.Go(func() { s.poll(ctx, feed) })
			}
		}
		s.announceSources()
		reloaded.Wait(s.life, nil)
		cancel()
		polls.Wait()
	}
}

// poll has a goroutine of its own, so that a source which hangs holds up no other.
func (s *Service) poll(ctx context.Context, feed *external.Feed) {
	changed := make(parallel.Wakeup, 1)
	defer s.Observe(func(event Event) {
		if event.Kind == SourceChanged {
			changed.Send()
		}
	})()
	for last := time.Now(); ; {
		pause := feed.Interval
		if failures := feed.Status().Failures; failures > 0 {
			pause = min(pause, backOff(firstRetry, lastFetchRetry, failures))
		}
		if !changed.Wait(ctx, time.After(pause-time.Since(last))) {
			return
		}
		if time.Since(last) >= pause {
			_ = feed.Fetch(ctx) // its status has the error
			s.followSources(ctx)
			last = time.Now()
		}
	}
}

// Fetch brings the sources up to date now, and the fleet with them. Without withGit, git's repositories keep to their interval.
func (s *Service) Fetch(ctx context.Context, withGit bool) error {
	if !s.begin() {
		return job.ErrStopping
	}
	defer s.work.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	err := s.Runtime().Snapshot().Fetch(ctx, func(feed *external.Feed) bool { return withGit || !feed.AtStart })
	s.followSources(ctx)
	return err
}

// catchUp fetches for a job that another process has begun on other commits. It does so once, however many parts the job has.
func (s *Service) catchUp(ctx context.Context, jid string, expect source.Digests) {
	s.sources.caughtUp.Lock()
	defer s.sources.caughtUp.Unlock()
	if key := [2]string{jid, expect.Parts[source.FetchedPart]}; jid == "" || key != s.sources.lastJob {
		if _ = s.Fetch(ctx, true); ctx.Err() == nil { // a failure makes the snapshot stale, which the job is told
			s.sources.lastJob = key
		}
	}
}

// catchUpWithCluster fetches before a job if another instance has other commits. Each
// fetches at its own interval, and a webhook tells only one of a push.
func (s *Service) catchUpWithCluster(ctx context.Context, spec job.Spec) {
	own := s.Runtime().Snapshot()
	if s.Cluster() == nil || spec.Here || !spec.LoadsTree(s.Runtime().Table()) || own.FetchedDigests() == nil {
		return
	}
	if slices.ContainsFunc(s.Cluster().Fetched(ctx), own.MayLag) {
		_ = s.Fetch(ctx, true) // a failure makes the snapshot stale, which the job is told
	}
}

// followSources tells observers what a fetch has changed, and lists the fleet again if any source has moved.
func (s *Service) followSources(ctx context.Context) {
	if len(s.Runtime().Snapshot().Feeds()) == 0 {
		return
	}
	defer s.announceSources()
	s.reloading.Lock()
	defer s.reloading.Unlock()
	snapshot, err := s.Runtime().Refresh(ctx)
	if err != nil || snapshot.Stale() != nil { // the next job reports it
		return
	}
	version := snapshot.FeedsVersion()
	if version == s.sources.listedAt {
		return
	}
	if err := s.relist(ctx); err == nil {
		s.sources.listedAt = version
	} else if ctx.Err() == nil {
		s.Report("", fmt.Errorf("the fleet stays as it was: %w", err))
	}
}

// relist manages the devices that the inventory has now. It leaves those that stay alone,
// since trying every refused login again at each push could lock the account.
func (s *Service) relist(ctx context.Context) error {
	ids, err := s.wanted(ctx, s.Runtime())
	if err != nil || slices.Equal(ids, s.Fleet()) {
		return err
	}
	if err := s.locks.take(ctx, ids, s.locks.digests); err != nil {
		return err
	}
	for _, m := range s.setFleet(ids) {
		m.reconnect()
	}
	s.publish(Event{Kind: FleetChanged, Devices: len(ids)})
	return nil
}

func (s *Service) announceSources() {
	w := &s.sources
	w.mu.Lock()
	defer w.mu.Unlock()
	now := map[string]source.FeedStatus{}
	for _, status := range s.Runtime().Snapshot().FeedStatus() {
		if before := w.announced[status.Name]; before.Revision != status.Revision || before.Error != status.Error {
			s.publish(Event{Kind: SourceChanged, Source: status.Name, Revision: status.Revision, Error: status.Error})
		}
		now[status.Name] = status
	}
	w.announced = now
}
