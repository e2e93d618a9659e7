package eos

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

// showLLDP lists a neighbour, named after the port, for each routed or bundled port with a cable.
func (c *cli) showLLDP(in call) (reply, error) {
	const ttl = 120
	names, detail := in.words[3:], in.last() == "detail"
	if detail {
		names = names[:len(names)-1]
	}
	ports, err := c.sw.namedPorts(names)
	if err != nil {
		return reply{}, err
	}
	running := !c.sw.running.Top().Has("no lldp run")
	brief, details := []object{}, object{}
	text := table{{"Port", "Neighbor Device ID", "Neighbor Port ID", "TTL"}}
	for _, p := range slices.DeleteFunc(ports, func(p port) bool { return !p.physical() }) {
		heard := []object{}
		link, wired := c.sw.options.Wiring.LinkOn(p.name)
		if running && (p.hasNeighbour() || p.up() && (wired || p.channel() != "")) && !p.settings.Has("no lldp receive") {
			name, remotePort := cmp.Or(link.Neighbour, "peer-"+strings.ToLower(strings.ReplaceAll(p.name, "/", "-"))), cmp.Or(link.RemotePort, "Ethernet1")
			text.add(p.name, name, remotePort, ttl)
			brief = append(brief, object{"port": p.name, "neighborDevice": name, "neighborPort": remotePort, "ttl": ttl})
			heard = append(heard, object{
				"systemName": name, "systemDescription": "Simulated neighbor", "ttl": ttl,
				"chassisIdType": "macAddress", "chassisId": dotted(c.sw.remoteMAC(p.name)),
				"systemCapabilities": object{"bridge": true, "router": true},
				"neighborInterfaceInfo": object{
					"interfaceIdType": "interfaceName", "interfaceId": strconv.Quote(remotePort), "interfaceId_v2": remotePort,
					"interfaceDescription": "to " + hostname(c.sw.running),
				},
			})
		}
		details[p.name] = object{"lldpNeighborInfo": heard}
	}
	if detail {
		return reply{text: text.String(), model: object{"lldpNeighbors": details}}, nil
	}
	return reply{text: text.String(), model: object{"lldpNeighbors": brief}}, nil
}

func (c *cli) showARP(in call) (reply, error) {
	n := c.sw.network()
	names, err := n.vrfs(syntax.After(in.words, "vrf"))
	if err != nil {
		return reply{}, err
	}
	vrfs, text := object{}, table{{"Address", "Age (sec)", "Hardware Addr", "Interface"}}
	for _, vrf := range names {
		entries := []object{}
		for _, host := range n.neighbours(vrf) {
			if host.address.Is4() {
				mac := dotted(c.sw.remoteMAC(host.port + " " + host.address.String()))
				entries = append(entries, object{"address": host.address, "hwAddress": mac, "interface": host.port, "age": 0})
				text.add(host.address, 0, mac, host.port)
			}
		}
		for _, host := range c.sw.options.Wiring.Resolved() {
			if vrf == defaultVRF {
				where := "Vlan" + strconv.Itoa(host.VLAN) + ", " + cmp.Or(n.port(host.Port).channel(), host.Port)
				entries = append(entries, object{"address": host.Address, "hwAddress": host.Dotted(), "interface": where, "age": 0})
				text.add(host.Address, 0, host.Dotted(), where)
			}
		}
		vrfs[vrf] = object{"ipV4Neighbors": entries, "totalEntries": len(entries), "dynamicEntries": len(entries), "staticEntries": 0}
	}
	if syntax.After(in.words, "vrf") == "" {
		model, _ := vrfs[defaultVRF].(object)
		return reply{text: text.String(), model: model}, nil
	}
	return reply{text: text.String(), model: object{"vrfs": vrfs}}, nil
}

// showMACTable has the static entries, the wired hosts, and a host on each port that was given an access VLAN.
func (c *cli) showMACTable(call) (reply, error) {
	top := c.sw.running.Top()
	entries, text := []object{}, table{{"Vlan", "Mac Address", "Type", "Ports"}}
	add := func(vlan string, mac net.HardwareAddr, kind, port string) {
		id, err := strconv.Atoi(vlan)
		if err != nil || len(mac) != 6 {
			return
		}
		entry := object{"vlanId": id, "macAddress": mac.String(), "entryType": kind, "interface": port}
		if kind == "dynamic" {
			entry["moves"], entry["lastMove"] = 1, epochSeconds(c.sw.booted)
		}
		entries = append(entries, entry)
		text.add(id, dotted(mac), strings.ToUpper(kind), port)
	}
	for line := range top.All("mac address-table static ") {
		words := strings.Fields(line)
		if mac, err := net.ParseMAC(words[0]); err == nil {
			add(syntax.After(words, "vlan"), mac, "static", syntax.After(words, "interface"))
		}
	}
	for _, p := range portsOf(top) {
		if p.up() && !p.routed() && p.settings.Value("switchport mode ") == "" {
			add(p.settings.Value("switchport access vlan "), c.sw.remoteMAC(p.name), "dynamic", p.name)
		}
		for _, host := range c.sw.options.Wiring.HostsOn(p.name) {
			if p.up() {
				add(strconv.Itoa(host.VLAN), host.MAC, "dynamic", cmp.Or(p.channel(), p.name))
			}
		}
	}
	return reply{text: text.String(), model: object{
		"unicastTable": object{"tableEntries": entries}, "multicastTable": object{"tableEntries": []object{}},
	}}, nil
}

func (c *cli) showVRFs(call) (reply, error) {
	n := c.sw.network()
	vrfs, text := object{}, table{{"VRF", "RD", "Interfaces"}}
	for _, name := range vrfNames(n.top) {
		members := []string{}
		for _, p := range n.ports {
			if p.routed() && p.vrf == name && !strings.HasPrefix(p.name, "Vxlan") {
				members = append(members, p.name)
			}
		}
		rd := cmp.Or(n.router(name).settings.Value("rd "),
			n.top.Find("vrf instance "+name).Value("rd "), n.top.Find("vrf definition "+name).Value("rd "))
		vrfs[name] = object{"routeDistinguisher": rd, "vrfState": "up", "interfaces": members}
		text.add(name, cmp.Or(rd, "<not set>"), strings.Join(members, ", "))
	}
	return reply{text: text.String(), model: object{"vrfs": vrfs}}, nil
}
