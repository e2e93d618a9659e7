package eos

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"goproxy/drivers"
	"goproxy/drivers/eos/internal/show"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

var _ drivers.ServiceSyntax = syntax{}

func (syntax) Services(config string) drivers.Services {
	o := parseConfig(config)
	services := drivers.Services{Users: usersOf(o), SNMP: drivers.SNMP{
		Location:  unquoted(o.Value("snmp-server location ")),
		Contact:   unquoted(o.Value("snmp-server contact ")),
		ChassisID: unquoted(o.Value("snmp-server chassis-id ")),
	}}
	for _, server := range ntpServersOf(o) {
		if !slices.Contains(services.NTPServers, server.host) {
			services.NTPServers = append(services.NTPServers, server.host)
		}
	}
	for tail := range o.After("snmp-server community ") {
		services.SNMP.Communities = append(services.SNMP.Communities, show.ReadCommunity(strings.Fields(tail)).Community)
	}
	return services
}

func (syntax) ServiceText(config string, edit drivers.ServiceEdit) (string, error) {
	s := script{running: parseConfig(config)}
	if len(edit.Set.NTPPeers)+len(edit.Remove.NTPPeers) > 0 {
		s.refuse("EOS has no NTP peers, only servers")
	}
	s.editNTP(edit.Remove.NTPServers, edit.Set.NTPServers)
	s.editSNMP(edit.Remove.SNMP, edit.Set.SNMP)
	for _, user := range edit.Remove.Users {
		s.removeUser(user)
	}
	for _, user := range edit.Set.Users {
		s.setUser(user)
	}
	if s.err != nil {
		return "", s.err
	}
	return s.lines.String(), nil
}

func (syntax) ServicePatterns(set drivers.Services) (patterns []string) {
	for _, host := range set.NTPServers {
		patterns = append(patterns, "ntp server "+host, "ntp server vrf * "+host)
	}
	for _, field := range [][2]string{{"location", set.SNMP.Location}, {"contact", set.SNMP.Contact}, {"chassis-id", set.SNMP.ChassisID}} {
		if field[1] != "" {
			patterns = append(patterns, "snmp-server "+field[0])
		}
	}
	for _, c := range set.SNMP.Communities {
		patterns = append(patterns, "snmp-server community "+c.Name)
	}
	for _, user := range set.Users {
		patterns = append(patterns, "username "+user.Name)
	}
	return patterns
}

// script collects the lines of an edit, and its first fault. Every value from
// outside goes through word or text.
type script struct {
	running *conftree.Section
	lines   strings.Builder
	err     error
}

// add writes a line of the parts that are not empty.
func (s *script) add(parts ...string) {
	s.lines.WriteString(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ") + "\n")
}

func (s *script) refuse(format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
}

// word also refuses what the CLI would take for a pipe, a redirection, a comment or a second command.
func (s *script) word(what, word string) string {
	if word == "" || strings.ContainsFunc(word, unicode.IsSpace) || strings.ContainsAny(word[:1], "|>!;") {
		s.refuse("%s must be one word, which starts with none of | > ! ;", what)
	}
	return s.text(what, word)
}

func (s *script) text(what, text string) string {
	if parse.HasControl(text) {
		s.refuse("%s must be one line, without control characters", what)
	}
	return text
}

type ntpServer struct {
	host string
	vrf  string // "vrf NAME", or empty
	// printed and options are as the config has them.
	printed, options string
}

func ntpServersOf(config *conftree.Section) (servers []ntpServer) {
	for tail := range config.After("ntp server ") {
		var server ntpServer
		w := strings.Fields(tail)
		if len(w) > 2 && w[0] == "vrf" {
			server.vrf, w = "vrf "+w[1], w[2:]
		}
		server.host, server.printed, server.options = parse.IP(w[0]), w[0], strings.Join(w[1:], " ")
		servers = append(servers, server)
	}
	return servers
}

// editNTP puts a new server in the VRF of the present ones, which is the one that reaches them.
func (s *script) editNTP(remove, set []string) {
	present := ntpServersOf(s.running)
	var vrf string
	if len(present) > 0 {
		vrf = present[0].vrf
	}
	linesOf := func(host string) []ntpServer {
		found := slices.DeleteFunc(slices.Clone(present), func(server ntpServer) bool { return server.host != host })
		if len(found) == 0 {
			return []ntpServer{{vrf: vrf, printed: s.word("the NTP server "+strconv.Quote(host), host)}}
		}
		return found
	}
	for _, host := range remove {
		for _, server := range linesOf(host) {
			s.add("no ntp server", server.vrf, server.printed)
		}
	}
	for _, host := range set {
		for _, server := range linesOf(host) {
			s.add("ntp server", server.vrf, server.printed, server.options)
		}
	}
}

// editSNMP quotes texts as NAPALM does, so that a switch which it has configured shows no diff.
func (s *script) editSNMP(remove, set drivers.SNMP) {
	for _, field := range []struct{ keyword, remove, set string }{
		{"location", remove.Location, set.Location}, {"contact", remove.Contact, set.Contact}, {"chassis-id", remove.ChassisID, set.ChassisID},
	} {
		if field.remove != "" {
			s.add("no snmp-server", field.keyword)
		}
		if field.set != "" {
			s.add("snmp-server", field.keyword, `"`+s.text("the SNMP "+field.keyword, field.set)+`"`)
		}
	}
	for _, c := range remove.Communities {
		s.add("no snmp-server community", s.word("a community", c.Name))
	}
	for _, c := range set.Communities {
		old := show.ReadCommunity(append([]string{c.Name}, strings.Fields(s.running.Value("snmp-server community "+c.Name+" "))...))
		if c.ACL != "" {
			old.ACL = s.word("a community's acl", c.ACL)
		}
		s.add("snmp-server community", s.word("a community", c.Name), old.View, s.word("a community's mode", c.Mode), old.IPv6, old.ACL)
	}
}

func unquoted(text string) string {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}
