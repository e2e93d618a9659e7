package cisco

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// OnlyAdds trusts no diff: an estimate has both configs at hand anyway.
func (Syntax) OnlyAdds(diff string) bool { return diff == "" }

// Lockout looks only for what the running config has and the proposed one lacks.
func (s Syntax) Lockout(configs drivers.Configs, access drivers.Access) string {
	before, after := s.parse(configs.Running).Top, s.parse(configs.Proposed).Top
	lost := func(holds func(*conftree.Section) bool) bool { return holds(before) && !holds(after) }
	changed := func(setting string) bool { return lineOf(before, setting) != lineOf(after, setting) }

	if access.Transport == "ssh" {
		if lost(s.servesSSH) || s.nexus && changed("ssh port") {
			return "SSH"
		}
	} else {
		listener := "nxapi " + access.Transport
		moved := changed(listener) && (access.Transport == "http" || !isUsualPort(before) || !isUsualPort(after))
		if lost(has("feature nxapi")) || moved || changed("nxapi use-vrf") && after.Find("nxapi use-vrf") != nil {
			return "NX-API over " + access.Transport
		}
	}
	remaining := addressesOf(after)
	for _, ours := range managementAddresses(addressesOf(before), access.IP) {
		if !slices.ContainsFunc(remaining, func(a address) bool { return a.ip == ours.ip && a.vrf == ours.vrf }) {
			return fmt.Sprintf("the management address %s on %s", ours.ip, ours.port)
		}
		// The default VRF may well have other routes to us.
		if ours.vrf != "" && lost(func(top *conftree.Section) bool { return hasRoutes(top, ours.vrf) }) {
			return "every route of the management VRF " + ours.vrf
		}
	}
	isLocal := has("username " + access.Username + " ")
	if lost(isLocal) {
		return "the user " + access.Username
	}
	if !isLocal(after) && lost(has("aaa authentication login default group ")) {
		return "the AAA servers that know the user " + access.Username
	}
	return ""
}

// has returns a test for a line that starts so.
func has(start string) func(*conftree.Section) bool {
	return func(section *conftree.Section) bool {
		for line := range section.All() {
			if strings.HasPrefix(line.Line, start) {
				return true
			}
		}
		return false
	}
}

// lineOf returns the line for a setting, or "".
func lineOf(section *conftree.Section, setting string) string {
	if line := section.Find(setting); line != nil {
		return line.Line
	}
	return ""
}

func isUsualPort(top *conftree.Section) bool {
	line := lineOf(top, "nxapi https")
	return line == "" || line == "nxapi https port 443"
}

// servesSSH goes, on IOS, by the first terminal lines, which take the first logins.
func (s Syntax) servesSSH(top *conftree.Section) bool {
	if s.nexus {
		return !top.Has("no feature ssh")
	}
	found := false
	for vty := range top.All() {
		if !conftree.Keywords(vty.Line).Like("line vty 0") {
			continue
		}
		input := conftree.Keywords(lineOf(vty, "transport input"))
		if vty.Has("no exec") || len(input) > 0 && !slices.Contains(input, "ssh") && !slices.Contains(input, "all") {
			return false
		}
		found = found || top.Has("aaa new-model") || vty.Has("login local")
	}
	return found
}

// address is one that a device answers on.
type address struct{ ip, port, vrf string }

func addressesOf(top *conftree.Section) (addresses []address) {
	for port := range top.All() {
		name, isInterface := strings.CutPrefix(port.Line, "interface ")
		isDown := port.Has("shutdown")
		if !isInterface || isDown {
			continue
		}
		var vrf string
		for line := range port.All() {
			if n := conftree.Keywords(line.Line).Match("vrf member|forwarding", "ip vrf forwarding"); n > 0 {
				vrf = conftree.SkipWords(line.Line, n)
			}
		}
		for line := range port.All() {
			if w := conftree.Keywords(line.Line); w.Like("ip|ipv6 address *") {
				ip, _, _ := strings.Cut(w[2], "/")
				if parsed, err := netip.ParseAddr(ip); err == nil {
					ip = parsed.String()
				}
				addresses = append(addresses, address{ip, name, vrf})
			}
		}
	}
	return addresses
}

// managementAddresses returns those that we may come in by. Behind NAT or with
// DHCP the config does not hold ours, so those meant for management stand in.
func managementAddresses(all []address, ours netip.Addr) []address {
	for _, fits := range []func(address) bool{
		func(a address) bool { return a.ip == ours.String() },
		func(a address) bool {
			name := strings.ToLower(a.port + " " + a.vrf)
			return strings.Contains(name, "mgmt") || strings.Contains(name, "management")
		},
		func(a address) bool { return a.ip == "dhcp" || len(all) == 1 },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(a address) bool { return !fits(a) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func hasRoutes(top *conftree.Section, vrf string) bool {
	if context := top.Find("vrf context " + vrf); context != nil {
		return has("ip route ")(context) || has("ipv6 route ")(context)
	}
	return has("ip route vrf "+vrf+" ")(top) || has("ipv6 route vrf "+vrf+" ")(top)
}
