package daemon

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestADaemonWritesNothingToReplacedHardware(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.sw.Reject(func(command string) bool { return strings.HasPrefix(command, "write") })
	s.Expect(1, "not saved", "call", "-d", "sw1", "net.load_config", "text=vlan 40")

	spare, err := eos.New(eos.Options{Name: "spare"})
	testkit.Must(t, err)
	_, err = spare.Exec("configure", "vlan 99")
	testkit.Must(t, err)
	s.setFront(spare)
	s.Expect(1, `hostname "spare".*goproxy accept --device sw1`, "apply", "-d", "sw1")
	s.Expect(1, "wrong-device", "status")
	s.Expect(0, "is now known by", "accept", "-d", "sw1")
	s.Expect(0, "sw1 +up", "status")
	s.Expect(1, "", "call", "-d", "sw1", "net.rollback")
	if strings.Contains(spare.Startup(), "vlan") || strings.Contains(spare.Running(), "vlan 10") {
		t.Errorf("the former switch's save or change has reached the spare:\n%s", spare.Startup())
	}
	s.Expect(0, "changed=3", "apply", "-d", "sw1")
}

func TestOnlyAnExecCommandThatWritesAsksForFreshFacts(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	before := s.sw.Requests()
	s.Expect(0, "vEOS", "call", "-d", "sw1", "net.cli", "show version")
	if requests := s.sw.Requests() - before; requests != 1 {
		t.Errorf("a show command took %d requests", requests)
	}
	spare, err := eos.New(eos.Options{Name: "spare"})
	testkit.Must(t, err)
	s.setFront(spare)
	s.Expect(1, "wrong device", "call", "-d", "sw1", "net.cli", "configure", "vlan 99")
	if strings.Contains(spare.Running(), "vlan 99") {
		t.Error("the command has reached the spare")
	}
}

// withoutSerial blanks the serial number in a switch's replies, as vEOS has none.
type withoutSerial struct{ http.ResponseWriter }

func (w withoutSerial) Write(body []byte) (int, error) {
	return w.ResponseWriter.Write(regexp.MustCompile(`"SIM\w+"`).ReplaceAllFunc(body, func(serial []byte) []byte {
		return []byte(`""` + strings.Repeat(" ", len(serial)-2))
	}))
}

func TestADeviceWithoutASerialIsKnownByItsMAC(t *testing.T) {
	t.Parallel()
	var ports []int
	for _, name := range []string{"sw1", "spare"} {
		sw, err := eos.New(eos.Options{Name: name})
		testkit.Must(t, err)
		_, served := rig.Serve(t, eos.Options{}, func(http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { sw.ServeHTTP(withoutSerial{w}, r) })
		})
		ports = append(ports, served.Port())
	}
	s := &rig.Fleet{Site: rig.NewSite(t, ports[0], 60)}
	s.Expect(0, "True", "call", "-d", "sw1", "test.ping")
	s.Login(ports[1], 60)
	s.Expect(1, "system MAC 00:1c:73.* answers at .* had system MAC", "call", "-d", "sw1", "net.load_config", "text=vlan 10")
}

// The grains that the last release stored have the serial number already.
func TestReleasedGrainsTieADeviceToItsHardware(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("state/grains/sw1.json", `{"version":1,"data":{"vendor":"Arista","model":"DCS-7050","serial":"JPE123","version":"4.30.1F",`+
		`"hostname":"sw1","interfaces":["Ethernet1"],"booted":"2026-12-01T10:00:00Z"}}`)
	s.Expect(1, "sw1 had serial JPE123", "apply", "-d", "sw1")
}

func TestReleasedGrainsDoNotLetTwoIDsShareAnAddress(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Expect(0, "", "call", "-d", "sw1", "test.ping")
	testkit.Must(t, os.Link(filepath.Join(s.Dir, "state/grains/sw1.json"), filepath.Join(s.Dir, "state/grains/sw2.json")))
	testkit.Must(t, os.RemoveAll(filepath.Join(s.Dir, "state/serials")))
	s.Servers[1] = s.Servers[0]
	s.SetLogin(1, "")
	s.Expect(1, "2 unreachable", "apply", "-t", "*")
	wantNoCommit(s)
}

