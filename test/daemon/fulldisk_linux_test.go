package daemon

import (
	"testing"

	"goproxy/test/internal/rig"

	"golang.org/x/sys/unix"

	"goproxy/internal/testkit"
)

// limitFiles makes every write of the process beyond a size fail, as on a full disk.
func limitFiles(d *rig.Daemon, size uint64) {
	d.T.Helper()
	var limit unix.Rlimit
	testkit.Must(d.T, unix.Prlimit(d.Command.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(size, limit.Max)
	testkit.Must(d.T, unix.Prlimit(d.Command.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func TestARunIsRecordedOnceTheDiskHasRoom(t *testing.T) {
	s := rig.NewFleet(t, 1)
	d := s.Run()
	arrived, release := s.HoldCommit()
	client := s.Spawn("apply", "-d", "sw1")
	<-arrived
	limitFiles(d, 0)
	release()
	client.Await("missing from the job history")
	limitFiles(d, unix.RLIM_INFINITY)
	s.Await(0, "1 (changed|failed)", "jobs")
	s.Expect(0, "vlan 10", "jobs", d.Await(`job-started jid=(\d+)`))
}

func TestAFullDiskLosesNoVersion(t *testing.T) {
	s := rig.NewFleet(t, 1)
	d := s.Run()
	s.Expect(0, "vlan 10", "apply", "-d", "sw1")
	arrived, release := s.HoldCommit()
	client := s.Spawn("call", "-d", "sw1", "net.load_config", "text=vlan 20")
	<-arrived
	limitFiles(d, 100) // a write begins, and is cut short
	release()
	client.Await("has no backup yet")
	if versions, _ := storedVersions(s); len(versions) != 2 {
		t.Fatal(versions)
	}
	limitFiles(d, unix.RLIM_INFINITY)
	s.Expect(0, "version", "call", "-d", "sw1", "backup.save")
	if versions, _ := storedVersions(s); len(versions) != 3 || versions[2].JID == "" {
		t.Error(versions)
	}
}
