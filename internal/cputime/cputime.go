// Package cputime measures work by the processor's time, so that a limit on it
// does not fail sound work on a busy machine.
package cputime

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Of runs work, and returns how long it kept this goroutine busy. Unlike
// time on the clock, that does not grow when a device is slow or other jobs are running.
func Of(work func() error) (time.Duration, error) {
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
