package ios

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/syntax"
)

func showCommands() []cisco.Command {
	return []cisco.Command{
		cisco.Show("show running-config [ all ]", showRunning),
		{Pattern: "show running-config interface PORT", Run: showRunningPort},
		cisco.Show("show startup-config", func(w io.Writer, st *cisco.State) {
			fmt.Fprintf(w, "Using %d out of 2097152 bytes\n%s\n", len(st.Saved), st.Saved)
		}),
		cisco.Show("show clock", func(w io.Writer, st *cisco.State) {
			fmt.Fprintln(w, st.Now().UTC().Format("*15:04:05.000 UTC Mon Jan 2 2006"))
		}),
		cisco.Show("show version", showVersion),
		cisco.Show("show hosts", showHosts),
		cisco.Show("show interfaces", showInterfaces),
		cisco.Show("show ip interface brief", showBrief),
		cisco.Show("show ip interface", showIPv4),
		cisco.Show("show ipv6 interface", showIPv6),
		cisco.ShowSome("show lldp neighbors [ PORT ]", showNeighbours),
		cisco.ShowSome("show lldp neighbors [ PORT ] detail", showNeighboursInDetail),
		cisco.ShowSome("show [ ip ] arp [ vrf WORD ]", showARP),
		cisco.Show("show mac address-table", showMACs),
		cisco.Show("show bgp all neighbors", showBGP),
		cisco.Show("show [ ip ] bgp all summary", showBGPSummary),
		cisco.ShowSome("show [ ip ] bgp ipv4|ipv6 unicast neighbors [ WORD ]", showBGPFamily),
		cisco.ShowSome("show [ ip ] bgp vpnv4|vpnv6 [ unicast ] all neighbors [ WORD ]", showBGPFamily),
	}
}

func showRunning(w io.Writer, st *cisco.State) { fmt.Fprint(w, built(printConfig(st))) }

func showRunningPort(s *cisco.Session, words []string) (cisco.Reply, error) {
	port := s.Config.Find("interface " + words[3])
	if port == nil {
		return cisco.Reply{}, &ciscoconfig.InvalidError{Word: 3}
	}
	return cisco.Say(built("!\n" + port.String() + lastLine))
}

func built(config string) string {
	return fmt.Sprintf("Building configuration...\n\nCurrent configuration : %d bytes\n%s\n", len(config), config)
}

func showVersion(w io.Writer, st *cisco.State) {
	days, hours, minutes, _ := st.Uptime()
	fmt.Fprintf(w, `Cisco IOS XE Software, Version 16.12.03
Cisco IOS Software [Gibraltar], Catalyst L3 Switch Software (CAT9K_IOSXE), Version 16.12.3, RELEASE SOFTWARE (fc5)

ROM: IOS-XE ROMMON

%s uptime is %d days, %d hours, %d minutes
System image file is "flash:packages.conf"

cisco C9300-24T (X86) processor with 1343703K/6147K bytes of memory.
Processor board ID %s

Configuration register is 0x102

`, st.Hostname(), days, hours, minutes, st.Serial())
}

func showHosts(w io.Writer, st *cisco.State) {
	domain := cmp.Or(st.Config.Value("ip domain name "), "not set")
	fmt.Fprintf(w, "Default domain is %s\nName/address lookup uses static mappings\n\n", domain)
}

func status(p cisco.Port) string {
	if !p.Enabled {
		return "administratively down"
	}
	return syntax.UpOrDown(p.Up)
}

func heading(w io.Writer, p cisco.Port) {
	fmt.Fprintf(w, "%s is %s, line protocol is %s\n", p.Name, status(p), syntax.UpOrDown(p.Up))
}

func showInterfaces(w io.Writer, st *cisco.State) {
	for _, p := range st.Ports() {
		if heading(w, p); p.IsLoopback() {
			fmt.Fprintln(w, "  Hardware is Loopback")
		} else {
			fmt.Fprintf(w, "  Hardware is Gigabit Ethernet, address is %[1]s (bia %[1]s)\n", p.MAC)
		}
		if p.Description != "" {
			fmt.Fprintln(w, "  Description:", p.Description)
		}
		if len(p.IPv4) > 0 {
			fmt.Fprintln(w, "  Internet address is", p.IPv4[0])
		}
		fmt.Fprintf(w, "  MTU %d bytes, BW 1000000 Kbit/sec, DLY 10 usec,\n     reliability 255/255, txload 1/255, rxload 1/255\n", p.MTU)
	}
}

