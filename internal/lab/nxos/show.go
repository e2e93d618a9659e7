package nxos

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/syntax"
)

// An object is a piece of NX-API's JSON.
type object = map[string]any

// table wraps rows as NX-API does, where a single row is not in an array.
func table(name string, rows []object) object {
	switch len(rows) {
	case 0:
		return object{}
	case 1:
		return object{"TABLE_" + name: object{"ROW_" + name: rows[0]}}
	}
	return object{"TABLE_" + name: object{"ROW_" + name: rows}}
}

// A view prints something and returns its model. VRF is the one that was asked for: "default", a name or "all".
type view func(w io.Writer, st *cisco.State, vrf string) object

func show(pattern string, v view) cisco.Command {
	return cisco.Command{Pattern: pattern, Run: func(s *cisco.Session, words []string) (cisco.Reply, error) {
		vrf := cmp.Or(syntax.After(words, "vrf"), "default")
		var out strings.Builder
		model := v(&out, s.State, vrf)
		return cisco.Reply{Text: out.String(), Model: model}, nil
	}}
}

func showCommands() []cisco.Command {
	return []cisco.Command{
		cisco.Show("show running-config [ all ]", func(w io.Writer, st *cisco.State) { fmt.Fprint(w, printConfig(st)) }),
		{Pattern: "show running-config interface [ PORTS ]", Run: showRunningPorts},
		{Pattern: "show accounting log start-time WORD WORD WORD WORD", Run: showAccounting},
		cisco.Show("show startup-config", func(w io.Writer, st *cisco.State) {
			fmt.Fprint(w, strings.NewReplacer("show running-config", "show startup-config",
				"!Running configuration last done at", "!Startup config saved at").Replace(st.Saved))
		}),
		cisco.Show("show hosts", func(w io.Writer, st *cisco.State) {
			fmt.Fprintln(w, "DNS lookup enabled")
			if domain := st.Config.Value("ip domain-name "); domain != "" {
				fmt.Fprintln(w, "Vrf Name: default Default domain is", domain)
			}
		}),
		show("show interface status", showStatus),
		show("show clock", showClock),
		show("show version", showVersion),
		show("show hostname", showHostname),
		show("show inventory", showInventory),
		show("show interface", showInterfaces),
		show("show ip interface [ vrf WORD ]", showIPv4),
		show("show ipv6 interface [ vrf WORD ]", showIPv6),
		show("show ip arp [ vrf WORD ]", showARP),
		show("show mac address-table", showMACs),
		{Pattern: "show lldp neighbors [ interface PORT ] [ detail ]", Run: showNeighbours},
		{Pattern: "show bgp sessions vrf all", Run: withBGP(showSessions)},
		{Pattern: "show bgp all summary vrf all", Run: withBGP(showSummary)},
		{Pattern: "show vpc", Run: showVPC},
	}
}

func showRunningPorts(s *cisco.Session, words []string) (cisco.Reply, error) {
	ports := s.Config.All("interface ")
	if len(words) > 3 {
		ports = nil
		for _, name := range ciscoconfig.PortsIn(words[3]) {
			ports = append(ports, s.Config.Find("interface "+name))
		}
	}
	var out strings.Builder
	for _, port := range ports {
		if port == nil {
			return cisco.Reply{}, &ciscoconfig.InvalidError{Word: 3}
		}
		out.WriteString(port.String() + "\n")
	}
	return cisco.Say(configHeading(s.State, strings.Join(words, " ")) + "version " + cmp.Or(s.Config.Value("version "), release) + "\n\n" + out.String())
}

func showClock(w io.Writer, st *cisco.State, _ string) object {
	now := st.Now().UTC().Format("15:04:05.000 UTC Mon Jan 02 2006")
	fmt.Fprintln(w, now)
	return object{"simple_time": now}
}

const chassis = "Nexus9000 9000v Chassis"

