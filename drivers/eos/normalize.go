package eos

import (
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// Normalize writes out the names of interfaces, ranges of them or of VLANs, and the keywords that name a list.
func (*mergeRules) Normalize(text string) []string {
	verb, line := conftree.CutVerb(text)
	if verb != "" {
		verb += " "
	}
	var lines []string
	switch w := conftree.Keywords(line); {
	case w.Is("vlan", "*"):
		lines = expand(verb+"vlan ", w[1])
	case len(w) > 1 && len(w[0]) > 2 && conftree.Abbreviates(w[0], "interface"):
		name := strings.Join(w[1:], "")
		if digit := strings.IndexAny(name, "0123456789"); digit > 0 {
			kinds := []string{"Ethernet", "Management", "Loopback", "Port-Channel", "Vlan", "Vxlan", "Tunnel"}
			if i := slices.IndexFunc(kinds, func(kind string) bool { return conftree.Abbreviates(name[:digit], strings.ToLower(kind)) }); i >= 0 {
				last := strings.LastIndexAny(name, "/.") + 1
				lines = expand(verb+"interface "+kinds[i]+name[digit:max(digit, last)], name[max(digit, last):])
			}
		}
	case w.Like(listOpeners()...):
		lines = []string{verb + conftree.Expand(singleSpaced(line), listOpeners()...)}
	case w.Starts("ip", "name-server", "*") && !slices.Contains(w, "priority"):
		vrf, servers := parse.DefaultVRF, strings.Fields(line)[2:]
		if len(servers) > 1 && servers[0] == "vrf" {
			vrf, servers = servers[1], servers[2:]
		}
		for _, server := range servers {
			lines = append(lines, verb+"ip name-server vrf "+vrf+" "+server)
		}
	}
	if lines == nil {
		return []string{text}
	}
	return lines
}

func listOpeners() []string {
	return []string{"ip|ipv6 acc/ess-list st/andard *", "ip|ipv6|mac acc/ess-list *", "ip|ipv6 pre/fix-list *"}
}

// expand puts prefix before each number of a list such as 1,5-7, or returns nil if it is not one.
func expand(prefix, list string) (lines []string) {
	numbers, _ := conftree.ParseRange(list)
	for _, n := range numbers {
		lines = append(lines, prefix+strconv.Itoa(n))
	}
	return lines
}
