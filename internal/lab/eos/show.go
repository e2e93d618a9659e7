package eos

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

const modelName = "vEOS-lab"

// identity derives a serial number and a MAC address, with Arista's prefix, from the switch's name.
func (s *Switch) identity() (serial, mac string) {
	sum := sha256.Sum256([]byte(s.options.Name))
	return fmt.Sprintf("SIM%X", sum[:5]), net.HardwareAddr{0x00, 0x1c, 0x73, sum[0], sum[1], sum[2]}.String()
}

func (c *cli) showVersion(call) (reply, error) {
	const memTotal, memFree = 8098984, 6137292
	s := c.sw
	serial, mac := s.identity()
	version := s.options.Release.String()
	internal := version + "-38195967." + strings.ReplaceAll(version, ".", "")
	uptime := s.options.Now().Sub(s.booted)
	return reply{
		text: fmt.Sprintf("Arista %s\nHardware version:\nSerial number: %s\nSystem MAC address: %s\n\n"+
			"Software image version: %s\nArchitecture: x86_64\nInternal build version: %s\n\n"+
			"Uptime: %d hours and %d minutes\nTotal memory: %d kB\nFree memory: %d kB\n",
			modelName, serial, mac, version, internal, int(uptime.Hours()), int(uptime.Minutes())%60, memTotal, memFree),
		model: object{
			"mfgName":          "Arista",
			"modelName":        modelName,
			"hardwareRevision": "",
			"serialNumber":     serial,
			"systemMacAddress": mac,
			"version":          version,
			"internalVersion":  internal,
			"architecture":     "x86_64",
			"bootupTimestamp":  epochSeconds(s.booted),
			"uptime":           uptime.Seconds(),
			"memTotal":         memTotal,
			"memFree":          memFree,
		},
	}, nil
}

func (c *cli) showHostname(call) (reply, error) {
	name, top := hostname(c.sw.running), c.sw.running.Top()
	fqdn := name
	if domain := cmp.Or(top.Value("dns domain "), top.Value("ip domain-name ")); domain != "" {
		fqdn += "." + domain
	}
	return reply{
		text:  "Hostname: " + name + "\nFQDN:     " + fqdn + "\n",
		model: object{"hostname": name, "fqdn": fqdn},
	}, nil
}

func (c *cli) showClock(call) (reply, error) {
	now := c.sw.options.Now().UTC()
	return reply{
		text:  now.Format(time.ANSIC) + "\nTimezone: UTC\nClock source: local\n",
		model: object{"utcTime": epochSeconds(now), "timezone": "UTC", "clockSource": object{"local": true}},
	}, nil
}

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
}

type addressModel struct {
	Primary struct {
		Address string `json:"address"`
		Length  int    `json:"maskLen"`
	} `json:"primaryIp"`
}

func describeInterface(name string, settings config.Section) interfaceModel {
	m := interfaceModel{
		Name: name, Description: settings.Value("description "),
		Status: "connected", LineProtocol: "up", ForwardingModel: "routed", MTU: 1500, Addresses: []addressModel{},
	}
	switch kind := strings.TrimRight(name, "0123456789/."); kind {
	case "Management":
		m.Hardware, m.Bandwidth = "ethernet", 1e9
	case "Ethernet":
		m.Hardware, m.Bandwidth = "ethernet", 10e9
	case "Port-Channel":
		m.Hardware = "portChannel"
	default:
		m.Hardware = strings.ToLower(kind)
	}
	if isSwitchport(name, settings) {
		m.ForwardingModel, m.MTU = "bridged", 9214
	}
	if mtu, err := strconv.Atoi(settings.Value("mtu ")); err == nil {
		m.MTU = mtu
	}
	if settings.Has("shutdown") {
		m.Status, m.LineProtocol = "disabled", "down"
	}
	for text := range settings.All("ip address ") {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			var a addressModel
			a.Primary.Address, a.Primary.Length = prefix.Addr().String(), prefix.Bits()
			m.Addresses = append(m.Addresses, a)
		}
	}
	return m
}

func isSwitchport(name string, settings config.Section) bool {
	return (strings.HasPrefix(name, "Ethernet") || strings.HasPrefix(name, "Port-Channel")) &&
		!strings.Contains(name, ".") && !settings.Has("no switchport")
}

func (c *cli) showInterfaces(call) (reply, error) {
	_, mac := c.sw.identity()
	interfaces := map[string]interfaceModel{}
	var text strings.Builder
	for name, settings := range c.sw.running.Top().All("interface ") {
		if !strings.ContainsAny(name, "0123456789") || strings.Contains(name, " ") {
			continue // "interface defaults" and profiles
		}
		m := describeInterface(name, settings)
		m.MAC, m.LastChange = mac, epochSeconds(c.sw.booted)
		interfaces[name] = m
		if !c.wantsModel {
			m.print(&text)
		}
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}

func (m interfaceModel) print(w *strings.Builder) {
	state := "up"
	if m.Status == "disabled" {
		state = "administratively down"
	}
	fmt.Fprintf(w, "%s is %s, line protocol is %s (%s)\n", m.Name, state, m.LineProtocol, m.Status)
	fmt.Fprintf(w, "  Hardware is %s, address is %s\n", m.Hardware, m.MAC)
	if m.Description != "" {
		fmt.Fprintf(w, "  Description: %s\n", m.Description)
	}
	for _, a := range m.Addresses {
		fmt.Fprintf(w, "  Internet address is %s/%d\n", a.Primary.Address, a.Primary.Length)
	}
	fmt.Fprintf(w, "  MTU %d bytes, BW %d kbit\n", m.MTU, m.Bandwidth/1000)
}

// showVLANs lists each VLAN with its access ports. It leaves trunks out.
func (c *cli) showVLANs(call) (reply, error) {
	top := c.sw.running.Top()
	ports := map[string][]string{}
	for name, settings := range top.All("interface ") {
		if isSwitchport(name, settings) && settings.Value("switchport mode ") == "" {
			id := cmp.Or(settings.Value("switchport access vlan "), "1")
			ports[id] = append(ports[id], name)
		}
	}
	const row = "%-5s %-32s %-9s %s"
	lines := []string{fmt.Sprintf(row, "VLAN", "Name", "Status", "Ports"), fmt.Sprintf(row, "-----", "----", "------", "-----")}
	vlans := object{}
	add := func(id, name string, settings config.Section) {
		name, status := cmp.Or(settings.Value("name "), name), "active"
		if settings.Has("state suspend") {
			status = "suspended"
		}
		members := object{}
		for _, port := range ports[id] {
			members[port] = object{"privatePromoted": false}
		}
		vlans[id] = object{"name": name, "status": status, "dynamic": false, "interfaces": members}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf(row, id, name, status, strings.Join(ports[id], ", "))))
	}
	add("1", "default", top.Find("vlan 1"))
	for id, settings := range top.All("vlan ") {
		if n, err := strconv.Atoi(id); err == nil && n != 1 {
			add(id, fmt.Sprintf("VLAN%04d", n), settings)
		}
	}
	return reply{text: strings.Join(lines, "\n") + "\n", model: object{"vlans": vlans, "sourceDetail": ""}}, nil
}
