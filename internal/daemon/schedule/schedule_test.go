package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// site stands in for the daemon of a, b and c, over a real host.
type site struct {
	t      *testing.T
	rt     *proxy.Runtime
	getenv func(string) string
	began  time.Time

	mu         sync.Mutex
	observe    func(daemon.Event)
	log        []string
	takes      map[string]time.Duration // how long a device's runs are
	connecting string
	refusal    error
	stall      time.Duration // of the next submission, as in a suspend
	compiled   int
	followed   []string // the jobs whose results go to a master
}

func newSite(t *testing.T, files salttest.Files) *site {
	t.Helper()
	s := &site{t: t, began: time.Now()}
	dir := salttest.Chdir(t, salttest.Files{
		"goproxy.yml": "", "pillar/a.sls": "", "pillar/all.sls": "seen: {{ salt['m.count']() }}",
		"pillar/top.sls": "base: {'*': [all], a: [a]}",
	})
	salttest.Write(t, files)
	s.getenv = salttest.Getenv(t, dir)
	count := func(context.Context, *proxy.Call, value.Bound) (any, error) {
		s.set(func() { s.compiled++ })
		return 1, nil
	}
	table, err := proxy.NewTable(proxy.Module{Name: "m", Functions: []proxy.Function{
		{Name: "count", Doc: "A test.", Params: value.Params{value.Optional("what", nil)}, Effect: proxy.Reads, Run: count},
	}})
	must(t, err)
	snapshot, err := source.Load(t.Context(), dir, s.getenv, nil)
	must(t, err)
	s.rt, err = proxy.NewRuntime(table, nil, snapshot)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// story runs a scheduler on a clock that starts at midnight, and that only waiting moves.
func story(t *testing.T, files salttest.Files, tell func(*site)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, files)
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			time.Sleep(time.Nanosecond) // after the story's set-up
			run(ctx, s, s.follow, nil, func(id string) (is bool) {
				s.set(func() { is = id == s.connecting })
				return is
			})
		}()
		defer time.Sleep(24 * time.Hour) // for the last runs to end
		defer stop()
		tell(s)
	})
}

func (s *site) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *site) Runtime() *proxy.Runtime { return s.rt }
func (s *site) IDs() []string           { return []string{"a", "b", "c"} }

func (s *site) Observe(observe func(daemon.Event)) func() {
	s.set(func() { s.observe = observe })
	return func() {}
}

func (s *site) follow(spec *job.Spec, cached bool) {
	s.set(func() { s.followed = append(s.followed, fmt.Sprint(spec.User, " cached=", cached)) })
}

func (s *site) note(text string) {
	s.log = append(s.log, fmt.Sprint(time.Since(s.began).Truncate(time.Second), " ", text))
}

func (s *site) SaltProxy(string) error { return nil }

func (s *site) Report(device string, err error) {
	first, _, _ := strings.Cut(err.Error(), "\n")
	first, _, _ = strings.Cut(first, ": the run of ") // whose time depends on the zone
	s.set(func() { s.note(device + "! " + first) })
}

func (s *site) Submit(_ context.Context, spec job.Spec) (*job.Job, error) {
	s.mu.Lock()
	stall := s.stall
	s.stall = 0
	defer time.Sleep(stall)
	defer s.mu.Unlock()
	if s.refusal != nil {
		return nil, s.refusal
	}
	s.note(fmt.Sprint(spec.User, spec.Args.Positional, " ", strings.Join(spec.IDs, "")))
	runs := make(chan job.DeviceResult, len(spec.IDs))
	var running sync.WaitGroup
	for _, id := range spec.IDs {
		takes := s.takes[id]
		running.Go(func() {
			time.Sleep(takes)
			runs <- job.DeviceResult{Run: proxy.Run{Device: id}}
		})
	}
	go func() {
		running.Wait()
		close(runs)
	}()
	return &job.Job{Results: runs}, nil
}

func (s *site) reload(config string) {
	salttest.Write(s.t, salttest.Files{"goproxy.yml": config})
	must(s.t, s.rt.Reload(s.t.Context(), s.getenv, func(*proxy.Runtime) error { return nil }))
	s.set(func() { s.observe(daemon.Event{Kind: daemon.Reloaded}) })
}

