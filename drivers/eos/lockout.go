package eos

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/gnmi"
	"goproxy/drivers/internal/sshcli"
)

const defaultVRF = "default"

// OnlyAdds goes by the marks alone, which both diff formats share. An added line
// takes something away if it shuts, negates a default or names a VRF, a port or
// the way to log in.
func (syntax) OnlyAdds(diff string) bool {
	for line := range strings.Lines(diff) {
		line = strings.TrimLeft(line, " ")
		added, isAdded := strings.CutPrefix(line, "+")
		w := keywords(added)
		overrides := w.is("shutdown") || w.start("no", "protocol") || w.start("protocol") || w.start("vrf") ||
			w.start("aaa", "authentication", "login") || w.start("server-port")
		if strings.HasPrefix(line, "-") || isAdded && overrides {
			return false
		}
	}
	return true
}

// Lockout looks only for what the running config has and the proposed one lacks.
func (syntax) Lockout(configs drivers.Configs, access drivers.Access) string {
	before, after := outlineOf(configs.Running), outlineOf(configs.Proposed)
	lost := func(holds func(outline) bool) bool { return holds(before) && !holds(after) }

	way := serviceOf(access)
	if name := way.lost(before, after, access); name != "" {
		return name
	}
	present, remaining := addressesOf(before), addressesOf(after)
	for _, ours := range managementAddresses(before, access.IP, way) {
		// It may have moved to another port or VRF, but a twin that was always there is no help.
		i := slices.IndexFunc(remaining, func(other address) bool {
			return other.ip == ours.ip && (other == ours || !slices.Contains(present, other))
		})
		if i < 0 {
			return fmt.Sprintf("the management address %s on %s", ours.ip, ours.port)
		}
		vrf := remaining[i].vrf
		if way.servesVRF(before, ours.vrf) && !way.servesVRF(after, vrf) {
			return way.name + " in the VRF " + vrf
		}
		// The default VRF may well have other routes to us.
		if ours.vrf != defaultVRF && hasRoutes(before, ours.vrf) && !hasRoutes(after, vrf) {
			return "every route of the management VRF " + ours.vrf
		}
	}
	isLocal := func(o outline) bool { return hasPassword(o, access.Username) }
	if access.ByKey && hasKey(before, access.Username) {
		isLocal = func(o outline) bool { return hasKey(o, access.Username) }
	}
	if lost(isLocal) {
		return "the user " + access.Username
	}
	if !isLocal(after) && lost(way.asksServers) {
		return "the AAA servers that know the user " + access.Username
	}
	return ""
}

// service is a server on the switch that we come in by.
type service struct {
	name string
	// lost names what a change takes from the service as a whole, or returns "".
	lost      func(before, after outline, access drivers.Access) string
	servesVRF func(config outline, vrf string) bool
	// loginList is the list of "aaa authentication login" that it uses if there is one.
	loginList string
}

func serviceOf(access drivers.Access) service {
	if access.Transport == sshcli.Transport {
		return service{name: "SSH", lost: lostSSH, servesVRF: servesSSH, loginList: "default"}
	}
	if access.Transport == gnmi.Transport {
		return service{name: "gNMI", lost: lostGNMI, servesVRF: servesGNMI, loginList: "default"}
	}
	return service{name: "eAPI", lost: lostAPI, servesVRF: servesVRF, loginList: "command-api"}
}

func lostAPI(before, after outline, access drivers.Access) string {
	if apiOf(before).has("no shutdown") && !apiOf(after).has("no shutdown") {
		return "eAPI"
	}
	if port := apiPort(before, access.Transport); port != "" && port != apiPort(after, access.Transport) {
		return fmt.Sprintf("eAPI over %s on port %s", strings.ToUpper(access.Transport), port)
	}
	return ""
}

func apiOf(config outline) outline { return config.section("management api http-commands") }

// apiPort returns the port that eAPI has for a scheme, or "" if that is off.
func apiPort(config outline, scheme string) string {
	// Later releases keep the protocols in a section of their own.
	settings := slices.Concat(apiOf(config), config.section("management http-server"))
	switch port := settings.after("protocol " + scheme + " port "); {
	case settings.has("no protocol " + scheme):
		return ""
	case port != "":
		return port
	case scheme == "https":
		return "443"
	case settings.has("protocol http"):
		return "80"
	}
	return ""
}

// servesVRF follows EOS in serving the default VRF unasked only while no VRF is named.
func servesVRF(config outline, vrf string) bool {
	api := apiOf(config)
	return api.section("vrf "+vrf).has("no shutdown") || vrf == defaultVRF && api.after("vrf ") == ""
}

// address is an address of an interface that is not shut. Its ip may be "dhcp".
type address struct{ ip, port, vrf string }

func (a address) isOutOfBand() bool { return strings.HasPrefix(a.port, "Management") }

func addressesOf(config outline) (addresses []address) {
	for port, settings := range config.all("interface ") {
		if settings.has("shutdown") {
			continue
		}
		vrf := cmp.Or(settings.after("vrf forwarding "), settings.after("vrf "), defaultVRF)
		for _, prefix := range []string{"ip address ", "ipv6 address "} {
			for tail := range settings.all(prefix) {
				ip, _, _ := strings.Cut(strings.TrimPrefix(tail, "virtual "), "/")
				addresses = append(addresses, address{ip: ip, port: port, vrf: vrf})
			}
		}
	}
	return addresses
}

// managementAddresses returns the address that we reach the switch by. Behind
// NAT or DHCP that is not in the config, and those of its management ports stand in.
func managementAddresses(config outline, ip netip.Addr, way service) []address {
	all := addressesOf(config)
	// Other VRFs may use the same address.
	ours := slices.DeleteFunc(slices.Clone(all), func(a address) bool { return a.ip != ip.String() })
	if len(ours) > 0 {
		served := slices.DeleteFunc(slices.Clone(ours), func(a address) bool { return !way.servesVRF(config, a.vrf) })
		if len(served) == 0 {
			return ours[:1]
		}
		return []address{served[max(slices.IndexFunc(served, address.isOutOfBand), 0)]}
	}
	return slices.DeleteFunc(all, func(a address) bool { return !a.isOutOfBand() })
}

// hasRoutes reports whether a VRF has a static route or a routing protocol.
func hasRoutes(config outline, vrf string) bool {
	for protocol, settings := range config.all("router ") {
		if strings.HasSuffix(protocol, " vrf "+vrf) || strings.HasPrefix(protocol, "bgp ") && settings.has("vrf "+vrf) {
			return true
		}
	}
	in := " route vrf " + vrf + " "
	if vrf == defaultVRF {
		in = " route "
	}
	return config.after("ip"+in) != "" || config.after("ipv6"+in) != ""
}

// hasPassword reports whether a local user can log in. An SSH key is not enough.
func hasPassword(config outline, username string) bool {
	for tail := range config.all("username " + username + " ") {
		if w := keywords(tail); slices.Contains(w, "secret") && w[len(w)-1] != "*" || slices.Contains(w, "nopassword") {
			return true
		}
	}
	return false
}

func (s service) asksServers(config outline) bool {
	methods := cmp.Or(config.after("aaa authentication login "+s.loginList+" "), config.after("aaa authentication login default "))
	hasServer := config.after("tacacs-server host ") != "" || config.after("radius-server host ") != "" || config.has("management ldap")
	return hasServer && slices.Contains(keywords(methods), "group")
}
