package eos

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

func (s *Switch) uptime() time.Duration { return s.options.Now().Sub(s.booted) }

// countersOf gives a steady trickle of traffic since boot to a port that is up.
func (s *Switch) countersOf(p port) object {
	const packetSize = 200
	seconds := int64(s.uptime().Seconds())
	if !p.up() {
		seconds = 0
	}
	counters := object{"totalInErrors": 0, "totalOutErrors": 0}
	add := func(way string, unicast, multicast, broadcast int64) {
		counters[way+"UcastPkts"], counters[way+"MulticastPkts"], counters[way+"BroadcastPkts"] = unicast, multicast, broadcast
		counters[way+"Octets"], counters[way+"Discards"] = packetSize*(unicast+multicast+broadcast), 0
	}
	add("in", seconds*12, seconds/30, seconds/300)
	add("out", seconds*10, seconds/30, seconds/600)
	return counters
}

// hardware returns the kind of port, and its bits per second.
func (p port) hardware() (kind string, bandwidth int64) {
	switch kind = strings.TrimRight(p.name, "0123456789/."); kind {
	case "Management":
		kind, bandwidth = "ethernet", 1e9
	case "Ethernet":
		kind, bandwidth = "ethernet", 10e9
	case "Port-Channel":
		kind = "portChannel"
	default:
		kind = strings.ToLower(kind)
	}
	if strings.Contains(p.name, ".") {
		kind = "subinterface"
	}
	return kind, bandwidth
}

// forwarding returns the port's forwarding model, and its MTU.
func (p port) forwarding() (model string, mtu int) {
	if p.routed() {
		return "routed", p.settings.Number("mtu ", 1500)
	}
	return "bridged", p.settings.Number("mtu ", 9214)
}

// status returns the port's state as a model has it, and as text does.
func (p port) status() (status, state string) {
	switch {
	case p.shut():
		return "disabled", "administratively down"
	case !p.up():
		return "notconnect", "down"
	}
	return "connected", "up"
}

// ipv4Model returns the port's addresses, and the primary one. That is 0.0.0.0/0 if it has none.
func (p port) ipv4Model() (model object, primary netip.Prefix) {
	prefixes := p.family(false)
	if len(prefixes) == 0 {
		prefixes = []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)}
	}
	ips := make([]object, len(prefixes))
	for i, prefix := range prefixes {
		ips[i] = object{"address": prefix.Addr(), "maskLen": prefix.Bits()}
	}
	return object{"primaryIp": ips[0], "secondaryIpsOrderedList": ips[1:]}, prefixes[0]
}

func isSwitchport(name string, settings config.Section) bool {
	return (strings.HasPrefix(name, "Ethernet") || strings.HasPrefix(name, "Port-Channel")) &&
		!strings.Contains(name, ".") && !settings.Has("no switchport")
}

// namedPorts returns the ports that some words name, such as "et1-2", or all if there are no words.
func (s *Switch) namedPorts(words []string) ([]port, error) {
	ports := portsOf(s.running.Top())
	if len(words) == 0 {
		return ports, nil
	}
	names, ok := config.ExpandInterfaces(strings.Join(words, ""))
	if !ok {
		return nil, &refusal{kindInvalid, "Invalid input (at '" + words[0] + "')" + config.Unknown}
	}
	if ports = slices.DeleteFunc(ports, func(p port) bool { return !slices.Contains(names, p.name) }); len(ports) == 0 {
		return nil, failed("Interface does not exist")
	}
	return ports, nil
}

