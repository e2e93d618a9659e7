package engine

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// stepTime is the processor time that counts for one step.
const stepTime = 16 * time.Nanosecond

// Timed runs work whose cost cannot be told beforehand, and accounts for its processor
// time as steps, less those that it counts itself. The error is work's, or else the meter's.
func (m *Meter) Timed(work func() error) error {
	counted := func() int { return int(m.totals.steps.Load()) + m.steps }
	before := counted()
	used, err := ProcessorTime(work)
	if err != nil {
		return err
	}
	return m.Step(max(0, int(used/stepTime)-(counted()-before)))
}

// ProcessorTime runs work, and returns how long it kept this goroutine busy. Unlike
// time on the clock, that does not grow when a device is slow or other jobs are running.
func ProcessorTime(work func() error) (time.Duration, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := threadTime()
	err := work()
	return threadTime() - start, err
}

// threadTime returns the processor time that this thread has used, or 0 if the system does not tell.
func threadTime() time.Duration {
	var used unix.Timespec
	if unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) != nil {
		return 0
	}
	return time.Duration(used.Nano())
}
