//go:build (scale || bench) && linux

package testbed

import (
	"time"

	"github.com/prometheus/procfs"
)

// A Crowd is some processes, and their memory in MiB. RSS counts a page that they share once for each.
type Crowd struct {
	Processes int
	RSS, PSS  float64
}

// PeakOfDescendants returns the highest sums over the process's descendants, sampled while work runs.
func (p Process) PeakOfDescendants(work func()) Crowd {
	const interval = 50 * time.Millisecond
	done, result := make(chan struct{}), make(chan Crowd, 1)
	go func() {
		var peak Crowd
		for tick := time.Tick(interval); ; {
			select {
			case <-done:
				result <- peak
				return
			case <-tick:
				now := descendantsOf(p.pid)
				peak = Crowd{max(peak.Processes, now.Processes), max(peak.RSS, now.RSS), max(peak.PSS, now.PSS)}
			}
		}
	}()
	func() {
		defer close(done) // also if work ends the test
		work()
	}()
	return <-result
}

// descendantsOf passes over the processes that end while it looks.
func descendantsOf(pid int) (sum Crowd) {
	all, _ := procfs.AllProcs()
	children := map[int][]procfs.Proc{}
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], proc)
		}
	}
	for queue := children[pid]; len(queue) > 0; queue = append(queue[1:], children[queue[0].PID]...) {
		if mapped, err := queue[0].ProcSMapsRollup(); err == nil && mapped.Rss > 0 {
			sum = Crowd{sum.Processes + 1, sum.RSS + float64(mapped.Rss)/mebibyte, sum.PSS + float64(mapped.Pss)/mebibyte}
		}
	}
	return sum
}
