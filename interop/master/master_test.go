//go:build interop

package master

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/interop/internal/harness"
)

// TestMasters runs every test against each release. The tests of a release share one master, so they run in turn,
// and each has devices of its own.
func TestMasters(t *testing.T) {
	binary := harness.BuildGoproxy(t.Context(), t)
	for name, release := range map[string]harness.Release{"3006": harness.Salt3006, "newest": harness.SaltNewest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, binary, release, nil)
			t.Run("TakeOver", s.testTakeOver)
			t.Run("PendingKey", s.testPendingKey)
			t.Run("FileModes", s.testFileModes)
			t.Run("SlowJob", s.testSlowJob)
			t.Run("Reactor", s.testReactor)
			t.Run("OwnJobs", s.testOwnJobs)
			t.Run("KilledJob", s.testKilledJob)
			t.Run("Deltaproxy", s.testDeltaproxy)
			t.Run("AlteredPublishes", s.testAlteredPublishes)
			t.Run("SecondMaster", s.testSecondMaster)
			t.Run("Fleet", s.testFleet) // It is last because it restarts the master.
			s.master.Stop()
			t.Run("TCP", func(t *testing.T) { testTCP(t, binary, release) })
		})
	}
}

func decode[T any](t *testing.T, data json.RawMessage) (decoded T) {
	t.Helper()
	if err := json.Unmarshal(data, &decoded); err != nil {
		t.Fatalf("%v: %s", err, data)
	}
	return decoded
}

// addLoopback is a job whose effect shows on a switch.
func addLoopback(id string) []string {
	return []string{"net.load_config", "text=interface Loopback" + id}
}

func ping() []string { return []string{"test.ping"} }

// wantSuccess requires that these devices returned, and no others, and that none failed.
func wantSuccess(t *testing.T, returns map[string]harness.Return, ids ...string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(ids)), slices.Sorted(maps.Keys(returns))); diff != "" {
		t.Fatalf("the devices that returned (-want +got):\n%s", diff)
	}
	for id, got := range returns {
		if got.Retcode != 0 || string(got.Result) == "false" {
			t.Fatalf("%s failed with code %d: %s", id, got.Retcode, got.Result)
		}
	}
}

// wantLoopbacks requires that a switch has had one commit for each of these loopbacks, and no other.
func (s *site) wantLoopbacks(t *testing.T, id string, numbers ...string) {
	t.Helper()
	s.wantAdded(t, id, "interface Loopback", numbers...)
}

// wantAdded requires one commit for each line that is the prefix and an ending, and no other.
func (s *site) wantAdded(t *testing.T, id, prefix string, endings ...string) {
	t.Helper()
	device := s.ports[id].device.Load()
	for _, ending := range endings {
		if !strings.Contains(device.Running(), "\n"+prefix+ending+"\n") {
			t.Errorf("%s lacks %s%s", id, prefix, ending)
		}
	}
	if device.Commits() != len(endings) || len(device.Pending()) > 0 {
		t.Errorf("%s has had %d commits, want %d, and has %q pending", id, device.Commits(), len(endings), device.Pending())
	}
}