// until waits until a time since the start, and returns what has happened meanwhile.
func (s *site) until(offset string) (log []string) {
	d, err := time.ParseDuration(offset)
	must(s.t, err)
	time.Sleep(time.Until(s.began.Add(d + time.Millisecond)))
	s.set(func() { log, s.log = s.log, nil })
	return log
}

func (s *site) want(until string, want ...string) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.until(until)); diff != "" {
		s.t.Errorf("until %s (-want +got):\n%s", until, diff)
	}
}

func TestEqualEntriesShareAJobAndTheConfigurationHidesPillar(t *testing.T) {
	story(t, salttest.Files{
		"goproxy.yml":    "schedule: {all: {function: m.count, minutes: 1, seconds: 30}, idle: {function: m.count, seconds: 1, enabled: false}}",
		"pillar/all.sls": "schedule: {all: {function: m.count, seconds: 1}, own: {fun: m.count, job_args: [{{ grains.id == 'b' }}], minutes: 2}}",
	}, func(s *site) {
		s.want("3m", "1m30s schedule:all[] abc", "2m0s schedule:own[false] ac", "2m0s schedule:own[true] b", "3m0s schedule:all[] abc")
	})
}

func TestEditsNeitherResetNorDoubleATiming(t *testing.T) {
	const config = "schedule: {j: {function: m.count, minutes: %d, run_on_start: true, args: [%d]}}"
	story(t, salttest.Files{"goproxy.yml": fmt.Sprintf(config, 10, 1)}, func(s *site) {
		s.want("4m", "0s schedule:j[1] abc")
		s.reload(fmt.Sprintf(config, 10, 2))
		salttest.Write(s.t, salttest.Files{"pillar/a.sls": "other: 1"})
		s.want("11m", "10m0s schedule:j[2] abc")
		s.reload("")
		s.want("12m")
		s.reload(fmt.Sprintf(config, 10, 2))
		s.want("21m10s", "20m0s schedule:j[2] abc")
		s.reload(fmt.Sprintf(config, 3, 2))
		s.want("25m", "24m11s schedule:j[2] abc")
	})
}

func TestPillarIsReadBeforeARunAndOnlyWhenItMayHaveChanged(t *testing.T) {
	story(t, salttest.Files{"goproxy.yml": "devices: [a, b, c]\nschedule: {j: {function: m.count, hours: 1}}"}, func(s *site) {
		s.want("1h59m59s", "1h0m0s schedule:j[] abc")
		s.set(func() {
			if s.compiled != 3 {
				s.t.Errorf("an idle fleet of 3 compiled pillar %d times", s.compiled)
			}
		})
		salttest.Write(s.t, salttest.Files{"pillar/a.sls": "schedule: {enabled: false}"})
		s.want("2h", "2h0m0s schedule:j[] bc")
	})
}

func TestABrokenPillarAffectsOnlyItsDevice(t *testing.T) {
	const stopped = "30s schedule:j[] bc"
	for pillar, want := range map[string][]string{
		"schedule: {x: {function: m.cuont, days: 1}}": {"0s a! pillar's schedule 'x': the function 'm.cuont' is not available; did you mean 'm.count'?", "30s schedule:j[] abc"},
		"schedule: {skip_during_range: {start: 2pm}}": {"0s a! pillar's schedule: skip_during_range: " + errUnsupported.Error(), stopped},
		"schedule: {enable: false}":                   {"0s a! pillar's schedule 'enable': must be a mapping, not true or false; did you mean 'enabled'?", stopped},
		"schedule: [j]":                               {"0s a! pillar's schedule must be a mapping of names to jobs, not a list", stopped},
		"{{ nothing }}":                               {"0s a! no scheduled job runs on this device, since its pillar might forbid it: pillar failed to render:", stopped},
	} {
		story(t, salttest.Files{"goproxy.yml": "schedule: {j: {function: m.count, seconds: 30}}", "pillar/a.sls": pillar}, func(s *site) {
			s.want("40s", want...)
			salttest.Write(s.t, salttest.Files{"pillar/a.sls": "mended: true"})
			s.until("1m")
			s.want("1m30s", "1m30s schedule:j[] abc")
		})
	}
}

