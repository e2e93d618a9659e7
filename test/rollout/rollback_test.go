package rollout

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/test/internal/rig"
)

// expectVLAN checks whether sw1 has saved the VLAN of the fleet's highstate.
func expectVLAN(f *rig.Fleet, want bool) {
	f.T.Helper()
	if got := strings.Contains(f.Switches[0].Startup(), "vlan 10"); got != want {
		f.T.Fatalf("the startup config has the VLAN: %t, want %t", got, want)
	}
}

func awaitJob(f *rig.Fleet, pattern string) (jid string) {
	f.T.Helper()
	f.Await(0, pattern, "jobs", "--limit", "1")
	return regexp.MustCompile(`\d{20}`).FindString(f.Do("jobs", "--limit", "1").Stdout)
}

func TestAJobFromTheAPIIsRolledBack(t *testing.T) {
	f := rig.NewFleet(t, 1)
	f.Write("goproxy.yml", rig.Settings+rig.API)
	url := f.Run().Await(`url=(\S+)\n`)
	apiCaller{&fabric{Fleet: f}, url, rig.Token}.request(http.MethodPost, "/v1/jobs", `{"target": "*", "function": "state.highstate"}`, http.StatusAccepted)
	jid := awaitJob(f, "1 changed")
	f.Expect(0, "-vlan 10", "rollback", jid, "--test")
	expectVLAN(f, true)
	f.Expect(0, "-vlan 10", "rollback", jid)
	expectVLAN(f, false)
}

func TestAScheduledJobIsRolledBack(t *testing.T) {
	f := rig.NewFleet(t, 1)
	f.Write("goproxy.yml", rig.Settings+"schedule: {sync: {function: state.apply, hours: 1, run_on_start: true}}\n")
	f.Run()
	jid := awaitJob(f, "schedule:sync.* 1 changed")
	expectVLAN(f, true)
	f.Expect(0, "-vlan 10", "rollback", jid)
	expectVLAN(f, false)
}

func TestAJobThatLostItsDeviceAtTheCommitIsRolledBack(t *testing.T) {
	f := rig.NewFleet(t, 1)
	f.SetLogin(0, "timeout: 0.5")
	var lost atomic.Bool
	f.Switches[0].Inject(func(request fault.Request) fault.Fault {
		if lost.Load() {
			return fault.Fault{Kind: fault.Drop}
		}
		if slices.ContainsFunc(request.Commands, func(command string) bool { return strings.HasSuffix(command, "commit") }) {
			lost.Store(true)
			return fault.Fault{Kind: fault.Drop, After: true}
		}
		return fault.Fault{}
	})
	f.Expect(1, "the outcome is unknown", "apply", "-d", "sw1")
	f.Switches[0].Inject(nil)
	jid := awaitJob(f, "state.apply")
	f.Expect(1, "was cut short.*--force", "rollback", jid) // goproxy never saw the config that it left
	f.Expect(0, "-vlan 10", "rollback", jid, "--force")
	if strings.Contains(f.Switches[0].Running(), "vlan 10") {
		t.Error("the change is still there")
	}
}
