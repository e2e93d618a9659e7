package proxy

import (
	"sync"
	"time"

	"goproxy/netconfig"
)

// jobClock hands out job ids in Salt's form, the time to the microsecond, and
// never the same one twice.
type jobClock struct {
	mu   sync.Mutex
	last time.Time
}

func (c *jobClock) next() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now().UTC().Truncate(time.Microsecond)
	if !now.After(c.last) {
		now = c.last.Add(time.Microsecond)
	}
	c.last = now
	return netconfig.NewID(now)
}
