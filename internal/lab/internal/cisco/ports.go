package cisco

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/farend"
	"goproxy/internal/lab/wiring"
)

// cabled is how many ports have a cable: the management port and the next two.
const cabled = 3

// A Port is an interface as the config and the cabling leave it.
type Port struct {
	Name, Description, MAC, VRF string
	Enabled, Up                 bool
	MTU, VLAN                   int // VLAN is 0 on a port that does not switch
	IPv4, IPv6                  []netip.Prefix
	Peer                        *Peer // nil unless a cable is up
	Hosts                       []wiring.Host
}

// A Peer is the device at the far end of a cable.
type Peer struct {
	Name, Port, MAC string
	Address         netip.Addr // valid if the port is routed and its subnet has room
}

// Ports returns the interfaces, in the order of the config.
func (st *State) Ports() (ports []Port) {
	for _, section := range st.Config.All("interface ") {
		ports = append(ports, st.port(section))
	}
	return ports
}

// Port returns an interface of the hardware.
func (st *State) Port(name string) Port { return st.port(st.Config.Find("interface " + name)) }

func (st *State) port(section *ciscoconfig.Node) Port {
	name := strings.TrimPrefix(section.Line, "interface ")
	mtu, _ := strconv.Atoi(section.Value("mtu "))
	p := Port{
		Name: name, Description: section.Value("description "), MAC: mac(st.Name + name), MTU: cmp.Or(mtu, 1500),
		VRF:     cmp.Or(section.Value("vrf member "), section.Value("vrf forwarding "), "default"),
		Enabled: !section.Has("shutdown"),
		IPv4:    addresses(section, "ip address "), IPv6: addresses(section, "ipv6 address "),
	}
	slot := slices.Index(st.Platform.hardware(), name)
	p.Up = p.Enabled && slot < cabled
	if slot > 0 && !section.Has("no switchport") && len(p.IPv4) == 0 {
		p.VLAN, _ = strconv.Atoi(cmp.Or(section.Value("switchport access vlan "), "1"))
	}
	if p.Up && slot >= 0 {
		p.Peer = &Peer{Name: "peer" + strconv.Itoa(slot), Port: "Ethernet1", MAC: mac(p.MAC)}
		if len(p.IPv4) > 0 {
			p.Peer.Address = farend.Address(p.IPv4[0])
		}
	}
	if link, ok := st.Wiring.LinkOn(name); ok && p.Enabled {
		p.Up, p.Peer = true, &Peer{Name: link.Neighbour, Port: link.RemotePort, MAC: mac(p.MAC)}
	}
	if hosts := st.Wiring.HostsOn(name); len(hosts) > 0 && p.Enabled {
		p.Up, p.Hosts = true, hosts
	}
	return p
}

// addresses reads both "ADDRESS MASK" and "ADDRESS/LENGTH".
func addresses(section *ciscoconfig.Node, command string) (all []netip.Prefix) {
	for _, line := range section.All(command) {
		words := strings.Fields(line.Line[len(command):])
		if prefix, err := netip.ParsePrefix(words[0]); err == nil {
			all = append(all, prefix)
		} else if address, err := netip.ParseAddr(words[0]); err == nil && len(words) > 1 {
			if mask, err := netip.ParseAddr(words[1]); err == nil {
				all = append(all, netip.PrefixFrom(address, strings.Count(fmt.Sprintf("%b", mask.AsSlice()), "1")))
			}
		}
	}
	return all
}

func mac(seed string) string {
	sum := crc32.ChecksumIEEE([]byte(seed))
	return fmt.Sprintf("5254.%04x.%04x", sum>>16, sum&0xffff)
}

// Short abbreviates the port's type to some letters, as tables do.
func (p Port) Short(letters int) string {
	kind, number := ciscoconfig.SplitPort(p.Name)
	return kind[:min(letters, len(kind))] + number
}

// IsLoopback reports whether the port has no hardware address.
func (p Port) IsLoopback() bool { return strings.HasPrefix(strings.ToLower(p.Name), "loopback") }

// Serial returns the chassis's serial number.
func (st *State) Serial() string { return fmt.Sprintf("LAB%08X", crc32.ChecksumIEEE([]byte(st.Name))) }

// Uptime returns how long the switch has run.
func (st *State) Uptime() (days, hours, minutes, seconds int) {
	total := int(st.Now().Sub(st.Booted).Seconds())
	return total / 86400, total / 3600 % 24, total / 60 % 60, total % 60
}

// LinkedAmong is [State.Linked] for a command's words, which may narrow it to one port.
func (st *State) LinkedAmong(words []string) []Port {
	i := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	return slices.DeleteFunc(st.Linked(), func(p Port) bool { return i >= 0 && p.Name != words[i] })
}

// Learnt returns the port's entries of the MAC table.
func (p Port) Learnt() []wiring.Host {
	if p.Peer == nil || p.VLAN == 0 {
		return p.Hosts
	}
	address, _ := net.ParseMAC(p.Peer.MAC)
	return append([]wiring.Host{{MAC: address, VLAN: p.VLAN, Port: p.Name}}, p.Hosts...)
}

// Linked returns the ports that have a peer.
func (st *State) Linked() []Port {
	return slices.DeleteFunc(st.Ports(), func(p Port) bool { return p.Peer == nil })
}

// Established reports whether a peer is on the subnet of a working port, and agrees with the config.
func (st *State) Established(peer farend.Peer) bool {
	reaches := func(p Port) bool {
		return p.Up && p.VRF == peer.VRF &&
			slices.ContainsFunc(slices.Concat(p.IPv4, p.IPv6), func(own netip.Prefix) bool { return own.Contains(peer.Address) })
	}
	return st.FarEnds.Establishes(peer) && slices.ContainsFunc(st.Ports(), reaches)
}
