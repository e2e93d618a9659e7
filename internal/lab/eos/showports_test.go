package eos_test

import (
	"encoding/json"
	"strings"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
)

func TestStatusFollowsTheConfig(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.run("configure;interface Port-Channel1;interface Ethernet1-2;channel-group 1 mode active;interface Ethernet2;shutdown;description spare;" +
		"interface Ethernet3;switchport access vlan 7;ntp server 192.0.2.1;ntp server 192.0.2.2 prefer;mlag configuration;reload-delay mlag 200")
	for command, want := range map[string]string{
		"show interfaces Ethernet2 description": `{"Ethernet2":{"description":"spare","interfaceStatus":"adminDown","lineProtocolStatus":"down"}}`,
		"show interfaces Ethernet3 status":      `"interfaceMode":"bridged","vlanId":7`,
		"show interfaces status":                `"vlanExplanation":"in Po1"`,
		"show interfaces et1 counters discards": `{"interfaces":{"Ethernet1":{"inDiscards":0,"outDiscards":0}}}`,
		"show port-channel":                     `{"activePorts":{"Ethernet1":{}},"inactivePorts":{"Ethernet2":`,
		"show ip interface brief":               `{"ipAddr":{"address":"192.0.2.10","maskLen":24}}`,
		"show ntp status":                       `"server":"192.0.2.2"`,
		"show ntp associations":                 `"192.0.2.1":{"condition":"candidate"`,
		"show mlag":                             `"reloadDelay":200`,
		"show mlag config-sanity":               `"mlagActive":false`,
		"show uptime":                           `"upTime":86400`,
	} {
		model, err := json.Marshal(b.last("json", command))
		testkit.Must(t, err)
		if !strings.Contains(string(model), want) || b.run(command) == "" {
			t.Errorf("%s: no text, or no %s in %s", command, want, model)
		}
	}
	b.refuses("show interfaces Ethernet99 status", 1000, "does not exist")
}
