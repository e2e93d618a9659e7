package language

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
	"goproxy/netconfig/conftree"
)

// restricts matches the statements that take something away by being added.
var restricts = lazy.Regexp(`\b(?:inactive:|disable|deny|no-password|port |apply-groups)`)

// OnlyAdds also distrusts the lines with "!", which mark what is deactivated or moved.
func (Syntax) OnlyAdds(diff string) bool {
	for line := range strings.Lines(diff) {
		if line[0] == '-' || line[0] == '!' || line[0] == '+' && restricts().MatchString(line) {
			return false
		}
	}
	return true
}

// Lockout looks for the services, the login and the address. It does not
// follow routes or firewall filters.
func (Syntax) Lockout(configs drivers.Configs, access drivers.Access) string {
	before, after := readAccess(configs.Running), readAccess(configs.Proposed)
	for _, need := range needs(before, access) {
		if need.met(before) && !need.met(after) {
			return need.name
		}
	}
	return ""
}

// settings are active statements.
type settings []conftree.Words

func readAccess(config string) settings { return readSettings(config, "system", "interfaces") }

// readSettings returns those under some top-level words. It takes in the groups that are applied anywhere.
func readSettings(config string, tops ...string) (all settings) {
	groups, applied := map[string]settings{}, map[string]bool{}
	for s, active := range statements(config) {
		switch at := slices.Index(s, "apply-groups"); {
		case !active:
		case at >= 0:
			for _, name := range s[at+1:] {
				applied[name] = true
			}
		case slices.Contains(tops, s[0]):
			all = append(all, slices.Clone(s))
		case s.Starts("groups", "*", "*") && slices.Contains(tops, s[2]):
			groups[s[1]] = append(groups[s[1]], slices.Clone(s[2:]))
		}
	}
	for name, group := range groups {
		if applied[name] || applied["${node}"] && strings.HasPrefix(name, "node") {
			all = append(all, group...)
		}
	}
	return all
}

func (all settings) has(pattern ...string) bool {
	return slices.ContainsFunc(all, func(s conftree.Words) bool { return s.Starts(pattern...) })
}

// need is something that a connection may rely on.
type need struct {
	name string
	met  func(settings) bool
}

func present(name string, pattern ...string) need {
	return need{name, func(all settings) bool { return all.has(pattern...) }}
}

func needs(running settings, access drivers.Access) []need {
	return slices.Concat(serviceNeeds(running, access), loginNeeds(running, access), addressNeeds(access.IP, running))
}

func serviceNeeds(running settings, access drivers.Access) []need {
	netconf := present("the NETCONF service", "system", "services", "netconf", "ssh")
	_, port, _ := net.SplitHostPort(access.Address)
	onPort := func(all settings) bool {
		return all.has("system", "services", "netconf", "ssh", "port", port) ||
			port == "830" && !all.has("system", "services", "netconf", "ssh", "port")
	}
	if netconf.met(running) && onPort(running) {
		return []need{netconf, {"NETCONF on port " + port, onPort}}
	}
	return []need{netconf, present("the SSH service", "system", "services", "ssh"), {"SSH on port " + port, func(all settings) bool {
		return all.has("system", "services", "ssh", "port", port) || port == "22" && !all.has("system", "services", "ssh", "port")
	}}}
}

func loginNeeds(running settings, access drivers.Access) []need {
	user := "the user " + access.Username
	account := []string{"system", "login", "user", access.Username}
	credentials := append(slices.Clip(account), "authentication")
	if access.Username == "root" {
		credentials = []string{"system", "root-authentication"}
	}
	under := func(path []string, word string) []string { return append(slices.Clip(path), word) }
	password := present("the password of "+user, under(credentials, "encrypted-password")...)
	key := need{"the SSH key of " + user, func(all settings) bool {
		return slices.ContainsFunc(all, func(s conftree.Words) bool {
			return s.Starts(under(credentials, "*")...) && strings.HasPrefix(s[len(credentials)], "ssh-")
		})
	}}
	credential := password
	if access.ByKey && key.met(running) {
		credential = key
	}
	list := []need{present(user, account...), present("the class of "+user, under(account, "class")...), credential}
	if credential.name != key.name {
		list = append(list, need{"logins by password over SSH", func(all settings) bool {
			ssh := []string{"system", "services", "ssh"}
			return !all.has(under(ssh, "no-passwords")...) &&
				(access.Username != "root" || !all.has(append(ssh, "root-login", "deny-password")...))
		}})
	}
	switch {
	case access.Username == "root":
		list = append(list, need{"root's login over SSH", func(all settings) bool {
			return !all.has("system", "services", "ssh", "root-login", "deny")
		}})
	case !credential.met(running): // a server vouches for us
		list = append(list,
			present("the authentication order", "system", "authentication-order"),
			present("the RADIUS servers", "system", "radius-server"),
			present("the TACACS+ servers", "system", "tacplus-server"),
			present("the template user remote", "system", "login", "user", "remote"))
	}
	return list
}

var managementPort = lazy.Regexp(`^(?:(?:fxp|em|me)0|vme|re\d:mgmt-\d)$`)

// addressNeeds falls back on the management port where the config lacks our
// address, as it does behind NAT or with DHCP.
func addressNeeds(ip netip.Addr, running settings) []need {
	ours := need{"the address " + ip.String(), func(all settings) bool {
		return all.hasAddress(func(_ string, setting conftree.Words) bool {
			prefix, _, _ := strings.Cut(setting[len(setting)-1], "/")
			address, err := netip.ParseAddr(prefix)
			return len(setting) == 2 && setting[0] == "address" && err == nil && address == ip
		})
	}}
	if ours.met(running) {
		return []need{ours}
	}
	return []need{{"the address of the management port", func(all settings) bool {
		return all.hasAddress(func(port string, setting conftree.Words) bool {
			return managementPort().MatchString(port) && (setting[0] == "address" || setting[0] == "dhcp")
		})
	}}}
}

// hasAddress reports whether a unit that is not disabled has a matching setting in one of its families.
func (all settings) hasAddress(matches func(port string, setting conftree.Words) bool) bool {
	family := []string{"interfaces", "*", "unit", "*", "family", "*"}
	return slices.ContainsFunc(all, func(s conftree.Words) bool {
		return len(s) > len(family) && s.Starts(family...) && matches(s[1], s[len(family):]) &&
			!all.has("interfaces", s[1], "disable") && !all.has("interfaces", s[1], "unit", s[3], "disable")
	})
}
