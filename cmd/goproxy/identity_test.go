package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/lab/eos"
)

func TestADaemonWritesNothingToReplacedHardware(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.sw.Reject(func(command string) bool { return strings.HasPrefix(command, "write") })
	s.expect(1, "not saved", "call", "-d", "sw1", "net.load_config", "text=vlan 40")

	spare, err := eos.New(eos.Options{Name: "spare"})
	must(t, err)
	_, err = spare.Exec("configure", "vlan 99")
	must(t, err)
	s.setFront(spare)
	s.expect(1, `hostname "spare".*goproxy accept --device sw1`, "apply", "-d", "sw1")
	s.expect(1, "wrong-device", "status")
	s.expect(0, "is now known by", "accept", "-d", "sw1")
	s.expect(0, "sw1 +up", "status")
	s.expect(1, "", "call", "-d", "sw1", "net.rollback")
	if strings.Contains(spare.Startup(), "vlan") || strings.Contains(spare.Running(), "vlan 10") {
		t.Errorf("the former switch's save or change has reached the spare:\n%s", spare.Startup())
	}
	s.expect(0, "changed=3", "apply", "-d", "sw1")
}

func TestOnlyAnExecCommandThatWritesAsksForFreshFacts(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	before := s.sw.Requests()
	s.expect(0, "vEOS", "call", "-d", "sw1", "net.cli", "show version")
	if requests := s.sw.Requests() - before; requests != 1 {
		t.Errorf("a show command took %d requests", requests)
	}
	spare, err := eos.New(eos.Options{Name: "spare"})
	must(t, err)
	s.setFront(spare)
	s.expect(1, "wrong device", "call", "-d", "sw1", "net.cli", "configure", "vlan 99")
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
		must(t, err)
		_, port := serve(t, eos.Options{}, func(http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { sw.ServeHTTP(withoutSerial{w}, r) })
		})
		ports = append(ports, port)
	}
	s := &heldSite{site: newSite(t, ports[0], 60)}
	s.expect(0, "True", "call", "-d", "sw1", "test.ping")
	s.login(ports[1], 60)
	s.expect(1, "system MAC 00:1c:73.* answers at .* had system MAC", "call", "-d", "sw1", "net.load_config", "text=vlan 10")
}

// The grains that the last release stored have the serial number already.
func TestReleasedGrainsTieADeviceToItsHardware(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("state/grains/sw1.json", `{"version":1,"data":{"vendor":"Arista","model":"DCS-7050","serial":"JPE123","version":"4.30.1F",`+
		`"hostname":"sw1","interfaces":["Ethernet1"],"booted":"2026-12-01T10:00:00Z"}}`)
	s.expect(1, "sw1 had serial JPE123", "apply", "-d", "sw1")
}

func TestReleasedGrainsDoNotLetTwoIDsShareAnAddress(t *testing.T) {
	s := newHeldSite(t, 2)
	s.expect(0, "", "call", "-d", "sw1", "test.ping")
	must(t, os.Link(filepath.Join(s.dir, "state/grains/sw1.json"), filepath.Join(s.dir, "state/grains/sw2.json")))
	must(t, os.RemoveAll(filepath.Join(s.dir, "state/serials")))
	s.servers[1] = s.servers[0]
	s.setLogin(1, "")
	s.expect(1, "2 unreachable", "apply", "-t", "*")
	s.wantNoCommit()
}

// Each device may have a configuration of its own with its login, over a tree that all share.
func TestALoginInTheConfigurationIsForTheDeviceThatIsNamed(t *testing.T) {
	s := newHeldSite(t, 2)
	login, err := os.ReadFile(filepath.Join(s.dir, "pillar/sw1.sls"))
	must(t, err)
	s.write("goproxy.yml", heldSettings+string(login))
	s.expect(1, "(?s)2 unreachable.*name one device", "apply", "-t", "*")
	s.expect(1, `goproxy.yml:3: error: sw1 and sw2 have the same address`, "check")
	s.expect(0, "0 errors", "check", "-d", "sw1")
	s.wantNoCommit()
	s.expect(0, `\+vlan 10`, "apply", "-d", "sw1")
	s.expect(1, "is known as sw1", "apply", "-d", "sw2")

	must(t, os.RemoveAll(filepath.Join(s.dir, "state")))
	s.run("-d", "sw1")
	s.expect(0, "Already configured", "apply", "-d", "sw1")
}

