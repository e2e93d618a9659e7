package cisco

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/lockout"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// OnlyAdds trusts no diff: an estimate has both configs at hand anyway.
func (Syntax) OnlyAdds(diff string) bool { return diff == "" }

// Harmless trusts no diff, for the same reason.
func (Syntax) Harmless(diff string) bool { return diff == "" }

// Risk takes the default VRF for a way in if the config lacks the login's address.
func (s Syntax) Risk(configs drivers.Configs, access drivers.Access, passwords []string) drivers.Risk {
	before := s.parse(configs.Running).Top
	ours := managementAddresses(lockout.Addresses(before), access.IP)
	guard := lockout.New(before, access, ours, func(vrf string) bool { return vrf == parse.DefaultVRF })
	risk := guard.Judge(s.parse(configs.Proposed).Top, passwords)
	if !s.nexus && before.Child("archive").Value("path ") == "" {
		risk.NoTimer = errors.New("the revert timer of IOS needs 'archive' with a 'path' in the running config")
	}
	return risk
}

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
	remaining := lockout.Addresses(after)
	for _, ours := range managementAddresses(lockout.Addresses(before), access.IP) {
		if !slices.ContainsFunc(remaining, func(a lockout.Address) bool { return a.IP == ours.IP && a.VRF == ours.VRF }) {
			return fmt.Sprintf("the management address %s on %s", ours.IP, ours.Port)
		}
		// The default VRF may well have other routes to us.
		if ours.VRF != parse.DefaultVRF && lost(func(top *conftree.Section) bool { return lockout.HasRoutes(top, ours.VRF) }) {
			return "every route of the management VRF " + ours.VRF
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
	return func(section *conftree.Section) bool { return section.Value(start) != "" || section.Prints(start) }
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

// managementAddresses returns those that we may come in by. Behind NAT or with
// DHCP the config does not hold ours, so those meant for management stand in.
func managementAddresses(all []lockout.Address, ours netip.Addr) []lockout.Address {
	for _, fits := range []func(lockout.Address) bool{
		func(a lockout.Address) bool { return a.IP == ours.String() },
		func(a lockout.Address) bool {
			name := strings.ToLower(a.Port + " " + a.VRF)
			return strings.Contains(name, "mgmt") || strings.Contains(name, "management")
		},
		func(a lockout.Address) bool { return a.IP == "dhcp" || len(all) == 1 },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(a lockout.Address) bool { return !fits(a) }); len(found) > 0 {
			return found
		}
	}
	return nil
}
