package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
	"goproxy/proxy"
)

// sharedSite is a site whose devices change hands. Its log has each run as it begins.
type sharedSite struct {
	*site
	shelf statedir.Dir
	stop  context.CancelFunc

	// The site's mutex guards these.
	lease      *lease // nil while the devices have no owner
	fleetStart uint64
	queueTime  time.Duration // before a run begins
	cancelled  bool
}

// lease has the methods that the scheduler uses.
type lease struct {
	netconfig.Lease
	site *sharedSite
}

func (l *lease) Place(kind, _ string) string          { return kind }
func (l *lease) Get(kind, key string) ([]byte, error) { return l.site.shelf.Get(kind, key) }

func (l *lease) Put(kind, key string, raw []byte) error {
	if err := l.Await(context.Background()); err != nil {
		return err
	}
	return l.site.shelf.Put(kind, key, raw)
}

func (l *lease) Await(context.Context) error {
	if custody, _ := l.site.custody(""); custody.Lease != l {
		return errors.New("another instance has it")
	}
	return nil
}

func (s *sharedSite) custody(string) (custody daemon.Ownership, ok bool) {
	s.set(func() { custody, ok = daemon.Ownership{Lease: s.lease, FleetStart: s.fleetStart}, s.lease != nil })
	return custody, ok
}

func (s *sharedSite) IDs() []string { return []string{"a"} }

func (s *sharedSite) Submit(ctx context.Context, spec job.Spec) (*job.Job, error) {
	runs := make(chan job.DeviceResult, 1)
	var queueTime time.Duration
	s.set(func() { queueTime = s.queueTime })
	go func() {
		time.Sleep(queueTime)
		cancelled := false
		s.set(func() { cancelled = s.cancelled })
		if !cancelled && spec.Starting(ctx, "a") == nil {
			s.set(func() { s.note(spec.User) })
		}
		runs <- job.DeviceResult{Run: proxy.Run{Device: "a"}}
		close(runs)
		s.set(func() { s.observe(daemon.Event{Kind: daemon.JobEnded, User: spec.User}) })
	}()
	return &job.Job{Results: runs}, nil
}

// disown leaves the device without an owner.
func (s *sharedSite) disown() { s.set(func() { s.lease = nil }) }

// regain gives the same instance a new lease.
func (s *sharedSite) regain() { s.set(func() { s.lease = &lease{site: s} }) }

// handOver gives the device to another instance.
func (s *sharedSite) handOver() {
	s.stop()
	synctest.Wait()
	s.regain()
	var ctx context.Context
	ctx, s.stop = context.WithCancel(s.t.Context())
	go run(ctx, s, s.follow, s.custody, func(string) bool { return false })
}

// sharedStory is like [story] for the entry j. Its first owner has yet to come.
func sharedStory(t *testing.T, entry string, tell func(*sharedSite)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		files := salttest.Files{"goproxy.yml": "schedule: {j: {function: m.count, " + entry + "}}"}
		s := &sharedSite{site: newSite(t, files), shelf: statedir.Dir(t.TempDir()), stop: func() {}, fleetStart: 1}
		defer time.Sleep(24 * time.Hour)
		defer func() { s.stop() }()
		tell(s)
	})
}

// afterStart returns the local time of day so long after a story's start.
func afterStart(d time.Duration) time.Time {
	return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(d).Local()
}

func TestANewOwnerContinuesTheClockAndOnlyTheFleetStarts(t *testing.T) {
	sharedStory(t, "minutes: 10, run_on_start: true", func(s *sharedSite) {
		s.handOver()
		s.want("4m", "0s schedule:j")
		s.handOver()
		s.want("10m", "10m0s schedule:j")
		s.handOver()
		s.want("13m")
		s.reload("schedule: {j: {function: m.count, minutes: 10, run_on_start: true, args: [1]}}")
		s.want("24m", "20m0s schedule:j")
		s.set(func() { s.fleetStart++ })
		s.handOver()
		s.want("35m", "24m0s schedule:j", "34m0s schedule:j")
	})
}

func TestAnIntervalSurvivesAHandOverBeforeItsFirstRun(t *testing.T) {
	sharedStory(t, "minutes: 10", func(s *sharedSite) {
		s.handOver()
		s.want("9m")
		s.handOver()
		s.want("11m", "10m0s schedule:j")
	})
}

