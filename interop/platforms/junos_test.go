//go:build interop

package platforms

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab"
	"goproxy/internal/lab/junos"
	"goproxy/interop/internal/harness"
)

// TestJunosWithNAPALM checks the lab's NETCONF server with a client that we did not write.
func TestJunosWithNAPALM(t *testing.T) {
	sw, err := junos.New(junos.Options{Name: "sw1"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := sw.Exec("configure", "set vlans ten vlan-id 10", "set interfaces ge-0/0/1 unit 0 family ethernet-switching vlan members ten", "commit"); err != nil {
		t.Fatal(err)
	}
	server, err := lab.ServeSSH(sw)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	napalm := harness.StartPython(harness.Lifetime(t), t, harness.Salt3006, "napalm_junos.py")
	type seen struct {
		FQDN, Model, Diff    string
		Interfaces           int
		Pending              []bool
		Addresses, ARP, LLDP []string
		VLANs                []int
	}
	var got seen
	if err := napalm.Ask(harness.Settings{"port": server.Port(), "config": "system { domain-name example.net; }"}, &got); err != nil {
		t.Fatal(err)
	}
	want := seen{
		FQDN: "sw1.example.net", Model: "EX4400-48T", Diff: "[edit system]\n+  domain-name example.net;", Interfaces: 49, Pending: []bool{true, false},
		Addresses: []string{"192.0.2.10"}, ARP: []string{"192.0.2.9"}, LLDP: []string{"ge-0/0/1"}, VLANs: []int{10},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("NAPALM saw (-want +got):\n%s", diff)
	}
	if !strings.Contains(sw.Running(), "domain-name example.net;") || sw.Pending() != nil {
		t.Errorf("with %q pending, the config is:\n%s", sw.Pending(), sw.Running())
	}
}
