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
	"goproxy/netconfig/conftree"
)

const defaultVRF = "default"

// OnlyAdds goes by the marks alone, which both diff formats share. An added line
// takes something away if it shuts, negates a default or names a VRF, a port or
// the way to log in.
func (syntax) OnlyAdds(diff string) bool {
	for line := range strings.Lines(diff) {
		line = strings.TrimLeft(line, " ")
		added, isAdded := strings.CutPrefix(line, "+")
		w := conftree.Keywords(added)
		overrides := w.Is("shutdown") || w.Starts("no", "protocol") || w.Starts("protocol") || w.Starts("vrf") ||
			w.Starts("aaa", "authentication", "login") || w.Starts("server-port")
		if strings.HasPrefix(line, "-") || isAdded && overrides {
			return false
		}
	}
	return true
}

// Lockout looks only for what the running config has and the proposed one lacks.
func (syntax) Lockout(configs drivers.Configs, access drivers.Access) string {
	before, after := parse(configs.Running), parse(configs.Proposed)
	lost := func(holds func(*conftree.Section) bool) bool { return holds(before) && !holds(after) }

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
	isLocal := func(o *conftree.Section) bool { return hasPassword(o, access.Username) }
	if access.ByKey && hasKey(before, access.Username) {
		isLocal = func(o *conftree.Section) bool { return hasKey(o, access.Username) }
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
	lost      func(before, after *conftree.Section, access drivers.Access) string
	servesVRF func(config *conftree.Section, vrf string) bool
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

func lostAPI(before, after *conftree.Section, access drivers.Access) string {
	if apiOf(before).Prints("no shutdown") && !apiOf(after).Prints("no shutdown") {
		return "eAPI"
	}
	if port := apiPort(before, access.Transport); port != "" && port != apiPort(after, access.Transport) {
		return fmt.Sprintf("eAPI over %s on port %s", strings.ToUpper(access.Transport), port)
	}
	return ""
}

func apiOf(config *conftree.Section) *conftree.Section {
	return config.Child("management api http-commands")
}

// apiPort returns the port that eAPI has for a scheme, or "" if that is off.
func apiPort(config *conftree.Section, scheme string) string {
	// Later releases keep the protocols in a section of their own.
	api, server := apiOf(config), config.Child("management http-server")
	has := func(line string) bool { return api.Prints(line) || server.Prints(line) }
	switch port := cmp.Or(api.Value("protocol "+scheme+" port "), server.Value("protocol "+scheme+" port ")); {
	case has("no protocol " + scheme):
		return ""
	case port != "":
		return port
	case scheme == "https":
		return "443"
	case has("protocol http"):
		return "80"
	}
	return ""
}

// servesVRF follows EOS in serving the default VRF unasked only while no VRF is named.
func servesVRF(config *conftree.Section, vrf string) bool {
	api := apiOf(config)
	return api.Child("vrf "+vrf).Prints("no shutdown") || vrf == defaultVRF && api.Value("vrf ") == ""
}

// address is an address of an interface that is not shut. Its ip may be "dhcp".
type address struct{ ip, port, vrf string }

func (a address) isOutOfBand() bool { return strings.HasPrefix(a.port, "Management") }

func addressesOf(config *conftree.Section) (addresses []address) {
	for port, settings := range config.After("interface ") {
		if settings.Prints("shutdown") {
			continue
		}
		vrf := cmp.Or(settings.Value("vrf forwarding "), settings.Value("vrf "), defaultVRF)
		for _, prefix := range []string{"ip address ", "ipv6 address "} {
			for tail := range settings.After(prefix) {
				ip, _, _ := strings.Cut(strings.TrimPrefix(tail, "virtual "), "/")
				addresses = append(addresses, address{ip: ip, port: port, vrf: vrf})
			}
		}
	}
	return addresses
}

// managementAddresses returns the address that we reach the switch by. Behind
// NAT or DHCP that is not in the config, and those of its management ports stand in.
func managementAddresses(config *conftree.Section, ip netip.Addr, way service) []address {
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
func hasRoutes(config *conftree.Section, vrf string) bool {
	for protocol, settings := range config.After("router ") {
		if strings.HasSuffix(protocol, " vrf "+vrf) || strings.HasPrefix(protocol, "bgp ") && settings.Prints("vrf "+vrf) {
			return true
		}
	}
	in := " route vrf " + vrf + " "
	if vrf == defaultVRF {
		in = " route "
	}
	return config.Value("ip"+in) != "" || config.Value("ipv6"+in) != ""
}

// hasPassword reports whether a local user can log in. An SSH key is not enough.
func hasPassword(config *conftree.Section, username string) bool {
	for tail := range config.After("username " + username + " ") {
		if w := conftree.Keywords(tail); slices.Contains(w, "secret") && w[len(w)-1] != "*" || slices.Contains(w, "nopassword") {
			return true
		}
	}
	return false
}

func (s service) asksServers(config *conftree.Section) bool {
	methods := cmp.Or(config.Value("aaa authentication login "+s.loginList+" "), config.Value("aaa authentication login default "))
	hasServer := config.Value("tacacs-server host ") != "" || config.Value("radius-server host ") != "" || config.Prints("management ldap")
	return hasServer && slices.Contains(conftree.Keywords(methods), "group")
}
