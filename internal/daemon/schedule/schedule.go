// Package schedule runs Salt's `schedule:` in the daemon: that of the
// configuration on every managed device, and that of each device's pillar.
//
// A job runs only by the files as they are when it is due. What restricts a job
// and is not understood keeps it from running. An entry keeps its timing until
// that timing itself is edited, and runs that were missed are made up for once
// at most. The whole fleet costs one goroutine and one timer.
//
// In a cluster each device's clocks are on record, and its next owner goes on from them.
package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
)

const (
	// poll is how often the files are looked at. It also bounds how long a suspend
	// or a step of the clock goes unnoticed.
	poll = 30 * time.Second
	// eventDelay is how long events are gathered, so that they can share jobs.
	eventDelay = time.Second
	// readLimit is how long one device's pillar may take.
	readLimit = 20 * time.Second
	// readRetry is how soon a faulty pillar is read again though no file has changed.
	readRetry = 5 * time.Minute
)

// service is what the scheduler needs of a [daemon.Service].
type service interface {
	Runtime() *proxy.Runtime
	IDs() []string
	Observe(func(daemon.Event)) (stop func())
	Submit(context.Context, job.Spec) (*job.Job, error)
	Report(device string, err error)
	SaltProxy(id string) error
}

// ReturnToMaster has a job's results returned to a master, to keep if cached is set.
type ReturnToMaster func(spec *job.Spec, cached bool)

// Run submits the scheduled jobs as they fall due, until ctx ends.
func Run(ctx context.Context, service *daemon.Service, returnToMaster ReturnToMaster) {
	var ownership ownerFunc
	if cluster := service.Cluster(); cluster != nil {
		ownership = cluster.Ownership
	}
	run(ctx, service, returnToMaster, ownership, func(id string) bool { return service.Runtime().Device(id).Health().State == proxy.Connecting })
}

type scheduler struct {
	service
	returnToMaster ReturnToMaster
	ownership      ownerFunc // nil outside a cluster
	isConnecting   func(id string) bool

	devices map[string]*timetable
	origins map[origin]time.Time
	active  []activeRun
	sources sources
	trouble string // why the files could last not be read

	cameUp sync.Map // of the ids of devices, whose grains may have changed
}

// origin names an entry's timing. Its intervals are counted from when any device
// first had it, which keeps the devices in step.
type origin struct{ name, timing string }

// sources are what schedules are read from. Each stays the same until it changes.
type sources struct {
	config          *config.Config
	pillar, folders *tree.Snapshot
	feeds           string
	// A cached pillar changes for one device at a time.
	revision uint64
}

// timetable is the schedule of one managed device.
type timetable struct {
	// slots outlive their entries, so that one which is gone for a moment neither
	// overlaps its last run nor starts afresh.
	slots   map[string]*slot
	readBy  sources
	fault   string
	retryAt time.Time
	// inOutage is set if git or NetBox was down at the fault, which may then end with that.
	inOutage bool
	// unreadSince is when the device appeared, until its pillar has been read.
	unreadSince time.Time

	// These are set in a cluster; clocks only if they could be read.
	ownership daemon.Ownership
	clocks    *clocks
}

func newTimetable(at time.Time) *timetable {
	return &timetable{slots: map[string]*slot{}, unreadSince: at}
}

func run(ctx context.Context, service service, returnToMaster ReturnToMaster, ownership ownerFunc, isConnecting func(id string) bool) {
	s := &scheduler{
		service: service, returnToMaster: returnToMaster, ownership: ownership, isConnecting: isConnecting,
		devices: map[string]*timetable{}, origins: map[origin]time.Time{},
	}
	news := make(parallel.Wakeup, 1)
	defer s.Observe(func(event daemon.Event) {
		if event.State == proxy.Up {
			s.cameUp.Store(event.Device, true)
		}
		if s.isNews(event) {
			news.Send()
		}
	})()
	timer, wake := time.NewTimer(0), time.Now()
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-news:
			if time.Until(wake) > eventDelay {
				wake = time.Now().Add(eventDelay)
			}
		case <-timer.C:
			wake = time.Now().Add(s.step(ctx))
		}
		timer.Reset(time.Until(wake))
	}
}

func (s *scheduler) isNews(event daemon.Event) bool {
	if event.Kind == daemon.JobEnded { // its cancelled runs must be on record before a hand-over
		return s.ownership != nil && strings.HasPrefix(event.User, proxy.ScheduleUser)
	}
	return slices.Contains([]daemon.EventKind{daemon.DeviceChanged, daemon.Reloaded, daemon.Rebalanced, daemon.SourceChanged, daemon.FleetChanged}, event.Kind)
}