func showVersion(w io.Writer, st *cisco.State, _ string) object {
	days, hours, minutes, seconds := st.Uptime()
	fmt.Fprintf(w, `Cisco Nexus Operating System (NX-OS) Software

Software
 NXOS: version %s

Hardware
  cisco %s
  Processor Board ID %s

  Device name: %s

Kernel uptime is %d day(s), %d hour(s), %d minute(s), %d second(s)
`, release, chassis, st.Serial(), st.Hostname(), days, hours, minutes, seconds)
	return object{
		"kickstart_ver_str": release, "nxos_ver_str": release, "chassis_id": chassis, "proc_board_id": st.Serial(), "host_name": st.Hostname(),
		"kern_uptm_days": days, "kern_uptm_hrs": hours, "kern_uptm_mins": minutes, "kern_uptm_secs": seconds,
	}
}

func showHostname(w io.Writer, st *cisco.State, _ string) object {
	name := strings.TrimSuffix(st.Hostname()+"."+st.Config.Value("ip domain-name "), ".")
	fmt.Fprintln(w, name+" ")
	return object{"hostname": name}
}

func showInventory(w io.Writer, st *cisco.State, _ string) object {
	fmt.Fprintf(w, "NAME: \"Chassis\",  DESCR: %q\nPID: N9K-9000v           ,  VID: V02 ,  SN: %s\n", chassis, st.Serial())
	return table("inv", []object{{"name": "Chassis", "desc": chassis, "productid": "N9K-9000v", "vendorid": "V02", "serialnum": st.Serial()}})
}

func short(p cisco.Port) string {
	if strings.HasPrefix(p.Name, "mgmt") || strings.HasPrefix(p.Name, "Vlan") {
		return p.Name
	} else if strings.HasPrefix(p.Name, "Ethernet") {
		return p.Short(3)
	}
	return strings.ToUpper(p.Name[:1]) + p.Short(2)[1:]
}

func showStatus(w io.Writer, st *cisco.State, _ string) object {
	var rows []object
	const row = "%-16s %-15.15s %-9s %-9s %-7s %-7s %s\n"
	rule := strings.Repeat("-", 80)
	fmt.Fprintf(w, "\n%s\n"+row+"%[1]s\n", rule, "Port", "Name", "Status", "Vlan", "Duplex", "Speed", "Type")
	for _, p := range st.Ports() {
		status, vlan := "connected", "routed"
		if !p.Enabled {
			status = "disabled"
		} else if !p.Up {
			status = "notconnec"
		}
		if p.VLAN != 0 {
			vlan = fmt.Sprint(p.VLAN)
		}
		fmt.Fprintf(w, row, short(p), cmp.Or(p.Description, "--"), status, vlan, "full", "1000", "--")
		model := object{"interface": p.Name, "state": status, "vlan": vlan, "duplex": "full", "speed": "1000", "type": "--"}
		if p.Description != "" {
			model["name"] = p.Description
		}
		if status == "notconnec" { // the text's column cuts it short
			model["state"] = "notconnect"
		}
		rows = append(rows, model)
	}
	return table("interface", rows)
}

func showInterfaces(w io.Writer, st *cisco.State, _ string) object {
	var rows []object
	for _, p := range st.Ports() {
		state, admin := syntax.UpOrDown(p.Up), syntax.UpOrDown(p.Enabled)
		row := object{"interface": p.Name, "state": state, "admin_state": admin, "eth_mtu": fmt.Sprint(p.MTU), "eth_bw": 1000000}
		if !p.Enabled {
			state += " (Administratively down)"
		} else if !p.Up {
			state += " (Link not connected)"
		}
		if fmt.Fprintf(w, "%s is %s\nadmin state is %s\n", p.Name, state, admin); p.IsLoopback() {
			fmt.Fprintln(w, "  Hardware: Loopback")
		} else {
			fmt.Fprintf(w, "  Hardware: Ethernet, address: %[1]s (bia %[1]s)\n", p.MAC)
			row["eth_hw_addr"], row["eth_bia_addr"] = p.MAC, p.MAC
		}
		if p.Description != "" {
			fmt.Fprintln(w, "  Description:", p.Description)
			row["desc"] = p.Description
		}
		if len(p.IPv4) > 0 {
			fmt.Fprintln(w, "  Internet Address is", p.IPv4[0])
			row["eth_ip_addr"], row["eth_ip_mask"] = p.IPv4[0].Addr(), p.IPv4[0].Bits()
		}
		fmt.Fprintf(w, "  MTU %d bytes, BW 1000000 Kbit, DLY 10 usec\n\n", p.MTU)
		rows = append(rows, row)
	}
	return table("interface", rows)
}
