//go:build interop

package interop

import (
	"strings"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/interop/internal/harness"
)

// TestNAPALMOverSSH checks the lab's command line with a client that we did not write.
func TestNAPALMOverSSH(t *testing.T) {
	sw, err := eos.New(eos.Options{Name: "sw1", EnablePassword: "open-sesame"})
	if err != nil {
		t.Fatal(err)
	}
	server, err := lab.ServeSSH(sw)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	napalm := harness.StartPython(harness.Lifetime(t), t, harness.Salt3006, "napalm_ssh.py")
	const config = "vlan 10\n   name ten\n"
	var got struct {
		Hostname, Diff string
		Interfaces     int
	}
	if err := napalm.Ask(harness.Settings{"port": server.Port(), "config": config}, &got); err != nil {
		t.Fatal(err)
	}
	if got.Hostname != "sw1" || got.Interfaces != 53 || got.Diff != "+vlan 10\n+   name ten" {
		t.Errorf("NAPALM saw %+v", got)
	}
	if !strings.Contains(sw.Startup(), config) || sw.Commits() != 1 || len(sw.Pending()) > 0 {
		t.Errorf("after %d commits, with %q pending, the startup config is:\n%s", sw.Commits(), sw.Pending(), sw.Startup())
	}
}
