package show_test

import (
	"strings"
	"testing"

	"goproxy/drivers/internal/gettertest"
	"goproxy/internal/testkit"
)

func TestRecordedNeighbours(t *testing.T) {
	for _, path := range testkit.Recordings(t, "textfsm/cisco_ios/show_ip_bgp_*neighbors/*.raw") {
		output := testkit.ReadFile(t, path)
		g := ios.Answering(map[string]string{
			"show bgp all neighbors": "For address family: VPNv4 Unicast\n" + output, "show running-config": withBGP,
			"show bgp all summary": "BGP router identifier 10.0.0.1, local AS number 1.10\n",
		})
		sessions, err := g.BGPSessions(t.Context(), "")
		if err != nil || len(sessions) != strings.Count(output, "BGP neighbor is") {
			t.Errorf("%s: %d sessions, %v", path, len(sessions), err)
		}
		if !strings.Contains(output, "175.135.172.146") {
			continue
		}
		one, err := g.BGPSessions(t.Context(), "175.135.172.146")
		testkit.Must(t, err)
		gettertest.Compare(t, `{"DEV": {"65180": [{"up": true, "routing_table": "DEV", "connection_state": "Established", "previous_connection_state": "",
			"multihop": false, "remote_as": 65180, "local_as": 65546, "router_id": "9.229.30.214", "local_address": "47.101.28.250", "local_port": 1039,
			"remote_address": "175.135.172.146", "remote_port": 179, "import_policy": "", "export_policy": "", "last_event": "", "holdtime": 15, "keepalive": 5,
			"configured_holdtime": 0, "configured_keepalive": 0, "input_messages": 4572008, "output_messages": 4575188, "input_updates": 18491,
			"output_updates": 22459, "messages_queued_out": 0, "received_prefix_count": 169, "advertised_prefix_count": 563, "local_address_configured": false,
			"multipath": false, "remove_private_as": false, "suppress_4byte_as": false, "local_as_prepend": false, "flap_count": 0,
			"active_prefix_count": 10, "suppressed_prefix_count": 0, "accepted_prefix_count": 169}]}}`, one.Value())
	}
}

func TestBGPConfigNamesItsSecretsAndSkipsVRFs(t *testing.T) {
	config, err := ios.Answering(map[string]string{"show running-config": `router bgp 65000
 neighbor G peer-group
 neighbor G remote-as 65000
 neighbor G ebgp-multihop 3
 neighbor 10.0.0.2 peer-group G
 neighbor 10.0.0.2 password 7 0822455D0A16
 address-family ipv4 vrf red
  neighbor 10.0.0.9 remote-as 65009
 exit-address-family
end
`}).BGPConfig(t.Context())
	testkit.Must(t, err)
	if len(config) != 2 || config[0].Neighbors != nil || config[1].Type != "internal" || *config[1].MultihopTTL != 3 ||
		strings.Join(config.Secrets(), " ") != "0822455D0A16" {
		t.Errorf("got %+v", config)
	}
}
