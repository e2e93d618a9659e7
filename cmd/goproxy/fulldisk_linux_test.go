package main

import (
	"testing"

	"golang.org/x/sys/unix"
)

// limitFiles makes every write of the process beyond a size fail, as on a full disk.
func (d *daemon) limitFiles(size uint64) {
	d.t.Helper()
	var limit unix.Rlimit
	must(d.t, unix.Prlimit(d.command.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(size, limit.Max)
	must(d.t, unix.Prlimit(d.command.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func TestARunIsRecordedOnceTheDiskHasRoom(t *testing.T) {
	s := newHeldSite(t, 1)
	d := s.run()
	arrived, release := s.holdCommit()
	client := s.spawn("apply", "-d", "sw1")
	<-arrived
	d.limitFiles(0)
	release()
	client.await("missing from the job history")
	d.limitFiles(unix.RLIM_INFINITY)
	s.await(0, "1 (changed|failed)", "jobs")
	s.expect(0, "vlan 10", "jobs", d.await(`job-started jid=(\d+)`))
}
