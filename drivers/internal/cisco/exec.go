package cisco

import (
	"slices"
	"strings"

	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// execCommand returns the exec command that a config line is or abbreviates, or "".
// NX-OS runs these from any config mode. IOS does after "do", or once a stray
// "exit" has left config mode.
func (s Syntax) execCommand(w conftree.Words, depth int) string {
	n := w.Match(
		"en $", "do|do-/exec|end", "exi/t", "conf/igure|rel/oad|cop/y|wr/ite|del/ete|era/se|cle/ar|rollb/ack|checkp/oint",
		"sho/w|deb/ug|undeb/ug|dir|cd|mkd/ir|rmd/ir|ren/ame|more|pin/g|ping6|tracer/oute|traceroute6|logou/t|tcls/h|tclq/uit|guests/hell",
		"clock set", "crypto key zero/ize", "event manager run", "no deb/ug", "redundancy force-switchover|reload",
	)
	switch {
	case n > 0:
	case w.Like("sh *"), w.Like("form/at *") && strings.Contains(w[1], ":"):
		n = 1
	case s.nexus:
		n = w.Match(
			"pop|push",
			"run|run-/script|pyt/hon|python3|switcht/o|switchb/ack|attach|mov/e|setu/p|slee/p|gzip|gunzip|tar|ethan/alyzer|purge|ssh6|telnet6",
			"sys/tem switchov/er", "inst/all all|add|act/ivate|dea/ctivate|com/mit|rem/ove|lic/ense|epld|res/et", "no checkp/oint",
			"term/inal dont/-ask", "restart bgp|ospf|ospfv3|eigrp|isis|rip|pim|igmp|msdp",
		)
		if n == 0 && w.Like("ssh|teln/et|sou/rce") && !s.isSetting(w, depth) {
			n = 1
		}
	}
	return strings.Join(w[:n], " ")
}

// isSetting recognises the config lines of NX-OS that start like an exec command.
func (s Syntax) isSetting(w conftree.Words, depth int) bool {
	if w.Like("source *") {
		return depth > 0 && (w.Like("source interface|vlan|vsan|ip|ipv6|address") || isAddress(w[1]) || s.interfaces(w[1]) != nil)
	}
	return w.Like("ssh key|login-attempts|login-gracetime|kexalgos|ciphers|macs|keytypes|port|rekey|idle-timeout|cipher-mode|server", "telnet server")
}

// Reads accepts show commands and their like. Output can be piped to a file, a
// shell or a mail, so only the filters that print are let through.
func (s Syntax) Reads(command string) bool {
	const filters = "i/nclude|ex/clude|b/egin|sec/tion|count|json|json-pretty|xml|no-more|grep|egrep|head|last|wc|uniq"
	stages := parse.Stages(command)
	if !s.nexus { // the rest is the first filter's pattern
		stages = stages[:min(len(stages), 2)]
	}
	return stages[0].Like("sh/ow|dir|more|pwd|ping|ping6|traceroute|traceroute6") &&
		!slices.ContainsFunc(stages[1:], func(w conftree.Words) bool { return !w.Like(filters) })
}

// CheckExec returns why a text cannot be sent as one exec command, or nil.
func (s Syntax) CheckExec(command string) error { return s.checkCharacters(command, 0) }