func (s *heldSite) rename(i int, hostname string) {
	s.t.Helper()
	_, err := s.switches[i].Exec("configure", "hostname "+hostname)
	must(s.t, err)
}

// checkFreshFacts swaps two hostnames by hand, and requires a job to match and render on the new ones.
func checkFreshFacts(s *heldSite) {
	s.t.Helper()
	s.write("salt/vlan.sls", `vlan: {netconfig.managed: [template_source: "vlan 10\n name for-{{ grains.hostname }}"]}`)
	s.expect(0, "", "call", "-t", "*", "test.ping")
	s.expect(0, "", "apply", "-t", "*", "--test")
	s.rename(0, "core")
	s.rename(1, "sw1")
	s.expect(0, "", "apply", "-t", "G@hostname:sw1")
	if strings.Contains(s.switches[0].Running(), "vlan 10") || !strings.Contains(s.switches[1].Running(), "name for-sw1") {
		s.t.Errorf("the job went by old grains:\n%s\n%s", s.switches[0].Running(), s.switches[1].Running())
	}
	s.rename(0, "edge")
	s.expect(0, "name for-edge", "apply", "-d", "sw1")
}

func TestAJobThatMayWriteGoesByFreshFacts(t *testing.T) {
	t.Parallel()
	t.Run("one-shot", func(t *testing.T) {
		s := newHeldSite(t, 2)
		checkFreshFacts(s)
		must(t, s.servers[0].Close())
		s.expect(0, "sw2", "apply", "-t", "G@hostname:sw1")
		s.expect(1, "refused", "apply", "-t", "G@hostname:edge")
	})
	t.Run("in a daemon", func(t *testing.T) {
		s := newHeldSite(t, 2)
		s.run()
		checkFreshFacts(s)
	})
	t.Run("in a cluster", func(t *testing.T) {
		t.Parallel()
		s := newClusterSite(t, 2)
		s.start("")
		s.await(0, "(?s)sw1 +up.*sw2 +up", "status")
		checkFreshFacts(s.heldSite)
	})
}

func TestBlackoutStopsASchedule(t *testing.T) {
	s := newHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+"grains: {minion_blackout: true}\nschedule: {high: {function: state.apply, hours: 1, run_on_start: true}}\n")
	s.run()
	s.await(0, "schedule:high.*1 failed", "jobs")
	if commits := s.switches[0].Commits(); commits > 0 {
		t.Errorf("%d commits were made", commits)
	}
}

func TestAMastersJobThatMayWriteMatchesOnFreshGrains(t *testing.T) {
	s := acceptingSite(t, 2)
	s.join()
	s.rename(0, "core")
	s.rename(1, "sw1")
	jid := s.salt.Send(s.salt.Seal(addVLAN("hostname:sw1", 30, "tgt_type", "grain")))
	s.returned(s.salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")
	s.wantVLANs("", "30")
}

func TestAScheduledCommitWaitsForItsOwnHardware(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.expect(0, "scheduled commit", "call", "-d", "sw1", "net.load_config", "text=vlan 50", "commit_in=3s")
	other, err := eos.New(eos.Options{Name: "other"})
	must(t, err)
	s.setFront(other)
	s.await(0, "net.commit_scheduled .* 1 (unreachable|failed)", "jobs")
	s.expect(0, `\d{20}:`, "call", "-d", "sw1", "net.scheduled_commits")
	s.expect(0, "net.commit_scheduled .* 1 unreachable", "jobs")
	if other.Commits() > 0 {
		t.Errorf("the other switch was changed:\n%s", other.Running())
	}
}

func TestABlackoutForADevicesOwnGrainStopsAScheduledCommit(t *testing.T) {
	s := newHeldSite(t, 1)
	s.run()
	s.expect(0, "scheduled commit", "call", "-d", "sw1", "net.load_config", "text=vlan 50", "commit_in=3s")
	s.impatient("minion_blackout: {{ grains.get('model') == 'vEOS-lab' }}")
	s.await(0, "net.commit_scheduled .* 1 (changed|failed)", "jobs")
	s.wantNoCommit()
}
