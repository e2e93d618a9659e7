package show

import (
	"context"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

// ARPTable has its ages in minutes, as NAPALM's has on this platform.
func (d device) ARPTable(ctx context.Context, vrf string) (table getters.ARPTable, _ error) {
	if err := parse.CheckWord("vrf", vrf); err != nil {
		return nil, err
	}
	output, err := d.Run.Text(ctx, "show arp"+parse.Option("vrf", vrf)+" | exclude Incomplete")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(output) {
		w := strings.Fields(line) // protocol, address, age, MAC, type, and an interface unless it is static
		if len(w) == 0 || w[0] == "Protocol" {
			continue
		}
		if len(w) < 5 || !ciscoshow.IsMAC(w[3]) {
			return nil, ciscoshow.Unreadable("an ARP entry", line)
		}
		table = append(table, getters.ARPEntry{
			IP: w[1], Age: parse.FloatOr(w[2], -1), MAC: parse.MAC(w[3]), Interface: strings.Join(w[5:], " "),
		})
	}
	return table, nil
}

// InEveryVRF implements [getters.VRFSpanner].
func (d device) InEveryVRF() getters.Getters { return everyVRF{d} }

type everyVRF struct{ device }

// vrfRow has a VRF's name and its route distinguisher.
var vrfRow = lazy.Regexp(`(?m)^ {0,2}(\S+) +(?:<not set>|[\d.]+:\d+)\s`)

// ARPTable takes a command for each VRF, since IOS has none for all.
func (d everyVRF) ARPTable(ctx context.Context, vrf string) (getters.ARPTable, error) {
	table, err := d.device.ARPTable(ctx, vrf)
	if err != nil || vrf != "" {
		return table, err
	}
	output, err := d.Run.Text(ctx, "show vrf")
	if err != nil {
		return table, ciscoshow.UnlessLacking(err)
	}
	for _, name := range parse.FindAll(vrfRow(), output) {
		more, err := d.device.ARPTable(ctx, name)
		if err != nil {
			return nil, err
		}
		table = append(table, more...)
	}
	return table, nil
}

func (d device) MACTable(ctx context.Context) (table getters.MACTable, _ error) {
	output, err := d.Run.Text(ctx, "show mac address-table")
	if ciscoshow.Lacks(err) {
		output, err = d.Run.Text(ctx, "show mac-address-table")
	}
	if err != nil {
		return nil, err
	}
	rows, err := ciscoshow.MACRows(output, macRow)
	for _, row := range rows {
		table = append(table, row.Entries()...)
	}
	return table, err
}

// macRow reads a row in any family's layout. The type always follows the address, and the ports come last.
func macRow(before, after []string) (row ciscoshow.MACRow, ok bool) {
	if len(after) == 0 || len(before) == 0 && len(after) != 3 {
		return row, false
	}
	row.Type = after[0]
	if len(after) > 1 {
		row.Ports = ciscoshow.Ports(after[len(after)-1])
	}
	if len(before) == 0 { // a router's switch module
		row.VLAN = parse.IntOr(after[1], -1)
		return row, true
	}
	switch vlan := strings.TrimPrefix(before[len(before)-1], "*"); vlan {
	case "All", "---", "N/A":
	default:
		row.VLAN = parse.IntOr(vlan, -1)
		if row.VLAN < 0 && len(after) == 3 { // a Catalyst 4500 names a routed port in place of the VLAN
			row.Ports = []string{ciscoshow.FullName(vlan)}
		}
	}
	return row, true
}