func showBrief(w io.Writer, st *cisco.State) {
	const row = "%-22s %-15s %-3s %-6s %-21s %s\n"
	fmt.Fprintf(w, row, "Interface", "IP-Address", "OK?", "Method", "Status", "Protocol")
	for _, p := range st.Ports() {
		address, method := "unassigned", "unset"
		if len(p.IPv4) > 0 {
			address, method = p.IPv4[0].Addr().String(), "NVRAM"
		}
		fmt.Fprintf(w, row, p.Name, address, "YES", method, status(p), syntax.UpOrDown(p.Up))
	}
}

func showIPv4(w io.Writer, st *cisco.State) {
	for _, p := range st.Ports() {
		if heading(w, p); len(p.IPv4) == 0 {
			fmt.Fprintln(w, "  Internet protocol processing disabled")
			continue
		}
		fmt.Fprintf(w, "  Internet address is %s\n  Broadcast address is 255.255.255.255\n  MTU is %d bytes\n", p.IPv4[0], p.MTU)
		for _, address := range p.IPv4[1:] {
			fmt.Fprintln(w, "  Secondary address", address)
		}
	}
}

func showIPv6(w io.Writer, st *cisco.State) {
	for _, p := range st.Ports() {
		if len(p.IPv6) > 0 {
			heading(w, p)
			fmt.Fprint(w, "  IPv6 is enabled, link-local address is FE80::1\n  Global unicast address(es):\n")
		}
		for _, address := range p.IPv6 {
			fmt.Fprintf(w, "    %s, subnet is %s\n", strings.ToUpper(address.Addr().String()), strings.ToUpper(address.Masked().String()))
		}
	}
}

// listNeighbours frames what row prints for each neighbour.
func listNeighbours(w io.Writer, st *cisco.State, words []string, header string, row func(cisco.Port)) {
	if !st.Config.Has("lldp run") {
		fmt.Fprintln(w, "% LLDP is not enabled")
		return
	}
	fmt.Fprint(w, header)
	ports := st.LinkedAmong(words)
	for _, p := range ports {
		row(p)
	}
	fmt.Fprintf(w, "\nTotal entries displayed: %d\n\n", len(ports))
}

func showNeighbours(w io.Writer, st *cisco.State, words []string) {
	const header = "Capability codes:\n    (R) Router, (B) Bridge\n\nDevice ID           Local Intf     Hold-time  Capability      Port ID\n"
	listNeighbours(w, st, words, header, func(p cisco.Port) {
		fmt.Fprintf(w, "%-20s%-15s120        B,R             %s\n", p.Peer.Name, p.Short(2), p.Peer.Port)
	})
}

func showNeighboursInDetail(w io.Writer, st *cisco.State, words []string) {
	listNeighbours(w, st, words, "", func(p cisco.Port) {
		fmt.Fprintf(w, `------------------------------------------------
Local Intf: %s
Chassis id: %s
Port id: %s
Port Description: %[3]s
System Name: %s

System Description: `+`
Simulated neighbour

Time remaining: 119 seconds
System Capabilities: B,R
Enabled Capabilities: B,R
Management Addresses - not advertised
Vlan ID: - not advertised

`, p.Short(2), p.Peer.MAC, p.Peer.Port, p.Peer.Name)
	})
}

func showARP(w io.Writer, st *cisco.State, words []string) {
	const row = "Internet  %-15s %7s   %s  ARPA   %s\n"
	fmt.Fprintln(w, "Protocol  Address          Age (min)  Hardware Addr   Type   Interface")
	vrf := cmp.Or(syntax.After(words, "vrf"), "default")
	for _, p := range st.Ports() {
		if p.VRF != vrf {
			continue
		}
		if p.Peer != nil && p.Peer.Address.IsValid() {
			fmt.Fprintf(w, row, p.Peer.Address, "1", p.Peer.MAC, p.Name)
		}
		if p.Up && len(p.IPv4) > 0 && !p.IsLoopback() {
			fmt.Fprintf(w, row, p.IPv4[0].Addr(), "-", p.MAC, p.Name)
		}
	}
	for _, host := range st.Wiring.Resolved() {
		if vrf == "default" {
			fmt.Fprintf(w, row, host.Address, "1", host.Dotted(), fmt.Sprint("Vlan", host.VLAN))
		}
	}
}

func showMACs(w io.Writer, st *cisco.State) {
	fmt.Fprint(w, "          Mac Address Table\n-------------------------------------------\n\n"+
		"Vlan    Mac Address       Type        Ports\n----    -----------       --------    -----\n")
	count := 0
	for _, p := range st.Ports() {
		for _, host := range p.Learnt() {
			fmt.Fprintf(w, "%4d    %s    DYNAMIC     %s\n", host.VLAN, host.Dotted(), p.Short(2))
			count++
		}
	}
	fmt.Fprintln(w, "Total Mac Addresses for this criterion:", count)
}
