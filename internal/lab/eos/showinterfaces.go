package eos

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

type interfaceModel struct {
	Name            string         `json:"name"`
	Description     string         `json:"description"`
	Status          string         `json:"interfaceStatus"`
	LineProtocol    string         `json:"lineProtocolStatus"`
	Hardware        string         `json:"hardware"`
	ForwardingModel string         `json:"forwardingModel"`
	MAC             string         `json:"physicalAddress"`
	MTU             int            `json:"mtu"`
	Bandwidth       int64          `json:"bandwidth"`
	LastChange      float64        `json:"lastStatusChangeTimestamp"`
	Addresses       []addressModel `json:"interfaceAddress"`
	Counters        *countersModel `json:"interfaceCounters,omitempty"`
}

type addressModel struct {
	Primary     ipModel   `json:"primaryIp"`
	Secondaries []ipModel `json:"secondaryIpsOrderedList"`
}

type ipModel struct {
	Address string `json:"address"`
	Length  int    `json:"maskLen"`
}

type countersModel struct {
	InOctets     int64 `json:"inOctets"`
	OutOctets    int64 `json:"outOctets"`
	InUnicast    int64 `json:"inUcastPkts"`
	OutUnicast   int64 `json:"outUcastPkts"`
	InMulticast  int64 `json:"inMulticastPkts"`
	OutMulticast int64 `json:"outMulticastPkts"`
	InBroadcast  int64 `json:"inBroadcastPkts"`
	OutBroadcast int64 `json:"outBroadcastPkts"`
	InDiscards   int64 `json:"inDiscards"`
	OutDiscards  int64 `json:"outDiscards"`
	InErrors     int64 `json:"totalInErrors"`
	OutErrors    int64 `json:"totalOutErrors"`
}

func (s *Switch) uptime() time.Duration { return s.options.Now().Sub(s.booted) }

// countersOf gives a steady trickle of traffic since boot to a port that is up.
func (s *Switch) countersOf(p port) *countersModel {
	const packetSize = 200
	seconds := int64(s.uptime().Seconds())
	if !p.up() {
		seconds = 0
	}
	c := &countersModel{
		InUnicast: seconds * 12, OutUnicast: seconds * 10, InMulticast: seconds / 30, OutMulticast: seconds / 30,
		InBroadcast: seconds / 300, OutBroadcast: seconds / 600,
	}
	c.InOctets = packetSize * (c.InUnicast + c.InMulticast + c.InBroadcast)
	c.OutOctets = packetSize * (c.OutUnicast + c.OutMulticast + c.OutBroadcast)
	return c
}

func describeInterface(p port) interfaceModel {
	m := interfaceModel{
		Name: p.name, Description: p.settings.Value("description "),
		Status: "connected", LineProtocol: p.lineProtocol(), ForwardingModel: "routed", MTU: 1500, Addresses: []addressModel{},
	}
	switch kind := strings.TrimRight(p.name, "0123456789/."); kind {
	case "Management":
		m.Hardware, m.Bandwidth = "ethernet", 1e9
	case "Ethernet":
		m.Hardware, m.Bandwidth = "ethernet", 10e9
	case "Port-Channel":
		m.Hardware = "portChannel"
	default:
		m.Hardware = strings.ToLower(kind)
	}
	if strings.Contains(p.name, ".") {
		m.Hardware = "subinterface"
	}
	if !p.routed() {
		m.ForwardingModel, m.MTU = "bridged", 9214
	}
	if mtu, err := strconv.Atoi(p.settings.Value("mtu ")); err == nil {
		m.MTU = mtu
	}
	if p.shut() {
		m.Status = "disabled"
	} else if !p.up() {
		m.Status = "notconnect"
	}
	if prefixes := p.family(false); len(prefixes) > 0 {
		m.Addresses = append(m.Addresses, describeAddresses(prefixes))
	}
	return m
}

func describeAddresses(prefixes []netip.Prefix) addressModel {
	ips := make([]ipModel, len(prefixes))
	for i, prefix := range prefixes {
		ips[i] = ipModel{prefix.Addr().String(), prefix.Bits()}
	}
	if len(ips) == 0 {
		ips = []ipModel{{Address: netip.IPv4Unspecified().String()}}
	}
	return addressModel{Primary: ips[0], Secondaries: ips[1:]}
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
		return nil, &refusal{codeInvalid, "Invalid input (at '" + words[0] + "')"}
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
	_, mac := c.sw.identity()
	interfaces := map[string]interfaceModel{}
	var text strings.Builder
	for _, p := range ports {
		m := describeInterface(p)
		m.MAC, m.LastChange = mac, epochSeconds(c.sw.booted)
		if m.Hardware == "ethernet" || m.Hardware == "portChannel" {
			m.Counters = c.sw.countersOf(p)
		}
		interfaces[p.name] = m
		if !c.wantsModel {
			m.print(&text)
		}
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}

func (m interfaceModel) print(w *strings.Builder) {
	state := "up"
	switch m.Status {
	case "disabled":
		state = "administratively down"
	case "notconnect":
		state = "down"
	}
	fmt.Fprintf(w, "%s is %s, line protocol is %s (%s)\n", m.Name, state, strings.ToLower(m.LineProtocol), m.Status)
	fmt.Fprintf(w, "  Hardware is %s, address is %s\n", m.Hardware, m.MAC)
	if m.Description != "" {
		fmt.Fprintf(w, "  Description: %s\n", m.Description)
	}
	for _, a := range m.Addresses {
		fmt.Fprintf(w, "  Internet address is %s/%d\n", a.Primary.Address, a.Primary.Length)
	}
	fmt.Fprintf(w, "  MTU %d bytes, BW %d kbit\n", m.MTU, m.Bandwidth/1000)
}

// layer3Model is what "show ip interface" and "show ipv6 interface" have in common.
func layer3Model(p port) object {
	m := describeInterface(p)
	return object{"name": p.name, "vrf": p.vrf, "mtu": m.MTU, "interfaceStatus": m.Status, "lineProtocolStatus": m.LineProtocol}
}

func (c *cli) showIPInterfaces(call) (reply, error) {
	interfaces, text := object{}, table{{"Interface", "IP Address", "Status", "VRF"}}
	for _, p := range portsOf(c.sw.running.Top()) {
		if !p.routed() || strings.HasPrefix(p.name, "Vxlan") {
			continue
		}
		m, addresses := layer3Model(p), describeAddresses(p.family(false))
		m["interfaceAddress"], m["enabled"], m["description"] = addresses, !p.shut(), p.settings.Value("description ")
		interfaces[p.name] = m
		text.add(p.name, fmt.Sprintf("%s/%d", addresses.Primary.Address, addresses.Primary.Length), m["lineProtocolStatus"], p.vrf)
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
