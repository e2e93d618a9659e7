//go:build scale && linux

package scale

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
)

const maxPythonMiB = 200

// ledger keeps what it is told in a global and in __context__, and tells all that either holds.
const ledger = `
SEEN = []

def note():
    entry = __grains__["id"]
    SEEN.append(entry)
    __context__.setdefault("ledger", []).append(entry)

def tell():
    return ",".join(SEEN) + " " + ",".join(__context__["ledger"])
`

// ledgerState calls Python while the states are compiled, and again in the last one.
const ledgerState = `
{% do salt['ledger.note']() %}
ledger:
  netconfig.managed:
    - order: last
    - template_source: "{% raw %}interface Loopback99\n description {{ salt['ledger.tell']() }}{% endraw %}"
`

func TestPythonOnEveryDevice(t *testing.T) {
	t.Setenv("GOPROXY_OPT_PYTHON", testkit.Python(t))
	s := testbed.Start(t, testbed.Switches{Count: fleetSize, HTTPS: true})
	s.Write("salt/_modules/ledger.py", ledger)
	s.Write("salt/ledger.sls", ledgerState)
	s.Write("salt/top.sls", s.Read("salt/top.sls")+"    - ledger\n")
	daemon := s.StartDaemon()
	for _, effect := range []testbed.Effect{testbed.Changes, testbed.NoChange} {
		var cost testbed.Cost
		peak := daemon.PeakOfDescendants(func() { cost = daemon.CostOf(func() { s.Apply(effect) }) })
		t.Logf("changes %t: %s, %s of CPU; Python at its peak: %d processes, RSS %.1f MiB, PSS %.1f MiB",
			effect, cost.Wall, cost.CPU, peak.Processes, peak.RSS, peak.PSS)
		if peak.Processes < 2 || peak.PSS > maxPythonMiB {
			t.Errorf("want a parent and workers that hold at most %d MiB", maxPythonMiB)
		}
		s.CheckConverged(1)
		for _, sw := range s.Healthy {
			if own := fmt.Sprintf("\n   description %[1]s %[1]s\n", sw.ID); !strings.Contains(sw.Running(), own) {
				t.Fatalf("%s lacks %q", sw.ID, own)
			}
		}
	}
}
