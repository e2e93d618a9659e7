package netbox

import (
	"sync"
	"time"
)

// A burst is burstSize devices that are asked for singly, with no gap longer than burstGap.
// The rest of the fleet is then likely to follow, as when a daemon starts.
const (
	burstSize = 8
	burstGap  = 2 * time.Second
)

type burst struct {
	mu      sync.Mutex
	count   int
	waiting int
	ended   time.Time
}

// begin counts a device, and returns what to call when it has been fetched.
func (b *burst) begin() (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == 0 && time.Since(b.ended) > burstGap {
		b.count = 0
	}
	b.count++
	b.waiting++
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting--
		b.ended = time.Now()
	}
}

func (b *burst) isOn() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.count >= burstSize
}

// singles keeps those that want only a login apart, since a job for one device asks for all the others' addresses.
func (c *cache) singles(loginOnly bool) *burst {
	if loginOnly {
		return &c.singleLogins
	}
	return &c.singleDevices
}
