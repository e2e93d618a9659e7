//go:build interop

package platforms

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab"
	"goproxy/internal/lab/ios"
	"goproxy/internal/lab/nxos"
	"goproxy/interop/internal/harness"
)

func TestCiscoIOSWithNAPALM(t *testing.T) {
	t.Parallel()
	sw, err := ios.New(ios.Options{Name: "sw1"})
	if err != nil {
		t.Fatal(err)
	}
	options := harness.Settings{"port": ciscoSSHPort(t, sw), "inline_transfer": true}
	ciscoMerge(t, sw, "ios", options, "vlan 10\n name ten\n", "+vlan 10 + name ten")
}

func TestCiscoNXOSOverSSHWithNAPALM(t *testing.T) {
	t.Parallel()
	sw, err := nxos.New(nxos.Options{Name: "sw1"})
	if err != nil {
		t.Fatal(err)
	}
	ciscoMerge(t, sw, "nxos_ssh", harness.Settings{"port": ciscoSSHPort(t, sw)}, "vlan 10\n  name ten\n", "vlan 10 name ten")
}

func TestCiscoNXAPIWithNAPALM(t *testing.T) {
	t.Parallel()
	sw, err := nxos.New(nxos.Options{Name: "sw1"})
	if err != nil {
		t.Fatal(err)
	}
	server, err := lab.Serve(sw, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	ciscoMerge(t, sw, "nxos", harness.Settings{"port": server.Port(), "transport": "http"}, "vlan 10\n  name ten\n", "vlan 10 name ten")
}

func ciscoSSHPort(t *testing.T, device lab.SSHDevice) int {
	t.Helper()
	server, err := lab.ServeSSH(device)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server.Port()
}

type ciscoSwitch interface {
	Running() string
	Startup() string
}

// ciscoMerge has a client that we did not write read a factory-fresh switch and merge config into it.
func ciscoMerge(t *testing.T, sw ciscoSwitch, driver string, options harness.Settings, config, diff string) {
	t.Helper()
	napalm := harness.StartPython(harness.Lifetime(t), t, harness.Salt3006, "napalm_cisco.py")
	type seen struct {
		FQDN                   string
		Interfaces, Up         int
		Addresses, Peers, Diff []string
		VLANs                  []int
	}
	var got seen
	if err := napalm.Ask(harness.Settings{"driver": driver, "options": options, "config": config}, &got); err != nil {
		t.Fatal(err)
	}
	want := seen{
		FQDN: "sw1.example.com", Interfaces: 9, Up: 3, Addresses: []string{"192.0.2.10"},
		Peers: []string{"peer0", "peer1", "peer2"}, VLANs: []int{1, 1}, Diff: strings.Fields(diff),
	}
	if driver == "nxos" { // It asks only about the default VRF, and mgmt0 is in another.
		want.Addresses = []string{}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("NAPALM saw (-want +got):\n%s", diff)
	}
	if !strings.Contains(sw.Running(), config) || !strings.Contains(sw.Startup(), config) {
		t.Errorf("the running config is:\n%s\nand the startup config:\n%s", sw.Running(), sw.Startup())
	}
}