func TestWhatFallsDueWithoutAnOwnerIsMadeUpForOnceWithinALimit(t *testing.T) {
	at := afterStart(10 * time.Minute)
	for _, entry := range []string{"minutes: 10", at.Format("cron: '4 15 * * *'"), at.Format("once: '2006-01-02T15:04:05'")} {
		for back, want := range map[string]string{"14m59s": "14m59s schedule:j", "15m1s": "15m1s a! schedule 'j'"} {
			sharedStory(t, entry, func(s *sharedSite) {
				s.handOver()
				s.want("9m")
				s.disown()
				s.want(back)
				s.handOver()
				s.want("16m", want)
				s.handOver()
				s.want("19m")
			})
		}
	}
	sharedStory(t, "minutes: 1", func(s *sharedSite) {
		s.handOver()
		s.want("30s")
		s.disown()
		s.want("20m30s")
		s.handOver()
		s.want("21m", "20m30s a! schedule 'j'", "20m30s schedule:j", "21m0s schedule:j")
	})
}

func TestARunThatHadNotBegunIsLeftToTheNextOwner(t *testing.T) {
	for entry, due := range map[string]time.Duration{"minutes: 10": 10 * time.Minute, "days: 1, run_on_start: true": 0} {
		sharedStory(t, entry, func(s *sharedSite) {
			s.queueTime = time.Minute
			s.handOver()
			s.want((due + 30*time.Second).String())
			s.disown()
			s.want((due + 2*time.Minute).String())
			s.handOver()
			s.want((due + 9*time.Minute).String(), fmt.Sprint(due+3*time.Minute, " schedule:j"))
		})
	}
}

func TestAnInstanceThatGetsADeviceBackKnowsWhatRanMeanwhile(t *testing.T) {
	sharedStory(t, "minutes: 10", func(s *sharedSite) {
		s.handOver()
		s.want("9m")
		s.disown()
		s.want("11m")
		other := clock{Timing: "600", Origin: s.began.UTC(), Last: s.began.Add(10 * time.Minute).UTC()}
		must(t, statedir.On[clocksRecord](s.shelf, clocksKind, "a", clocksVersion).Write(clocksRecord{1, map[string]clock{"j": other}}))
		s.regain()
		s.want("20m", "20m0s schedule:j")
	})
}

func TestACancelledRunIsNotMadeUpFor(t *testing.T) {
	sharedStory(t, "minutes: 10", func(s *sharedSite) {
		s.cancelled = true
		s.handOver()
		s.want("10m2s")
		s.set(func() { s.cancelled = false })
		s.handOver()
		s.want("20m", "20m0s schedule:j")
	})
}

func TestADisabledEntryMissesNothing(t *testing.T) {
	sharedStory(t, "minutes: 10, run_on_start: true", func(s *sharedSite) {
		s.handOver()
		s.want("1m", "0s schedule:j")
		salttest.Write(s.t, salttest.Files{"pillar/a.sls": "schedule: {enabled: false}"})
		s.handOver()
		s.want("11m")
		salttest.Write(s.t, salttest.Files{"pillar/a.sls": ""})
		s.want("20m", "20m0s schedule:j")
	})
}

func TestSplayDoesNotCountAsLateness(t *testing.T) {
	sharedStory(t, "hours: 1, splay: {start: 1200, end: 1200}", func(s *sharedSite) {
		s.handOver()
		s.want("1h15m")
		s.handOver()
		s.want("2h", "1h20m0s schedule:j")
	})
}

func TestClocksOfANewerFormatStopTheSchedule(t *testing.T) {
	sharedStory(t, "minutes: 1, run_on_start: true", func(s *sharedSite) {
		must(t, s.shelf.Put(clocksKind, "a", []byte(`{"version": 2}`)))
		s.handOver()
		if log := s.until("5m"); len(log) != 1 || !strings.Contains(log[0], "written by a newer goproxy") {
			t.Errorf("got %q, want one refusal", log)
		}
		must(t, s.shelf.Delete(clocksKind, "a"))
		if log := s.until("5m30s"); !slices.Equal(log, []string{"5m30s schedule:j"}) {
			t.Errorf("got %q, want a run once the record is gone", log)
		}
	})
}
