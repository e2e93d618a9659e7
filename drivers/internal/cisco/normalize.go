package cisco

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"goproxy/netconfig/conftree"
	"goproxy/value"
)

// normalize returns a line, which has no "no", as the device would print it.
func (s Syntax) normalize(line string) string {
	line = conftree.Expand(line,
		"desc/ription|shut/down|hostn/ame", "int/erface *", "ip|ipv6 add/ress", "ip|ipv6 access-l/ist ext/ended|stand/ard *",
		"sw/itchport mo/de acc/ess|tr/unk", "sw/itchport acc/ess vl/an", "sw/itchport tr/unk al/lowed|na/tive vl/an", "sw/itchport",
		"span/ning-tree portf/ast|bpdug/uard", "channel-g/roup # mo/de act/ive|pas/sive|on", "nei/ghbor * remote/-as|desc/ription", "nei/ghbor",
		"net/work", "redist/ribute", "line con/sole|vty", "logg/ing buff/ered|sync/hronous", "trans/port in/put|out/put", "vlan", "name", bannerPattern,
	)
	w := conftree.Keywords(line)
	if isProse(w) {
		return line
	}
	f := s.spellPorts(strings.Fields(line))
	w = conftree.Keywords(strings.Join(f, " "))
	switch {
	case w.Like("route-map * $"):
		f = append(f, "permit", "10")
	case w.Like("route-map * permit|deny $"):
		f = append(f, "10")
	case w.Like("ipv6 address *") && isAddress(w[2]) && s.nexus:
		f[2] = w[2]
	case s.nexus && w.Like("ip address|route * *"):
		if prefix, ok := withMask(f[2], f[3]); ok {
			f = slices.Replace(f, 2, 4, prefix)
		}
	case s.nexus && w.Like("snmp-server community * ro $"):
		f = append(f[:3], "group", "network-operator")
	case s.nexus && w.Like("snmp-server community * rw $"):
		f = append(f[:3], "group", "network-admin")
	case s.nexus:
	case w.Like("snmp-server community * ro|rw"):
		f[3] = strings.ToUpper(f[3])
	case w.Like("snmp-server community * $"):
		f = append(f, "RO")
	case w.Like("logging * $") && isAddress(w[1]):
		f = slices.Insert(f, 1, "host")
	case w.Like("line console"):
		f[1] = "con"
	}
	return strings.Join(f, " ")
}

func isProse(w conftree.Words) bool {
	return w.Like("description|remark", "# remark", "neighbor * description", "snmp-server location|contact", "access-list # remark", "sequence # remark")
}

// spellPorts writes out the interfaces among a line's words, where the keyword before tells that it is one.
func (s Syntax) spellPorts(f []string) []string {
	for i := 1; i < len(f); i++ {
		before := conftree.Keywords(strings.Join(f[max(i-2, 0):i], " "))
		last := before[len(before)-1:]
		isNextHop := strings.EqualFold(f[1], "route") && isAddress(last[0])
		if !isNextHop && !before.Like("source-interface traps|informs") &&
			!last.Like("source|source-interface|update-source|trap-source|interface|passive-interface|unnumbered") {
			continue
		}
		if name := s.portName(f[i]); name != "" {
			f[i] = name
		} else if i+1 < len(f) && !strings.ContainsFunc(f[i], unicode.IsDigit) && (!last.Like("source") || before.Like("ntp|tunnel")) {
			// The number may stand apart, except in "source vlan 10" of a monitor session.
			if name := s.portName(f[i] + f[i+1]); name != "" && unicode.IsDigit(rune(f[i+1][0])) {
				f = slices.Replace(f, i, i+2, name)
			}
		}
	}
	return f
}

// portName returns the printed name of the one interface that a word names, or "".
func (s Syntax) portName(word string) string {
	digit := strings.IndexFunc(word, unicode.IsDigit)
	if digit <= 0 || strings.Trim(word[digit:], "0123456789/.:") != "" {
		return ""
	}
	if kind := s.interfaceType(strings.ToLower(word[:digit])); kind != "" {
		return kind + word[digit:]
	}
	return ""
}

func isAddress(word string) bool {
	address, _, _ := strings.Cut(word, "/")
	_, err := netip.ParseAddr(address)
	return err == nil
}

// withMask returns an address and its mask as one prefix.
func withMask(address, mask string) (string, bool) {
	ones, bits := net.IPMask(net.ParseIP(mask).To4()).Size()
	return address + "/" + strconv.Itoa(ones), bits > 0 && !strings.Contains(address, "/")
}

// plain returns the form that the spellings of a line share, where releases print different ones.
func plain(line string) string {
	line = strings.TrimSuffix(strings.Join(strings.Fields(line), " "), " use-vrf default")
	if rest, ok := strings.CutPrefix(line, "ip domain-"); ok {
		return "ip domain " + rest
	}
	return strings.Replace(line, "spanning-tree portfast edge", "spanning-tree portfast", 1)
}

// members returns a line for each VLAN or interface that a top-level line names.
func (s Syntax) members(line string) []string {
	verb, rest := conftree.CutVerb(line)
	var names []string
	switch w := conftree.Keywords(rest); {
	case w.Like("vlan *"):
		numbers, _ := conftree.ParseRange(conftree.SkipWords(rest, 1))
		for _, number := range numbers {
			names = append(names, "vlan "+strconv.Itoa(number))
		}
	case w.Like("int/erface range *"):
		names = s.interfaces(strings.Join(w[2:], ""))
	case w.Like("int/erface *") && !w.Like("* * point-to-point|multipoint|type|module"):
		names = s.interfaces(strings.Join(w[1:], ""))
	}
	if names == nil {
		return []string{line}
	}
	return value.Map(names, func(name string) string { return strings.TrimSpace(verb + " " + name) })
}

// interfaces returns the lines for a list such as "gi0/1-4,gi0/7", or nil.
func (s Syntax) interfaces(list string) (lines []string) {
	for item := range strings.SplitSeq(list, ",") {
		digit := strings.IndexFunc(item, unicode.IsDigit)
		if digit <= 0 {
			return nil
		}
		last := max(digit, strings.LastIndexAny(item, "/.:")+1)
		name := s.interfaceType(item[:digit])
		numbers, ok := conftree.ParseRange(item[last:])
		if !ok || name == "" || strings.Contains(item[digit:last], "-") || len(lines)+len(numbers) > conftree.MaxRange {
			return nil
		}
		for _, number := range numbers {
			lines = append(lines, "interface "+name+item[digit:last]+strconv.Itoa(number))
		}
	}
	return lines
}

func (s Syntax) interfaceType(short string) string {
	names := "GigabitEthernet FastEthernet TenGigabitEthernet TwoGigabitEthernet TwentyFiveGigE FortyGigabitEthernet HundredGigE " +
		"Ethernet Loopback Port-channel Vlan Tunnel Serial Null FiveGigabitEthernet AppGigabitEthernet BDI Dialer nve"
	if s.nexus {
		names = "Ethernet loopback port-channel Vlan mgmt nve Tunnel Null"
	}
	for name := range strings.FieldsSeq(names) {
		if strings.HasPrefix(strings.ToLower(name), short) {
			return name
		}
	}
	return ""
}

// formatRange is the reverse of [conftree.ParseRange].
func (s Syntax) formatRange(numbers []int) string {
	var items []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		item := strconv.Itoa(numbers[0])
		if n > 2 || n == 2 && s.nexus {
			item += "-" + strconv.Itoa(numbers[n-1])
		} else {
			n = 1
		}
		items, numbers = append(items, item), numbers[n:]
	}
	return strings.Join(items, ",")
}