func TestRunsOverlapOnlyAsMaxrunningAllows(t *testing.T) {
	for extra, want := range map[string][]string{
		"":                {"1m0s schedule:j[] abc", "2m0s b! schedule 'j'", "2m0s schedule:j[] ac", "3m0s schedule:j[] abc"},
		", maxrunning: 2": {"1m0s schedule:j[] abc", "2m0s schedule:j[] abc", "3m0s schedule:j[] abc"},
	} {
		story(t, salttest.Files{"goproxy.yml": "schedule: {j: {function: m.count, minutes: 1" + extra + "}}"}, func(s *site) {
			s.set(func() { s.takes = map[string]time.Duration{"b": 90 * time.Second} })
			s.want("3m", want...)
		})
	}
}

func TestMissedRunsAreMadeUpForOnce(t *testing.T) {
	once := time.Date(2000, 1, 1, 1, 0, 0, 0, time.UTC).Local().Format("2006-01-02T15:04:05")
	story(t, salttest.Files{
		"goproxy.yml":  "schedule: {j: {function: m.count, minutes: 10}}",
		"pillar/a.sls": "schedule: {window: {function: m.count, once: '" + once + "'}}",
	}, func(s *site) {
		s.set(func() { s.stall = 125 * time.Minute })
		s.want("2h20m", "10m0s schedule:j[] abc", "2h15m0s a! schedule 'window'", "2h15m0s schedule:j[] abc", "2h20m0s schedule:j[] abc")
	})
}

func TestAJobThatWasNotTakenIsSubmittedAgain(t *testing.T) {
	story(t, salttest.Files{"goproxy.yml": "schedule: {j: {function: m.count, minutes: 10}}"}, func(s *site) {
		s.set(func() { s.refusal = errors.New("full") })
		s.want("10m", "10m0s ! schedule 'j' could not start, and will be tried again: full")
		s.set(func() { s.refusal = nil })
		s.want("20m", "10m30s schedule:j[] abc", "20m0s schedule:j[] abc")
	})
}

func TestASlowDeviceStartsLateAndThenKeepsInStep(t *testing.T) {
	story(t, salttest.Files{"goproxy.yml": "schedule: {j: {function: m.count, minutes: 1, run_on_start: true}}"}, func(s *site) {
		s.set(func() { s.connecting = "b" })
		s.want("10s", "0s schedule:j[] ac")
		s.set(func() {
			s.connecting = ""
			s.observe(daemon.Event{Kind: daemon.DeviceChanged, Device: "b", State: proxy.Up})
		})
		s.want("1m", "11s schedule:j[] b", "1m0s schedule:j[] abc")
	})
}

func TestSplayPutsOffEachRunAndDoesNotAddUp(t *testing.T) {
	story(t, salttest.Files{"goproxy.yml": "schedule: {splay: {start: 10, end: 40}, j: {function: m.count, minutes: 1}}"}, func(s *site) {
		runs, delays := 0, []time.Duration{}
		for _, line := range s.until("21m") {
			words := strings.Fields(line)
			at, err := time.ParseDuration(words[0])
			must(s.t, err)
			runs, delays = runs+len(words[2]), append(delays, at%time.Minute)
		}
		if first, last := slices.Min(delays), slices.Max(delays); runs != 60 || first < 10*time.Second || last > 40*time.Second || first == last {
			s.t.Errorf("%d runs, put off by %v to %v", runs, first, last)
		}
	})
}

func TestReturnJob(t *testing.T) {
	const config = `schedule:
  kept: {function: m.count, hours: 1}
  quiet: {function: m.count, hours: 1, return_job: False}
  told: {function: m.count, hours: 1, return_job: nocache}
`
	story(t, salttest.Files{"goproxy.yml": config}, func(s *site) {
		if log := s.until("90m"); len(log) != 3 {
			s.t.Errorf("these have run: %q, want all three", log)
		}
		s.set(func() {
			if diff := cmp.Diff([]string{"schedule:kept cached=true", "schedule:told cached=false"}, s.followed); diff != "" {
				s.t.Error(diff)
			}
		})
	})
}