func (c *cli) showInterfaces(in call) (reply, error) {
	ports, err := c.sw.namedPorts(in.words[2:])
	if err != nil {
		return reply{}, err
	}
	interfaces := object{}
	var text strings.Builder
	for _, p := range ports {
		model := c.sw.describePort(&text, p)
		if interfaces[p.name] = model; p.isChannel() {
			model["memberInterfaces"] = c.sw.membersOf(p)
		}
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}

// membersOf returns the model of a port-channel's active members.
func (s *Switch) membersOf(channel port) object {
	members := object{}
	for _, p := range portsOf(s.running.Top()) {
		if _, bandwidth := p.hardware(); p.up() && p.channel() == channel.name {
			members[p.name] = object{"bandwidth": bandwidth, "duplex": "duplexFull"}
		}
	}
	return members
}

// describePort prints a port's part of "show interfaces", and returns its model.
func (s *Switch) describePort(w *strings.Builder, p port) object {
	mac, description := s.systemMAC().String(), p.settings.Value("description ")
	status, state := p.status()
	hardware, bandwidth := p.hardware()
	forwarding, mtu := p.forwarding()
	m := object{
		"name": p.name, "description": description, "interfaceStatus": status, "lineProtocolStatus": p.lineProtocol(),
		"hardware": hardware, "forwardingModel": forwarding, "physicalAddress": mac, "mtu": mtu, "bandwidth": bandwidth,
		"lastStatusChangeTimestamp": epochSeconds(s.booted), "interfaceAddress": []object{},
	}
	if hardware == "ethernet" || hardware == "portChannel" {
		m["interfaceCounters"] = s.countersOf(p)
	}
	fmt.Fprintf(w, "%s is %s, line protocol is %s (%s)\n", p.name, state, strings.ToLower(p.lineProtocol()), status)
	fmt.Fprintf(w, "  Hardware is %s, address is %s\n", hardware, mac)
	if description != "" {
		fmt.Fprintf(w, "  Description: %s\n", description)
	}
	if addresses, primary := p.ipv4Model(); len(p.family(false)) > 0 {
		m["interfaceAddress"] = []object{addresses}
		fmt.Fprintf(w, "  Internet address is %s\n", primary)
	}
	fmt.Fprintf(w, "  MTU %d bytes, BW %d kbit\n", mtu, bandwidth/1000)
	return m
}

// layer3Model is what "show ip interface" and "show ipv6 interface" have in common.
func layer3Model(p port) object {
	status, _ := p.status()
	_, mtu := p.forwarding()
	return object{"name": p.name, "vrf": p.vrf, "mtu": mtu, "interfaceStatus": status, "lineProtocolStatus": p.lineProtocol()}
}

func (c *cli) showIPInterfaces(call) (reply, error) {
	interfaces, text := object{}, table{{"Interface", "IP Address", "Status", "VRF"}}
	for _, p := range portsOf(c.sw.running.Top()) {
		if !p.routed() || strings.HasPrefix(p.name, "Vxlan") {
			continue
		}
		m := layer3Model(p)
		addresses, primary := p.ipv4Model()
		m["interfaceAddress"], m["enabled"], m["description"] = addresses, !p.shut(), p.settings.Value("description ")
		interfaces[p.name] = m
		text.add(p.name, primary, p.lineProtocol(), p.vrf)
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}

func (c *cli) showIPv6Interfaces(call) (reply, error) {
	describe := func(prefix netip.Prefix) object {
		return object{"address": prefix.Addr(), "subnet": prefix.Masked(), "active": true, "dadfailed": false}
	}
	mac := c.sw.systemMAC()
	eui64 := [16]byte{0xfe, 0x80, 8: mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]}
	linkLocal := netip.PrefixFrom(netip.AddrFrom16(eui64), 64)
	interfaces, text := object{}, table{{"Interface", "Link-local address", "Addresses", "VRF"}}
	for _, p := range portsOf(c.sw.running.Top()) {
		prefixes := p.family(true)
		if len(prefixes) == 0 && (!p.routed() || !p.settings.Has("ipv6 enable")) {
			continue
		}
		addresses := []object{}
		for _, prefix := range prefixes {
			addresses = append(addresses, describe(prefix))
		}
		m := layer3Model(p)
		m["linkLocal"], m["addresses"] = describe(linkLocal), addresses
		interfaces[p.name] = m
		text.add(p.name, linkLocal, strings.Trim(fmt.Sprint(prefixes), "[]"), p.vrf)
	}
	if len(interfaces) == 0 {
		return reply{}, failed("No IPv6 configured interfaces")
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}

// showTransceivers puts an optic in every Ethernet port. That of a shut port is dark.
func (c *cli) showTransceivers(call) (reply, error) {
	interfaces, text := object{}, table{{"Port", "Bias (mA)", "Tx Power (dBm)", "Rx Power (dBm)"}}
	for _, p := range portsOf(c.sw.running.Top()) {
		if !p.physical() || !strings.HasPrefix(p.name, "Ethernet") {
			continue
		}
		bias, tx, rx := 0.0, -30.0, -30.0
		if p.up() {
			bias, tx, rx = 6.5, -2.25, -2.75
		}
		interfaces[p.name] = object{
			"mediaType": "10GBASE-SR", "txBias": bias, "txPower": tx, "rxPower": rx, "temperature": 31.5, "voltage": 3.3,
		}
		text.add(p.name, bias, tx, rx)
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}
