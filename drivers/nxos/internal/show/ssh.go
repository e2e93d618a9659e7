package show

import (
	"cmp"
	"context"
	"math"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

// overSSH has the getters of nxos_ssh, which read text.
type overSSH struct{ anyTransport }

// hardwareAddress passes over an SVI's "address is", as NAPALM does.
var hardwareAddress = lazy.Regexp(`(?m)^ +Hardware:.*, +address: +([[:xdigit:].]{14})`)

func (s overSSH) Interfaces(ctx context.Context) (getters.Interfaces, error) {
	all, err := s.Run.Interfaces(ctx, "show interface", hardwareAddress())
	for i := range all {
		all[i].Name = ciscoshow.FullName(all[i].Name)
	}
	return all, err
}

// assumedLength is NAPALM's for an IPv6 address that is printed without one.
const assumedLength = "64"

var (
	routedPort = lazy.Regexp(`(?m)^\S+, Interface status`)
	ipv4       = lazy.Regexp(`(?m)^ +IP address: ([\d.]+)(?:, IP subnet: \S+/(\d+))?`)
	ipv6       = lazy.Regexp(`(?m)^ +(?:IPv6 (?:link-local )?address: +)?([[:xdigit:]:]+)(?:/(\d+))? .*VALID`)
)

func (s overSSH) Addresses(ctx context.Context) (getters.Addresses, error) {
	output, err := s.Run.IPInterfaces(ctx, " vrf all")
	if err != nil {
		return nil, err
	}
	var book ciscoshow.AddressBook
	for _, section := range ciscoshow.Sections(routedPort(), output) {
		name, _, _ := strings.Cut(section, ",")
		if strings.Contains(section, "IP address: none") {
			book.Of(name).IPv4 = []getters.Address{}
		}
		for _, a := range ipv4().FindAllStringSubmatch(section, -1) {
			book.Add(name, a[1], a[2])
		}
		for _, a := range ipv6().FindAllStringSubmatch(section, -1) {
			book.Add(name, a[1], cmp.Or(a[2], assumedLength))
		}
	}
	return book.All, nil
}

var arpRow = lazy.Regexp(`(?m)^\d.*`)

func (s overSSH) ARPTable(ctx context.Context, vrf string) (table getters.ARPTable, _ error) {
	if err := parse.CheckWord("vrf", vrf); err != nil {
		return nil, err
	}
	output, err := s.Run.Text(ctx, "show ip arp vrf "+cmp.Or(vrf, "all")+" | exc INCOMPLETE")
	if err != nil {
		return nil, err
	}
	if !strings.Contains(output, "MAC Address") {
		return nil, ciscoshow.Unreadable("an ARP table", output)
	}
	for _, line := range arpRow().FindAllString(output, -1) {
		w := strings.Fields(line) // address, age, MAC, interface, and perhaps flags
		if len(w) < 4 || !ciscoshow.IsMAC(w[2]) {
			return nil, ciscoshow.Unreadable("an ARP entry", line)
		}
		table = append(table, getters.ARPEntry{IP: w[0], Age: age(w[1]), MAC: parse.MAC(w[2]), Interface: w[3]})
	}
	return table, nil
}

// age reads an ARP entry's age to a tenth of a second. The youngest are plain numbers.
func age(text string) float64 {
	const longest = 1e9
	if seconds := parse.FloatOr(text, -1); seconds >= 0 && seconds < longest {
		return math.Round(seconds*10) / 10
	}
	return ciscoshow.Seconds(text)
}

func (s overSSH) MACTable(ctx context.Context) (table getters.MACTable, _ error) {
	output, err := s.Run.Text(ctx, "show mac address-table")
	if err != nil {
		return nil, err
	}
	rows, err := ciscoshow.MACRows(strings.ReplaceAll(output, "vPC Peer-Link", "vPC-Peer-Link"), macRow)
	for _, row := range rows {
		for _, entry := range row.Entries() {
			entry.Interface, entry.Active = ciscoshow.FullName(entry.Interface), strings.EqualFold(row.Type, "dynamic")
			table = append(table, entry)
		}
	}
	return table, err
}

// macRow reads a row that has marks and a VLAN, the address, and then type, age, secure, notify and ports.
func macRow(before, after []string) (ciscoshow.MACRow, bool) {
	if len(before) == 0 || len(after) < 4 {
		return ciscoshow.MACRow{}, false
	}
	vlan := strings.TrimLeft(before[len(before)-1], "*+~GOCE")
	return ciscoshow.MACRow{VLAN: parse.IntOr(vlan, 0), Type: after[0], Ports: after[4:]}, true
}
