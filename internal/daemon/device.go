package daemon

import (
	"math/rand/v2"
	"sync"
	"time"

	"goproxy/proxy"
)

const (
	// Attempts to reach a device that is down come at growing intervals between these.
	firstRetry, lastRetry = time.Second, time.Minute
	// A refused login is retried far less often, since that could lock the account.
	firstLoginRetry, lastLoginRetry = 15 * time.Minute, 2 * time.Hour
	// slotTime is how long one attempt may keep other devices from connecting.
	slotTime = time.Second
	// refreshEvery is how often the attempts look for files that have been mended.
	refreshEvery = 5 * time.Second
	// jobsPerDevice is how many jobs run on a device at once. All but one can only
	// wait for its lock or do without it, and each holds a pillar.
	jobsPerDevice = 8
)

// device is one held device, and the timer of its next visit.
type device struct {
	service *Service
	id      string
	proxy   *proxy.Device
	turns   chan struct{} // a slot for each job that is running on it

	mu        sync.Mutex
	timer     *time.Timer
	visiting  bool
	afresh    bool // the next visit reads the login again
	dropped   bool
	failures  int          // visits in a row that did not find it up
	told      proxy.Health // as observers last heard of it
	lastFault proxy.Health
}

func (s *Service) newDevice(id string) *device {
	d := &device{service: s, id: id, proxy: s.Runtime().Device(id), turns: make(chan struct{}, jobsPerDevice)}
	d.proxy.KeepConnected()
	d.told = d.proxy.Health()
	return d
}

// reconnect has the device's login read again, and tried, as soon as may be.
func (d *device) reconnect() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.afresh, d.failures = true, 0
	d.plan()
}

func (d *device) drop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dropped = true
	d.plan()
}

// plan sets the timer for the next visit, unless one is under way. The caller holds d.mu.
func (d *device) plan() {
	if d.timer != nil {
		d.timer.Stop()
	}
	var delay time.Duration
	switch keepAlive := d.service.Runtime().Snapshot().Config().KeepAlive; {
	case d.dropped || d.visiting:
		return
	case d.afresh:
	case d.told.State == proxy.Up && keepAlive == 0:
		return
	case d.told.State == proxy.Up:
		// Spread out, but in bunches: waking the process costs more than a keep-alive does.
		delay = time.Until(time.Now().Add(keepAlive - rand.N(keepAlive/8+1)).Truncate(keepAlive / 8))
	case d.told.State == proxy.Refused:
		delay = backOff(firstLoginRetry, lastLoginRetry, d.failures)
	default:
		delay = backOff(firstRetry, lastRetry, d.failures)
	}
	d.timer = time.AfterFunc(delay, d.visit)
}

// backOff doubles a delay with each failure, and takes up to half off it, so
// that devices which went down together do not come back in step.
func backOff(first, last time.Duration, failures int) time.Duration {
	delay := min(first<<min(max(failures-1, 0), 10), last)
	return delay - rand.N(delay/2)
}

// visit proves a connection that is up, or tries to make one.
func (d *device) visit() {
	s := d.service
	if !s.begin() {
		return
	}
	defer s.work.Done()
	d.mu.Lock()
	if d.visiting || d.dropped {
		d.mu.Unlock()
		return
	}
	afresh, isUp := d.afresh, d.told.State == proxy.Up
	d.visiting, d.afresh = true, false
	d.mu.Unlock()

	switch {
	case afresh:
		d.connect()
	case isUp:
		d.proxy.HealthCheck(s.life)
	default:
		s.refreshLazily()
		d.connect()
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.tell()
	if d.visiting, d.failures = false, d.failures+1; d.told.State == proxy.Up {
		d.failures = 0
	}
	d.plan()
}

func (d *device) connect() {
	s := d.service
	select {
	case s.connecting <- struct{}{}:
	case <-s.life.Done():
		return
	}
	free := sync.OnceFunc(func() { <-s.connecting })
	defer free()
	defer time.AfterFunc(slotTime, free).Stop() // or a few hung devices would hold up the rest
	d.proxy.Connect(s.life)
}

// refreshLazily reads the trees again, unless that has been done just now.
func (s *Service) refreshLazily() {
	s.mu.Lock()
	due := time.Since(s.refreshed) > refreshEvery
	if due {
		s.refreshed = time.Now()
	}
	s.mu.Unlock()
	if due {
		_, _ = s.Runtime().Refresh(s.life) // the next job reports what is wrong
	}
}

// jobEnded takes in what a job has found out about the device.
func (d *device) jobEnded() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tell() {
		d.plan()
	}
}

// tell has observers hear of a change of state, and reports whether there was
// one. The caller holds d.mu.
func (d *device) tell() bool {
	health := d.proxy.Health()
	if health.State == d.told.State || d.dropped {
		return false
	}
	if d.told = health; health.Error != "" {
		d.lastFault = health
	}
	d.service.events.tell(Event{Kind: DeviceChanged, Device: d.id, State: health.State, Error: health.Error})
	return true
}
