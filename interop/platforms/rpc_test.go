//go:build interop

package platforms

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/ios"
	"goproxy/internal/lab/junos"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// TestRPCsAndCommandsGiveSaltsResults has Salt's own functions and goproxy's ask the same switch.
func TestRPCsAndCommandsGiveSaltsResults(t *testing.T) {
	ctx, start := harness.Lifetime(t), time.Now()
	now := func() time.Time { return start }
	binary, salt := harness.BuildGoproxy(ctx, t), harness.StartPython(ctx, t, harness.Salt3006, "salt_napalm.py", "--proxyid")
	compare := func(driver string, options harness.Settings, calls ...[]string) {
		dir := t.TempDir()
		proxy := harness.Settings{"proxytype": "napalm", "driver": driver, "host": "127.0.0.1", "username": "admin", "password": "admin", "optional_args": options}
		testkit.Must(t, harness.Settings{"proxy": proxy, "state_dir": dir, "lock_dir": dir}.Write(filepath.Join(dir, "goproxy.yml")))
		for _, words := range calls {
			var theirs any
			testkit.Must(t, salt.Ask(harness.Settings{"proxy": proxy, "words": words}, &theirs))
			said, err := harness.Command(ctx, binary, slices.Concat([]string{"call", "-c", dir, "-d", "sw1", "--out", "json"}, words)...).Output()
			var ours map[string]any
			if err != nil || json.Unmarshal(said, &ours) != nil {
				t.Errorf("%s %q: %v: %s", driver, words, err, said)
			} else if diff := cmp.Diff(theirs, ours["sw1"]); diff != "" {
				t.Errorf("%s %q (-Salt +goproxy):\n%s", driver, words, diff)
			}
		}
	}
	overSSH := func(server *lab.Server, err error) harness.Settings {
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		return harness.Settings{"port": server.Port(), "fingerprint": server.Fingerprint()}
	}

	juniper, err := junos.New(junos.Options{Name: "sw1", Now: now})
	testkit.Must(t, err)
	compare("junos", overSSH(lab.ServeSSH(juniper)),
		[]string{"napalm.rpc", "get_software_information"},
		[]string{"napalm.junos_rpc", "get-interface-information", "terse=True", "detail=False"},
		[]string{"napalm.junos_rpc", "get-lldp-interface-neighbors", "interface_device=ge-0/0/1", "format=xml"},
		[]string{"napalm.junos_rpc", "get-config", "filter=<system><services/></system>"},
		[]string{"napalm.junos_rpc", "get-config", "format=text"},
	)

	arista, err := eos.New(eos.Options{Name: "sw1", Now: now})
	testkit.Must(t, err)
	options := overSSH(lab.ServeSSH(arista))
	options["transport"] = "ssh"
	compare("eos", options, []string{"napalm.netmiko_commands", "show hostname", "show version | include version", "show version | include absent"})

	catalyst, err := ios.New(ios.Options{Name: "sw1", Now: now})
	testkit.Must(t, err)
	compare("ios", overSSH(lab.ServeSSH(catalyst)), []string{"napalm.rpc", "show running-config | include hostname"})

	nexus, err := nxos.New(nxos.Options{Name: "sw1", Now: now})
	testkit.Must(t, err)
	server, err := lab.Serve(nexus, nil)
	testkit.Must(t, err)
	defer server.Close()
	compare("nxos", harness.Settings{"transport": "http", "port": server.Port()},
		[]string{"napalm.rpc", "show hostname"},
		[]string{"napalm.nxos_api_rpc", "[show hostname, show version]", "method=cli_ascii"},
	)
}
