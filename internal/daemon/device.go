package daemon

import (
	"math/rand/v2"
	"sync"
	"time"

	"goproxy/internal/parallel"
	"goproxy/proxy"
)

const (
	// Attempts to reach a device that is down come at growing intervals between these.
	firstRetry, lastRetry = time.Second, time.Minute
	// A refused login is retried far less often, since that could lock the account.
	firstLoginRetry, lastLoginRetry = 15 * time.Minute, 2 * time.Hour
	// slotTime is how long one attempt may keep other devices from connecting.
	slotTime = time.Second
	// refreshEvery is how often the attempts look for files that have been fixed.
	refreshEvery = 5 * time.Second
	// jobsPerDevice is how many jobs run on a device at once. All but one can only
	// wait for its lock or do without it, and each holds a pillar.
	jobsPerDevice = 8
)

// device is one held device, and the timer of its next health check.
type device struct {
	service *Service
	id      string
	proxy   *proxy.Device
	slots   parallel.Slots // a slot for each job that is running on it

	mu          sync.Mutex
	timer       *time.Timer
	checking    bool
	rereadLogin bool // the next check reads the login again
	dropped     bool
	failures    int          // checks in a row that did not find it up
	announced   proxy.Health // in the last event
	lastFault   proxy.Health
}

func (s *Service) newDevice(id string) *device {
	d := &device{service: s, id: id, proxy: s.Runtime().Device(id), slots: make(parallel.Slots, jobsPerDevice)}
	d.proxy.KeepConnected()
	d.announced = d.proxy.Health()
	return d
}

// reconnect has the device's login read again, and tried, as soon as may be.
func (d *device) reconnect() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.rereadLogin, d.failures = true, 0
	d.scheduleCheck()
}

func (d *device) drop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dropped = true
	d.scheduleCheck()
}

// scheduleCheck sets the timer for the next check, unless one is under way. The caller holds d.mu.
func (d *device) scheduleCheck() {
	if d.timer != nil {
		d.timer.Stop()
	}
	var delay time.Duration
	switch keepAlive := d.service.Runtime().Snapshot().Config().KeepAlive; {
	case d.dropped || d.checking:
		return
	case d.rereadLogin:
	case d.announced.State == proxy.Up && keepAlive == 0:
		return
	case d.announced.State == proxy.Up:
		// Spread out, but in bunches: waking the process costs more than a keep-alive does.
		delay = time.Until(time.Now().Add(keepAlive - rand.N(keepAlive/8+1)).Truncate(keepAlive / 8))
	case d.announced.State == proxy.Refused:
		delay = backOff(firstLoginRetry, lastLoginRetry, d.failures)
	default:
		delay = backOff(firstRetry, lastRetry, d.failures)
	}
	d.timer = time.AfterFunc(delay, d.check)
}

// backOff doubles a delay with each failure, and takes up to half off it, so
// that devices which went down together do not come back in step.
func backOff(first, last time.Duration, failures int) time.Duration {
	delay := min(first<<min(max(failures-1, 0), 10), last)
	return delay - rand.N(delay/2)
}

// check proves a connection that is up, or tries to make one.
func (d *device) check() {
	s := d.service
	if !s.begin() {
		return
	}
	defer s.work.Done()
	d.mu.Lock()
	if d.checking || d.dropped {
		d.mu.Unlock()
		return
	}
	afresh, isUp := d.rereadLogin, d.announced.State == proxy.Up
	d.checking, d.rereadLogin = true, false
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
	d.announce()
	if d.checking, d.failures = false, d.failures+1; d.announced.State == proxy.Up {
		d.failures = 0
	}
	d.scheduleCheck()
}

func (d *device) connect() {
	s := d.service
	if s.connecting.Acquire(s.life) != nil {
		return
	}
	free := sync.OnceFunc(s.connecting.Release)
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
	if d.announce() {
		d.scheduleCheck()
	}
}

// announce publishes a change of state, and reports whether there was
// one. The caller holds d.mu.
func (d *device) announce() bool {
	health := d.proxy.Health()
	if health.State == d.announced.State || d.dropped {
		return false
	}
	if d.announced = health; health.Error != "" {
		d.lastFault = health
	}
	d.service.publish(Event{Kind: DeviceChanged, Device: d.id, State: health.State, Error: health.Error})
	return true
}
