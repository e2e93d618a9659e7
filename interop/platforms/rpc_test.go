//go:build interop

package platforms

import (
	"testing"
	"time"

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
	start := time.Now()
	now := func() time.Time { return start }
	compare, overSSH := comparer(t), sshOptions(t)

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
