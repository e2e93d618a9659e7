package platform

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNetmikoAndRPCsKeepToTheGuards(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		config := func(text string, args ...string) []string {
			return slices.Concat([]string{"napalm.netmiko_config"}, strings.Split(strings.TrimSpace(text), "\n"), args)
		}
		question, answer := "show version", "Cisco|modelName|nxos_ver_str"
		if b.driver == "junos" {
			question, answer = "get-software-information", `"junos-version": "\d`
		}
		b.says(answer, "napalm.rpc", question, "test=True")
		b.says(`\[\s+"[^"]*(?i:`+b.vendor+`|junos)`, "napalm.netmiko_commands", "show version", "delay_factor=2", "test=True")
		b.refuse("not known to only read", "napalm.netmiko_commands", "show version", b.write, "test=True")
		b.refuse("not known to only read", "napalm.rpc", strings.ReplaceAll(b.write, "clear arp", "clear-arp-table"), "test=True")
		b.refuse("give config to napalm.netmiko_config", "napalm.netmiko_commands", "configure", fmt.Sprintf(b.vlan, 77))

		b.says("café", config(b.merge, "commit=True", "test=True")...)
		b.refuse("no argument 'tset'", config(b.merge, "commit=True", "tset=True")...)
		b.refuse("config_mode_command cannot be", config(b.merge, "config_mode_command=configure session mine")...)
		b.refuse("takes away the user admin", config(b.lockout, "commit=True")...)
		b.refuse("frobnicate", config(b.bad, "commit=True")...)
		b.checkHolds(b.old)

		b.says("café", config(b.merge)...)
		if b.driver == "junos" {
			b.checkHolds(b.old)
			b.succeed("net.commit")
		} else {
			b.refuse("only available on Junos", "napalm.junos_rpc", "get-software-information")
		}
		want, _ := rehearse(t, b.platform, b.merge)
		b.checkHolds(want)
		b.says("<masked:", config(b.secret, "commit=True")...)
		b.succeed("net.rollback")
		b.checkHolds(want)
	})
}

func TestJunosRPCsOnlyRead(t *testing.T) {
	t.Parallel()
	all := platforms(t)
	b := newBench(t, all[slices.IndexFunc(all, func(p platform) bool { return p.driver == "junos" })])
	const rpc = "napalm.junos_rpc"
	for _, words := range [][]string{
		{"commit-configuration"}, {"load_configuration", "rollback=1"}, {"lock"}, {"request-reboot"}, {"command"}, {"get-arp-table-information", "clear=True"},
	} {
		b.refuse("not known to only read", append([]string{rpc}, words...)...)
	}
	b.refuse("is no name of an RPC", rpc, "get-software-information/><lock")
	b.refuse("the filter must be XML", rpc, "get-config", "filter=system")
	b.refuse("dest is not supported", rpc, "get-config", "/reply.xml")
	b.refuse("format must be", rpc, "get-config", "format=yaml")
	b.refuse(`RPC execution failed due to .*syntax error`, rpc, "get-frobnication")
	b.checkHolds(b.old)

	b.succeed(b.load("set vlans ten vlan-id 10\nset vlans six vlan-id 6\n" + b.secret)...)
	b.says(`"vlan": \[\s+\{\s+"name": "`, rpc, "get-config", "filter=<vlans/>")
	b.Write("salt/shown.sls", "shown: {test.succeed_without_changes: [name: {{ salt.napalm.junos_rpc('get-config', format=pillar.format).out | string | json }}]}")
	for _, format := range []string{"xml", "text"} {
		r := b.succeed("state.apply", "shown", "pillar={format: "+format+"}")
		if strings.Contains(r.Said, plantedSecret) || !strings.Contains(r.Said, "<masked:") {
			t.Errorf("as %s: %s", format, r.Said)
		}
	}
}