// Each device may have a configuration of its own with its login, over a tree that all share.
func TestALoginInTheConfigurationIsForTheDeviceThatIsNamed(t *testing.T) {
	s := rig.NewFleet(t, 2)
	login, err := os.ReadFile(filepath.Join(s.Dir, "pillar/sw1.sls"))
	testkit.Must(t, err)
	s.Write("goproxy.yml", rig.Settings+string(login))
	s.Expect(1, "(?s)2 unreachable.*name one device", "apply", "-t", "*")
	s.Expect(1, `goproxy.yml:3: error: sw1 and sw2 have the same address`, "check")
	s.Expect(0, "0 errors", "check", "-d", "sw1")
	wantNoCommit(s)
	s.Expect(0, `\+vlan 10`, "apply", "-d", "sw1")
	s.Expect(1, "is known as sw1", "apply", "-d", "sw2")

	testkit.Must(t, os.RemoveAll(filepath.Join(s.Dir, "state")))
	s.Run("-d", "sw1")
	s.Expect(0, "Already configured", "apply", "-d", "sw1")
}

func rename(s *rig.Fleet, i int, hostname string) {
	s.T.Helper()
	_, err := s.Switches[i].Exec("configure", "hostname "+hostname)
	testkit.Must(s.T, err)
}

// checkFreshFacts swaps two hostnames by hand, and requires a job to match and render on the new ones.
func checkFreshFacts(s *rig.Fleet) {
	s.T.Helper()
	s.Write("salt/vlan.sls", `vlan: {netconfig.managed: [template_source: "vlan 10\n name for-{{ grains.hostname }}"]}`)
	s.Expect(0, "", "call", "-t", "*", "test.ping")
	s.Expect(0, "", "apply", "-t", "*", "--test")
	rename(s, 0, "core")
	rename(s, 1, "sw1")
	s.Expect(0, "", "apply", "-t", "G@hostname:sw1")
	if strings.Contains(s.Switches[0].Running(), "vlan 10") || !strings.Contains(s.Switches[1].Running(), "name for-sw1") {
		s.T.Errorf("the job went by old grains:\n%s\n%s", s.Switches[0].Running(), s.Switches[1].Running())
	}
	rename(s, 0, "edge")
	s.Expect(0, "name for-edge", "apply", "-d", "sw1")
}

func TestAJobThatMayWriteGoesByFreshFacts(t *testing.T) {
	t.Parallel()
	t.Run("one-shot", func(t *testing.T) {
		s := rig.NewFleet(t, 2)
		checkFreshFacts(s)
		testkit.Must(t, s.Servers[0].Close())
		s.Expect(0, "sw2", "apply", "-t", "G@hostname:sw1")
		s.Expect(1, "refused", "apply", "-t", "G@hostname:edge")
	})
	t.Run("in a daemon", func(t *testing.T) {
		s := rig.NewFleet(t, 2)
		s.Run()
		checkFreshFacts(s)
	})
	t.Run("in a cluster", func(t *testing.T) {
		t.Parallel()
		s := rig.NewClusterSite(t, 2)
		s.Start("")
		s.Await(0, "(?s)sw1 +up.*sw2 +up", "status")
		checkFreshFacts(s.Fleet)
	})
}

func TestBlackoutStopsASchedule(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Write("goproxy.yml", rig.Settings+"grains: {minion_blackout: true}\nschedule: {high: {function: state.apply, hours: 1, run_on_start: true}}\n")
	s.Run()
	s.Await(0, "schedule:high.*1 failed", "jobs")
	if commits := s.Switches[0].Commits(); commits > 0 {
		t.Errorf("%d commits were made", commits)
	}
}

func TestAMastersJobThatMayWriteMatchesOnFreshGrains(t *testing.T) {
	s := rig.AcceptingSite(t, 2)
	s.Join()
	rename(s.Fleet, 0, "core")
	rename(s.Fleet, 1, "sw1")
	jid := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("hostname:sw1", 30, "tgt_type", "grain")))
	s.Returned(s.Salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")
	s.WantVLANs("", "30")
}

func TestAScheduledCommitWaitsForItsOwnHardware(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.Expect(0, "scheduled commit", "call", "-d", "sw1", "net.load_config", "text=vlan 50", "commit_in=3s")
	other, err := eos.New(eos.Options{Name: "other"})
	testkit.Must(t, err)
	s.setFront(other)
	s.Await(0, "net.commit_scheduled .* 1 (unreachable|failed)", "jobs")
	s.Expect(0, `\d{20}:`, "call", "-d", "sw1", "net.scheduled_commits")
	s.Expect(0, "net.commit_scheduled .* 1 unreachable", "jobs")
	if other.Commits() > 0 {
		t.Errorf("the other switch was changed:\n%s", other.Running())
	}
}

func TestABlackoutForADevicesOwnGrainStopsAScheduledCommit(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Run()
	s.Expect(0, "scheduled commit", "call", "-d", "sw1", "net.load_config", "text=vlan 50", "commit_in=3s")
	impatient(s, "minion_blackout: {{ grains.get('model') == 'vEOS-lab' }}")
	s.Await(0, "net.commit_scheduled .* 1 (changed|failed)", "jobs")
	wantNoCommit(s)
}