// now is by the wall clock, since the monotonic one stands still in a suspend.
func now() time.Time { return time.Now().Round(0) }

// step brings the schedules up to date, starts what is due, and returns how long to wait.
func (s *scheduler) step(ctx context.Context) time.Duration {
	snapshot, err := s.Runtime().Refresh(ctx)
	if err != nil {
		if ctx.Err() == nil && s.trouble != err.Error() {
			s.Report("", fmt.Errorf("no scheduled job can run: %w", err))
		}
		s.trouble = err.Error()
		return poll
	}
	s.trouble, s.sources = "", sources{config: snapshot.Config(), pillar: snapshot.PillarFiles(), folders: snapshot.PillarFolders(), feeds: snapshot.FeedsVersion()}
	ids, began := s.IDs(), now()
	managed := make(map[string]bool, len(ids))
	for _, id := range ids {
		managed[id] = true
	}
	maps.DeleteFunc(s.devices, func(id string, _ *timetable) bool { return !managed[id] })
	unsure := false
	if s.ownership != nil {
		ids, unsure = s.takeOver(ctx, ids, began)
	}
	for _, id := range ids {
		s.update(ctx, id, began)
	}
	if ctx.Err() != nil {
		return poll
	}
	s.startDue(ctx, ids, began)
	if s.ownership != nil {
		s.storeClocks(ctx, ids)
	}
	if unsure {
		return min(s.untilDue(ids), eventDelay)
	}
	return s.untilDue(ids)
}

// update reads a device's schedule again, if it may have changed.
func (s *scheduler) update(ctx context.Context, id string, at time.Time) {
	d := s.devices[id]
	if d == nil {
		d = newTimetable(at)
		s.devices[id] = d
	}
	since := at
	if !d.unreadSince.IsZero() {
		if s.isConnecting(id) { // its pillar may depend on grains that are on their way
			return
		}
		since = d.unreadSince
	}
	_, cameUp := s.cameUp.LoadAndDelete(id)
	sources := s.sources
	sources.revision = s.Runtime().Snapshot().PillarVersion(id)
	isBack := d.inOutage && s.Runtime().Snapshot().Outage() == nil
	if d.readBy == sources && !cameUp && !isBack && (d.fault == "" || at.Before(d.retryAt)) {
		return
	}
	entries, err := s.read(ctx, id)
	if ctx.Err() != nil {
		return
	}
	fault := ""
	if err != nil {
		if fault = err.Error(); fault != d.fault {
			s.Report(id, err)
		}
	}
	d.readBy, d.fault, d.retryAt, d.unreadSince = sources, fault, at.Add(readRetry), time.Time{}
	d.inOutage = err != nil && s.Runtime().Snapshot().Outage() != nil
	s.assign(id, entries, since)
}

func (s *scheduler) read(ctx context.Context, id string) (entries []*entry, err error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	compiled := false
	err = s.Runtime().With(ctx, id, proxy.StoredGrains, func(call *proxy.Call) (err error) {
		compiled = true
		entries, err = entriesOf(call)
		return err
	})
	if !compiled {
		return nil, fmt.Errorf("no scheduled job runs on this device, since its pillar might forbid it: %w", err)
	}
	return entries, err
}

// assign makes entries a device's whole schedule, as from a given moment.
func (s *scheduler) assign(id string, entries []*entry, since time.Time) {
	d := s.devices[id]
	gone := maps.Clone(d.slots)
	for _, e := range entries {
		delete(gone, e.name)
		key := origin{name: e.name, timing: e.timing.text}
		if s.origins[key].IsZero() {
			s.origins[key] = since
		}
		sl, known := d.slots[e.name]
		if !known {
			sl = &slot{}
			d.slots[e.name] = sl
		}
		old := sl.entry
		if sl.entry = e; sl.timing != key.timing {
			sl.timing, sl.origin = key.timing, s.origins[key]
		}
		switch former, isInherited := d.clocks.of(e.name); {
		case !known && isInherited:
			if missed := sl.resume(former, since); !missed.IsZero() {
				s.reportLeftOut(id, e, missed, "no owner could make it in time")
			}
		case !known && e.runOnStart:
			sl.due, sl.atStart = since, true
		case old == nil || old.timing.text != e.timing.text:
			sl.advance(since)
		}
	}
	for _, sl := range gone {
		sl.entry, sl.due = nil, time.Time{}
	}
}
