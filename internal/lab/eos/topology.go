package eos

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/internal/farend"
)

// The network around a switch is made up from its config, the same way every time:
// each routed port or member of a port-channel that is not shut has a neighbour, and
// each BGP peer on such a port's subnet exists. Only a peer's AS is remembered: see rememberFarEnds.

const defaultVRF = "default"

// A port is an interface of any kind.
type port struct {
	name, vrf string
	settings  config.Section
	prefixes  []netip.Prefix // IPv4 before IPv6, the primary address first
	noCarrier bool           // a port-channel with no member up
}

func portsOf(top config.Section) []port {
	var ports []port
	carried := map[string]bool{}
	for name, settings := range top.All("interface ") {
		if !strings.ContainsAny(name, "0123456789") || strings.Contains(name, " ") {
			continue // "interface defaults" and profiles
		}
		p := port{name: name, vrf: vrfOf(settings), settings: settings}
		if p.routed() {
			p.prefixes = prefixesOf(settings)
		}
		if p.up() {
			carried[p.channel()] = true
		}
		ports = append(ports, p)
	}
	for i, p := range ports {
		ports[i].noCarrier = p.isChannel() && !carried[p.name]
	}
	return append(ports, dynamicSVIs(top)...)
}

// dynamicSVIs returns the SVI that a switch makes for each layer 3 VNI. No config shows it.
func dynamicSVIs(top config.Section) (ports []port) {
	vlan := 4094
	for mapping := range top.Find("interface Vxlan1").All("vxlan vrf ") {
		for top.Has(fmt.Sprint("interface Vlan", vlan)) {
			vlan--
		}
		vrf, _, _ := strings.Cut(mapping, " ")
		ports = append(ports, port{name: fmt.Sprint("Vlan", vlan), vrf: vrf})
		vlan--
	}
	return ports
}

func vrfOf(settings config.Section) string {
	return cmp.Or(settings.Value("vrf forwarding "), settings.Value("vrf "), defaultVRF)
}

func prefixesOf(settings config.Section) (prefixes []netip.Prefix) {
	for _, keywords := range []string{"ip address ", "ip address virtual ", "ipv6 address "} {
		var secondaries []netip.Prefix
		for line := range settings.All(keywords) {
			text, secondary := strings.CutSuffix(line, " secondary")
			if prefix, err := netip.ParsePrefix(text); err == nil && secondary {
				secondaries = append(secondaries, prefix)
			} else if err == nil {
				prefixes = append(prefixes, prefix)
			}
		}
		prefixes = append(prefixes, secondaries...)
	}
	return prefixes
}

func (p port) shut() bool { return p.settings.Has("shutdown") }

func (p port) up() bool { return p.name != "" && !p.shut() && !p.noCarrier }

// lineProtocol is empty for a port that does not exist.
func (p port) lineProtocol() string {
	switch {
	case p.name == "":
		return ""
	case p.shut():
		return "down"
	case p.noCarrier:
		return "lowerLayerDown"
	}
	return "up"
}

func (p port) isChannel() bool {
	return strings.HasPrefix(p.name, "Port-Channel") && !strings.Contains(p.name, ".")
}

// channel returns the port-channel that the port is a member of, or "".
func (p port) channel() string {
	if number, _, member := strings.Cut(p.settings.Value("channel-group "), " "); member {
		return "Port-Channel" + number
	}
	return ""
}

func (p port) routed() bool { return !isSwitchport(p.name, p.settings) }

func (p port) physical() bool { return config.IsPort(p.name) }

func (p port) hasNeighbour() bool {
	return p.up() && p.routed() && !strings.HasPrefix(p.name, "Loopback") && !strings.HasPrefix(p.name, "Vxlan")
}

// family returns the port's IPv6 prefixes, or its IPv4 ones.
func (p port) family(v6 bool) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(p.prefixes), func(prefix netip.Prefix) bool { return prefix.Addr().Is6() != v6 })
}

// vrfNames lists the default VRF and the configured ones.
func vrfNames(top config.Section) []string {
	names := []string{defaultVRF}
	for _, keywords := range []string{"vrf instance ", "vrf definition "} {
		for name := range top.All(keywords) {
			names = append(names, name)
		}
	}
	return names
}

// A network is the switch's place among its neighbours, good until the config changes.
type network struct {
	top     config.Section
	ports   []port
	routers []bgpRouter
	farEnds farend.Settings

	now            time.Time
	silences       silences
	onlyKeepalives bool
}

func (s *Switch) network() network {
	top := s.running.Top()
	n := network{top: top, ports: portsOf(top), farEnds: s.farEnds}
	n.now, n.silences, n.onlyKeepalives = s.options.Now(), s.silences, s.options.OnlyKeepalives
	n.routers = n.readBGP()
	return n
}

// port returns the zero port if there is none of that name.
func (n network) port(name string) port {
	return first(n.ports, func(p port) bool { return p.name == name })
}

// vrfs resolves the name of a VRF, which may be "all" or left out.
func (n network) vrfs(name string) ([]string, error) {
	all := vrfNames(n.top)
	switch name = cmp.Or(name, defaultVRF); {
	case name == "all":
		return all, nil
	case slices.Contains(all, name):
		return []string{name}, nil
	}
	return nil, failed("VRF %s not configured.", name)
}

// A link is a subnet with neighbours on it.
type link struct {
	port string
	own  netip.Prefix
}

// linkTo finds the subnet that another host's address lies on.
func (n network) linkTo(vrf string, host netip.Addr) (link, bool) {
	for _, p := range n.ports {
		for _, own := range p.prefixes {
			if p.vrf == vrf && own.Contains(host) && own.Addr() != host && p.hasNeighbour() {
				return link{p.name, own}, true
			}
		}
	}
	return link{}, false
}

func (n network) owns(vrf string, address netip.Addr) bool {
	return slices.ContainsFunc(n.ports, func(p port) bool {
		return p.vrf == vrf && p.up() && slices.ContainsFunc(p.prefixes, func(own netip.Prefix) bool { return own.Addr() == address })
	})
}

// A neighbour is a host that answers on one of the switch's subnets.
type neighbour struct {
	address netip.Addr
	port    string
}

func (n network) neighbours(vrf string) (hosts []neighbour) {
	for _, p := range n.ports {
		for _, own := range p.prefixes {
			if host := farend.Address(own); host.IsValid() && p.vrf == vrf && p.hasNeighbour() {
				hosts = append(hosts, neighbour{host, p.name})
			}
		}
	}
	for _, peer := range n.router(vrf).peers {
		if host := (neighbour{peer.address, peer.link.port}); host.port != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// remoteMAC makes up a locally administered address for something that the switch sees.
func (s *Switch) remoteMAC(what string) net.HardwareAddr {
	sum := sha256.Sum256([]byte(s.options.Name + " " + what))
	return append(net.HardwareAddr{0x02}, sum[:5]...)
}

func dotted(mac net.HardwareAddr) string {
	return fmt.Sprintf("%x.%x.%x", []byte(mac[:2]), []byte(mac[2:4]), []byte(mac[4:]))
}

// first returns the first item that matches, or the zero one.
func first[T any](items []T, matches func(T) bool) (none T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return none
}
