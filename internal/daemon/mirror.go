package daemon

import (
	"maps"
	"slices"
	"sync"
	"time"

	"goproxy/internal/mirror"
	"goproxy/internal/parallel"
)

const (
	// mirrorPause is the least time between two updates of the git mirror, so that a roll-out takes few pushes.
	mirrorPause = 2 * time.Second
	// mirrorAllEvery is how often it is compared with the records of all devices, for the versions that other processes store.
	mirrorAllEvery = 5 * time.Minute
	// mirrorGroup is locked by the instance of a cluster that is writing.
	mirrorGroup = "\x00backup mirror"
)

// unmirrored is the devices that have a new version.
type unmirrored struct {
	mu      sync.Mutex
	devices map[string]bool
	wakeup  parallel.Wakeup
}

func (u *unmirrored) add(device string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.devices == nil {
		u.devices = map[string]bool{}
	}
	u.devices[device] = true
	u.wakeup.Send()
}

func (u *unmirrored) take() (devices []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	devices, u.devices = slices.Collect(maps.Keys(u.devices)), nil
	return devices
}

// keepMirror brings the git mirror up to date after each new version, until the service stops.
func (s *Service) keepMirror() {
	defer s.Observe(func(event Event) {
		if event.Kind == Reloaded {
			s.unmirrored.wakeup.Send()
		}
	})()
	var (
		failures int
		trouble  string
		allAt    time.Time
	)
	for {
		devices := s.unmirrored.take()
		if devices == nil || failures > 0 || time.Since(allAt) >= mirrorAllEvery {
			devices, allAt = nil, time.Now()
		}
		err := s.syncMirror(devices)
		if err != nil && errorText(err) != trouble && s.life.Err() == nil {
			s.Report("", err)
		}
		if trouble, failures = errorText(err), failures+1; err != nil {
			s.unmirrored.wakeup.Wait(s.life, time.After(backOff(2*mirrorPause, mirrorAllEvery, failures)))
		} else {
			failures = 0
			s.unmirrored.wakeup.Wait(s.life, time.After(mirrorAllEvery-time.Since(allAt)))
		}
		if parallel.Sleep(s.life, mirrorPause) != nil {
			return
		}
	}
}

func (s *Service) syncMirror(devices []string) error {
	snapshot := s.Runtime().Snapshot()
	if settings, _ := snapshot.Mirror(); settings == nil { // faulty settings are refused at the start and at a reload
		return nil
	}
	if cluster := s.Cluster(); cluster != nil {
		unlock, err := cluster.LockGroup(s.life, mirrorGroup)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return mirror.Sync(s.life, snapshot, s.Runtime().Records(""), devices)
}
