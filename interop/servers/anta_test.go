//go:build interop

package servers

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const antaCatalog = "testdata/anta.yml"

// TestANTA checks the lab's eAPI and its models with a client that we did not write, and goproxy's work with that.
func TestANTA(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// Either goproxy loads a text, which it saves, or an operator types it.
		loaded, typed string
		failing       []string
	}{
		"as configured":   {},
		"an unsaved edit": {typed: "vlan 7", failing: []string{"VerifyRunningConfigDiffs"}},
		"no NTP":          {loaded: "no ntp server", failing: []string{"VerifyNTP", "VerifyNTPAssociations"}},
		"no LLDP":         {loaded: "no lldp run", failing: []string{"VerifyLLDPNeighbors"}},
		"a peer's wrong AS": {
			loaded:  "router bgp 4200000003\n neighbor 10.254.0.14 remote-as 1",
			failing: []string{"VerifyBGPPeerCount", "VerifyBGPPeerSession", "VerifyBGPPeersHealth"},
		},
		"an MLAG port down": {
			loaded:  "interface Ethernet48\n shutdown",
			failing: []string{"VerifyInterfacesStatus", "VerifyMlagInterfaces", "VerifyPortChannels"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFabric(t, 4, "https")
			f.run("apply", "--target", "*")
			if c.loaded != "" {
				f.write("salt/change.cfg", c.loaded)
				f.run("call", "--device", "sw3", "net.load_config", "filename=salt://change.cfg")
			}
			if c.typed != "" {
				_, err := f.Switch("sw3").Exec("configure", c.typed)
				testkit.Must(t, err)
			}

			var failing []string
			results := antaRun(t, f, "sw3")
			for _, r := range results {
				if r.Result == "failure" {
					failing = append(failing, r.Test)
				} else if r.Result != "success" {
					t.Errorf("%s: %s: %q", r.Test, r.Result, r.Messages)
				}
			}
			if diff := cmp.Diff(c.failing, slices.Sorted(slices.Values(failing))); diff != "" {
				t.Errorf("failing (-want +got):\n%s\n%v", diff, results)
			}
		})
	}
}

type antaResult struct {
	Test, Result string
	Messages     []string
}

// antaRun runs the whole catalog on one switch.
func antaRun(t *testing.T, f *fabric, id string) (results []antaResult) {
	t.Helper()
	inventory := f.write("inventory.yml", fmt.Sprintf("anta_inventory: {hosts: [{name: %s, host: 127.0.0.1, port: %d}]}", id, f.Ports[id]))
	report := filepath.Join(f.dir, "report.json")
	out, err := harness.Command(f.ctx, installed(t, "anta", "anta"), "nrfu", "--username", "admin", "--password", "admin", "--enable",
		"--inventory", inventory, "--catalog", antaCatalog, "--ignore-status", "json", "--output", report).CombinedOutput()
	if err != nil {
		t.Fatalf("anta: %v\n%s", err, out)
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, report)), &results))
	if want := strings.Count(testkit.ReadFile(t, antaCatalog), "- Verify"); len(results) != want {
		t.Fatalf("%d results of %d tests:\n%s", len(results), want, out)
	}
	return results
}
