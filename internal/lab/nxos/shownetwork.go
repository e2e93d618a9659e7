package nxos

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/syntax"
)

func portsIn(st *cisco.State, vrf string) []cisco.Port {
	return slices.DeleteFunc(st.Ports(), func(p cisco.Port) bool { return vrf != "all" && p.VRF != vrf })
}

func heading(w io.Writer, family string, p cisco.Port) object {
	state, admin := syntax.UpOrDown(p.Up), syntax.UpOrDown(p.Enabled)
	fmt.Fprintf(w, "%s Interface Status for VRF %q\n%s, Interface status: protocol-%s/link-%[4]s/admin-%s, iod: 2,\n", family, p.VRF, p.Name, state, admin)
	return object{"intf-name": p.Name, "proto-state": state, "link-state": state, "admin-state": admin}
}

func showIPv4(w io.Writer, st *cisco.State, vrf string) object {
	var rows []object
	for _, p := range portsIn(st, vrf) {
		if len(p.IPv4) == 0 {
			continue
		}
		row, primary := heading(w, "IP", p), p.IPv4[0]
		row["prefix"], row["subnet"], row["masklen"] = primary.Addr(), primary.Masked().Addr(), fmt.Sprint(primary.Bits())
		fmt.Fprintf(w, "  IP address: %s, IP subnet: %s route-preference: 0, tag: 0\n", primary.Addr(), primary.Masked())
		var secondaries []object
		for _, address := range p.IPv4[1:] {
			fmt.Fprintf(w, "  IP address: %s, IP subnet: %s secondary route-preference: 0, tag: 0\n", address.Addr(), address.Masked())
			secondaries = append(secondaries, object{"prefix1": address.Addr(), "masklen1": fmt.Sprint(address.Bits())})
		}
		maps.Copy(row, table("secondary_address", secondaries))
		rows = append(rows, row)
	}
	return table("intf", rows)
}

func showIPv6(w io.Writer, st *cisco.State, vrf string) object {
	var rows []object
	for _, p := range portsIn(st, vrf) {
		if len(p.IPv6) == 0 {
			continue
		}
		row := heading(w, "IPv6", p)
		fmt.Fprintln(w, "  IPv6 address:")
		for _, address := range p.IPv6 {
			fmt.Fprintf(w, "    %s [VALID]\n", address)
		}
		fmt.Fprintf(w, "  IPv6 subnet:  %s\n", p.IPv6[0].Masked())
		if row["addr"], row["prefix"] = p.IPv6, p.IPv6[0].Masked(); len(p.IPv6) == 1 {
			row["addr"] = p.IPv6[0]
		}
		rows = append(rows, row)
	}
	return table("intf", rows)
}

func showARP(w io.Writer, st *cisco.State, vrf string) object {
	const age = "00:01:00"
	known := slices.DeleteFunc(portsIn(st, vrf), func(p cisco.Port) bool { return p.Peer == nil || !p.Peer.Address.IsValid() })
	for _, host := range st.Wiring.Resolved() {
		if vrf == "default" || vrf == "all" {
			known = append(known, cisco.Port{Name: fmt.Sprint("Vlan", host.VLAN), Peer: &cisco.Peer{MAC: host.Dotted(), Address: host.Address}})
		}
	}
	fmt.Fprintf(w, "\nIP ARP Table for context %s\nTotal number of entries: %d\nAddress         Age       MAC Address     Interface\n", vrf, len(known))
	var rows []object
	for _, p := range known {
		fmt.Fprintf(w, "%-15s %s  %s  %s\n", p.Peer.Address, age, p.Peer.MAC, p.Name)
		rows = append(rows, object{"ip-addr-out": p.Peer.Address, "time-stamp": age, "mac": p.Peer.MAC, "intf-out": p.Name})
	}
	context := table("adj", rows)
	context["vrf-name-out"], context["cnt-total"] = vrf, len(rows)
	return table("vrf", []object{context})
}

func showMACs(w io.Writer, st *cisco.State, _ string) object {
	fmt.Fprint(w, "Legend:\n        * - primary entry, G - Gateway MAC, (R) - Routed MAC, O - Overlay MAC\n"+
		"   VLAN     MAC Address      Type      age     Secure NTFY Ports\n"+
		"---------+-----------------+--------+---------+------+----+------------------\n")
	var rows []object
	for _, p := range st.Ports() {
		for _, host := range p.Learnt() {
			fmt.Fprintf(w, "* %4d     %s   dynamic  0         F      F    %s\n", host.VLAN, host.Dotted(), short(p))
			rows = append(rows, object{
				"disp_mac_addr": host.Dotted(), "disp_type": "* ", "disp_vlan": fmt.Sprint(host.VLAN), "disp_is_static": "disabled",
				"disp_age": "0", "disp_is_secure": "disabled", "disp_is_ntfy": "disabled", "disp_port": p.Name,
			})
		}
	}
	return table("mac_address", rows)
}

func showNeighbours(s *cisco.Session, words []string) (cisco.Reply, error) {
	if !s.Config.Has("feature lldp") {
		return cisco.Reply{}, &ciscoconfig.InvalidError{Word: 1}
	}
	row := "%-20[4]s %-15[3]s 120        BR          %[2]s\n"
	name, inDetail := "nbor", slices.Contains(words, "detail")
	if inDetail {
		name = "nbor_detail"
		row = "\nChassis id: %s\nPort id: %s\nLocal Port id: %s\nPort Description: %[2]s\nSystem Name: %[4]s\n" +
			"System Description: Simulated neighbour\nTime remaining: 119 seconds\nSystem Capabilities: B, R\n" +
			"Enabled Capabilities: B, R\nManagement Address: not advertised\nVlan ID: not advertised\n\n"
	}
	var out strings.Builder
	var rows []object
	ports := s.LinkedAmong(words)
	for _, p := range ports {
		fmt.Fprintf(&out, row, p.Peer.MAC, p.Peer.Port, short(p), p.Peer.Name)
		model := object{"chassis_id": p.Peer.Name, "l_port_id": short(p), "port_id": p.Peer.Port}
		if inDetail {
			model["chassis_id"], model["sys_name"] = p.Peer.MAC, p.Peer.Name
		}
		rows = append(rows, model)
	}
	text := fmt.Sprintf("Capability codes:\n  (R) Router, (B) Bridge\n"+
		"Device ID            Local Intf      Hold-time  Capability  Port ID  \n%sTotal entries displayed: %d\n", &out, len(ports))
	return cisco.Reply{Text: text, Model: table(name, rows)}, nil
}
