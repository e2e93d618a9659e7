package show_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/junos/internal/show"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// answering returns a device with a reply for each RPC's name. It refuses the others.
func answering(replies map[string]string) show.Device {
	return show.Device{Call: func(_ context.Context, request netconf.Element) (*netconf.Node, error) {
		reply, known := replies[request.Name()]
		if !known {
			reply = "syntax error"
		}
		if !strings.Contains(reply, "<") {
			return nil, &netconf.Refusal{Request: request.Name(), Faults: []netconf.Fault{{Message: reply}}}
		}
		return netconf.Parse([]byte("<rpc-reply>" + reply + "</rpc-reply>"))
	}}
}

func valueOf[R getters.Result](result R, err error) (any, error) { return result.Value(), err }

// read runs a getter by NAPALM's name for it.
func read(ctx context.Context, d show.Device, getter string) (any, error) {
	switch getter {
	case "get_facts":
		f, err := d.Facts(ctx)
		return value.NewDict("hostname", f.Hostname, "fqdn", f.FQDN, "vendor", f.Vendor, "model", f.Model, "serial_number", f.Serial,
			"os_version", f.OSVersion, "uptime", f.Uptime.Seconds(), "interface_list", value.ListOf(f.Interfaces)), err
	case "get_config":
		running, err := d.Config(ctx, drivers.Running, getters.ConfigForm{})
		return value.NewDict("running", running), err
	case "get_interfaces":
		return valueOf(d.Interfaces(ctx))
	case "get_interfaces_ip":
		return valueOf(d.Addresses(ctx))
	case "get_arp_table":
		return valueOf(d.ARPTable(ctx, ""))
	case "get_mac_address_table":
		return valueOf(d.MACTable(ctx))
	case "get_lldp_neighbors":
		return valueOf(d.LLDPNeighbors(ctx))
	case "get_lldp_neighbors_detail":
		return valueOf(d.LLDPDetails(ctx, ""))
	}
	return nil, getters.Unsupported(getter)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, replies map[string]string, getter, wantJSON string) {
	t.Helper()
	result, err := read(t.Context(), answering(replies), getter)
	must(t, err)
	gotJSON, err := value.FormatJSON(result, value.JSONStyle{})
	must(t, err)
	var got, want any
	must(t, json.Unmarshal([]byte(gotJSON), &got))
	must(t, json.Unmarshal([]byte(wantJSON), &want))
	if getter == "get_config" { // we give the running config for the startup one, and no candidate
		want = map[string]any{"running": want.(map[string]any)["running"]}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", getter, diff)
	}
}

func TestRecordingsGiveNAPALMsResults(t *testing.T) {
	dirs := testkit.Recordings(t, "getters/junos/*/*")
	for _, dir := range dirs {
		// Of the facts, only the interfaces were recorded. These replies are written by hand.
		replies := map[string]string{
			"get-software-information": `<software-information><host-name>vsrx</host-name><product-model>firefly-perimeter</product-model>
				<package-information><comment>JUNOS Software Release [12.1X47-D20.7]</comment></package-information></software-information>`,
			"get-chassis-inventory":         `<chassis><serial-number>beb914a9cca3</serial-number></chassis>`,
			"get-system-uptime-information": `<uptime-information><up-time junos:seconds="4380">1:13</up-time></uptime-information>`,
		}
		paths, _ := filepath.Glob(dir + "/*")
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			replies[strings.TrimSuffix(filepath.Base(path), ".xml")] = string(content)
		}
		replies["get-configuration"] = replies["get_config__database_committed__format_text"]
		check(t, replies, filepath.Base(filepath.Dir(dir)), replies["expected_result.json"])
	}
	t.Logf("%d recorded cases ran", len(dirs))
}

const neighbor = `<lldp-neighbor-information><lldp-local-interface>ge-0/0/1.0</lldp-local-interface><lldp-local-port-id>512</lldp-local-port-id>
	<lldp-local-parent-interface-name>ae0</lldp-local-parent-interface-name><lldp-remote-chassis-id>00:1c:73:00:00:0a</lldp-remote-chassis-id>
	<lldp-remote-port-id>Ethernet1</lldp-remote-port-id><lldp-remote-system-name>spine</lldp-remote-system-name>
	<lldp-remote-system-capabilities-supported>Router WLAN Access Point Bridge</lldp-remote-system-capabilities-supported></lldp-neighbor-information>`

func TestLLDP(t *testing.T) {
	for _, rpc := range []string{"get-lldp-interface-neighbors", "get-lldp-interface-neighbors-information"} {
		replies := map[string]string{"get-lldp-neighbors-information": neighbor, rpc: neighbor}
		check(t, replies, "get_lldp_neighbors", `{"ge-0/0/1.0": [{"hostname": "spine", "port": "Ethernet1"}]}`)
		check(t, replies, "get_lldp_neighbors_detail", `{"ge-0/0/1.0": [{"parent_interface": "ae0", "remote_port": "Ethernet1",
			"remote_port_description": "", "remote_system_name": "spine", "remote_system_description": "", "remote_chassis_id": "00:1C:73:00:00:0A",
			"remote_system_capab": ["bridge", "router", "wlan-access-point"], "remote_system_enable_capab": []}]}`)
	}
}

func TestTheMACTableInEachStyle(t *testing.T) {
	const switching = "get-ethernet-switching-table-information"
	for _, replies := range []map[string]string{
		{switching: `<mac-table-entry><mac-address>*</mac-address></mac-table-entry><mac-table-entry><mac-vlan-tag>10</mac-vlan-tag>
			<mac-address>00:1c:73:00:00:0a</mac-address><mac-interface>ae0.0</mac-interface></mac-table-entry>`},
		{switching: `<l2ng-l2ald-mac-entry-vlan><l2ng-l2-vlan-id>10</l2ng-l2-vlan-id><l2ng-l2-mac-address>00:1c:73:00:00:0a</l2ng-l2-mac-address>
			<l2ng-l2-mac-logical-interface>ae0.0</l2ng-l2-mac-logical-interface></l2ng-l2ald-mac-entry-vlan>`},
		{"get-bridge-mac-table": `<l2ald-mac-entry><l2-bridge-vlan>10</l2-bridge-vlan><l2-mac-address>00:1c:73:00:00:0a</l2-mac-address>
			<l2-mac-logical-interface>ae0.0</l2-mac-logical-interface></l2ald-mac-entry>`},
	} {
		check(t, replies, "get_mac_address_table",
			`[{"mac": "00:1C:73:00:00:0A", "interface": "ae0.0", "vlan": 10, "active": true, "static": false, "moves": 0, "last_move": 0}]`)
	}
	check(t, map[string]string{switching: "the l2-learning subsystem is not running"}, "get_mac_address_table", `[]`)
}
