package eos_test

import (
	"testing"

	"goproxy/internal/lab/eos"
)

func TestPartsOfTheRunningConfig(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.run("configure;interface range Ethernet1-2;mtu 9000;group interface G;interface Ethernet1;exit;router bgp 1;router-id 192.0.2.1")
	const first, second = "interface Ethernet1\n   mtu 9000\n", "interface Ethernet2\n   mtu 9000\n"
	const bgp = "router bgp 1\n   router-id 192.0.2.1\n"
	for command, want := range map[string]string{
		"show running-config interfaces Ethernet1":                     first,
		"show running-config interfaces et 1-2":                        first + second,
		"show running-config interfaces Loopback9":                     "",
		"show running-config interfaces | include Management":          "interface Management1\n",
		"show running-config interfaces Ethernet1 all |grep shutdown":  "   no shutdown\n",
		"configure session s;show session-config interfaces Ethernet2": second,
		"show running-config section bgp|nothing":                      bgp,
		"show running-config | section bgp":                            bgp,
	} {
		check(t, command, b.run(command), want)
	}
	short := b.send(object{"format": "text", "autoComplete": true, "cmds": []string{"en", "sh run int et1"}})
	check(t, "abbreviated", short.Result[1]["output"], any(first))
	b.refuses("show running-config interfaces Foo1", 1002, "the simulator does not know")
}

func TestTheFilterJSON(t *testing.T) {
	b := newBench(t, eos.Options{})
	check(t, "as text", b.run("show hostname | json"), "{\n    \"fqdn\": \"sw1\",\n    \"hostname\": \"sw1\"\n}\n")
	check(t, "filtered", b.run("show hostname | json | include fqdn"), "    \"fqdn\": \"sw1\",\n")
	check(t, "as a model", b.last("json", "show hostname | json")["fqdn"], any("sw1"))
	check(t, "the next command", b.run("show hostname | json;show running-config | include ^hostname"), "hostname sw1\n")
	b.refuses("show agent logs crash | json", 1003, "unconverted")
}
