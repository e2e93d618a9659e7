package cisco

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

// inventor makes up configs as a device with a grammar of its own would print them.
type inventor struct {
	*rand.Rand
	indent string
	lines  []string
}

func (v *inventor) pick(choices ...string) string { return choices[v.IntN(len(choices))] }

// line has an invented keyword, or one that means something to us elsewhere.
func (v *inventor) line(depth int) string {
	invented := v.pick("zork", "quux", "frob", "wib") + v.pick("le", "-map", "-policy", "ix")
	line := v.pick(invented, invented+" %d", invented+" "+v.pick("Gi1", "a", "b")+" %d", "no "+invented+" %d")
	if v.IntN(2) == 0 {
		line = v.pick("interface Loopback%d", "vlan %d", "router bgp %d", "policy-map p%d", "route-map r permit %d", "line vty %d", "ntp server 192.0.2.%d")
		if depth > 0 {
			line = v.pick(line, "name n%d", "vni %d l2", "%d class always", "path p%d", "priority %d", "username u%d", "description d%d", "hostname h%d",
				"mtu 1500", "shutdown", "class c%d", "address-family ipv%d", "neighbor 192.0.2.%d", "ip address 192.0.2.%d", "source-interface Lo%d")
		}
	}
	return strings.ReplaceAll(line, "%d", fmt.Sprint(1+v.IntN(4)))
}

func (v *inventor) section(depth, count int) {
	seen := map[string]bool{}
	for range count {
		line := v.line(depth)
		if seen[line] {
			continue
		}
		seen[line], v.lines = true, append(v.lines, strings.Repeat(v.indent, depth)+line)
		if depth < 4 && v.IntN(2+depth) == 0 && !strings.HasPrefix(line, "no ") {
			v.section(depth+1, 1+v.IntN(4))
		}
	}
}

func checkSettledOnItself(t *testing.T, s Syntax, name, config string) {
	t.Helper()
	for _, replace := range []bool{false, true} {
		if e := estimateOf(t, s, config, config, replace); e.Diff+e.Doubts != "" || !e.Settled {
			t.Fatalf("%s, with replace %t: settled is %t, and the diff\n%s\n%s\nof\n%.2000s", name, replace, e.Settled, e.Diff, e.Doubts, config)
		}
	}
}

func TestAnyPrintedConfigIsSettledOnItselfAndOnNoneThatLacksALine(t *testing.T) {
	for seed := range uint64(200) {
		s := Syntax{nexus: seed%2 == 0}
		v := inventor{Rand: rand.New(rand.NewPCG(seed, 0)), indent: layout{s}.Indentation()}
		v.section(0, 6)
		config := strings.Join(v.lines, "\n") + "\n"
		checkSettledOnItself(t, s, fmt.Sprint("seed ", seed), config)

		// The last line has none under it. Its twin at the top must not stand in for it.
		last := v.lines[len(v.lines)-1]
		lacking := strings.TrimSuffix(config, last+"\n")
		if last[0] == ' ' {
			lacking = strings.TrimSpace(last) + "\n" + lacking
		}
		if estimateOf(t, s, lacking, config, false).Settled {
			t.Fatalf("seed %d: the last line would not be sent of\n%s", seed, config)
		}
	}
}

func TestRecordedConfigsAreSettledOnThemselves(t *testing.T) {
	for _, name := range []string{
		"getters/nxos_ssh/get_config/normal/show_running_config.txt", "getters/nxos_ssh/get_config/normal/show_startup_config.txt",
		"getters/ios/get_config/normal/show_running_config.txt", "getters/ios/get_config/normal/show_startup_config.txt",
		"diffs/nxos/new_good.conf", "diffs/ios/new_good.conf",
		"textfsm/cisco_ios/show_running-config_interface/cisco_ios_show_running-config_interface.raw",
		"textfsm/cisco_ios/show_running-config_partition_access-list/cisco_ios_show_running-config_partition_access-list.raw",
		"textfsm/cisco_ios/show_running-config_partition_route-map/cisco_ios_show_running-config_partition_route-map.raw",
	} {
		// The title of a partition is no config.
		config := strings.ReplaceAll(testkit.Recording(t, name), "Configuration of Partition", "!")
		checkSettledOnItself(t, Syntax{nexus: strings.Contains(name, "nxos")}, name, config)
	}
}
