package daemon

import (
	"runtime"
	"runtime/debug"
	"time"
)

// quietTime is how long after its last event a service counts as idle.
const quietTime = 2 * time.Second

// returnMemory hands back to the system what a burst of work has left behind.
// An idle process allocates too little for the runtime to do that within minutes.
func (s *Service) returnMemory() {
	quiet := time.NewTimer(quietTime)
	defer quiet.Stop()
	defer s.Observe(func(Event) { quiet.Reset(quietTime) })()
	for {
		select {
		case <-quiet.C:
			if s.Unfinished() == 0 {
				s.History().Rest()
				runtime.GC() // pooled buffers outlive one collection
				debug.FreeOSMemory()
			}
		case <-s.life.Done():
			return
		}
	}
}
