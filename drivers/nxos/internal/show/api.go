package show

import (
	"cmp"
	"context"
	"strings"
	"time"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
)

// overAPI has the getters of nxos, which read JSON.
type overAPI struct {
	anyTransport
	api API
}

// Interfaces gives the time of the last flap since the epoch, as NAPALM does on this platform.
func (s overAPI) Interfaces(ctx context.Context) (all getters.Interfaces, _ error) {
	reply, err := s.api.object(ctx, "show interface")
	now := float64(time.Now().Unix())
	for _, row := range reply.rows("interface") {
		i := getters.Interface{
			Name: row.text("interface"), Description: strings.Trim(row.text("desc", "svi_desc"), `"`),
			MAC: parse.MAC(row.text("eth_hw_addr", "svi_mac")), MTU: parse.IntOr(row.text("eth_mtu", "svi_mtu"), 0),
			Up:      row.text("state") == "up" || row.text("svi_admin_state") == "up",
			Enabled: row.text("admin_state", "svi_admin_state", "state") == "up",
			Speed:   parse.FloatOr(row.text("eth_bw", "svi_bw"), 0) / 1000, LastFlapped: -1,
			Members: ciscoshow.Ports(row.text("eth_members")),
		}
		if ago := ciscoshow.Seconds(row.text("eth_link_flapped")); ago >= 0 {
			i.LastFlapped = now - ago
		}
		all = append(all, i)
	}
	return all, err
}

func (s overAPI) Addresses(ctx context.Context) (getters.Addresses, error) {
	v4, err := s.api.object(ctx, "show ip interface")
	if err != nil {
		return nil, err
	}
	v6, err := s.api.object(ctx, "show ipv6 interface")
	if err != nil && !ciscoshow.Lacks(err) {
		return nil, err
	}
	var book ciscoshow.AddressBook
	addIPv4(&book, v4.rows("intf"))
	addIPv6(&book, v6.rows("intf"))
	return book.All, nil
}

// addIPv4 gives an unnumbered interface the address that it borrows.
func addIPv4(book *ciscoshow.AddressBook, rows []object) {
	byName := map[string]object{}
	for _, row := range rows {
		byName[row.text("intf-name")] = row
	}
	for _, row := range rows {
		name, owner := row.text("intf-name"), row
		if row.text("prefix") == "" {
			owner = byName[row.text("unnum-intf")]
		}
		book.Add(name, owner.text("prefix"), owner.text("masklen"))
		for _, secondary := range row.rows("secondary_address") {
			book.Add(name, secondary.text("prefix1"), secondary.text("masklen1"))
		}
	}
}

func addIPv6(book *ciscoshow.AddressBook, rows []object) {
	for _, row := range rows {
		_, subnetLength, _ := strings.Cut(row.text("prefix"), "/")
		for _, holder := range append(row.rows("addr"), row) {
			for _, address := range holder.texts("addr") {
				ip, length, _ := strings.Cut(address, "/")
				book.Add(row.text("intf-name"), ip, cmp.Or(length, subnetLength, "128"))
			}
		}
	}
}

func (s overAPI) ARPTable(ctx context.Context, vrf string) (table getters.ARPTable, _ error) {
	if err := parse.CheckWord("vrf", vrf); err != nil {
		return nil, err
	}
	reply, err := s.api.object(ctx, "show ip arp"+parse.Option("vrf", vrf))
	for _, instance := range reply.rows("vrf") {
		for _, row := range instance.rows("adj") {
			table = append(table, getters.ARPEntry{
				Interface: row.text("intf-out"), MAC: parse.MAC(row.text("mac")), IP: row.text("ip-addr-out"), Age: age(row.text("time-stamp")),
			})
		}
	}
	return table, err
}

// InEveryVRF implements [getters.VRFSpanner].
func (s overAPI) InEveryVRF() getters.Getters { return everyVRF{s} }

type everyVRF struct{ overAPI }

func (s everyVRF) ARPTable(ctx context.Context, vrf string) (getters.ARPTable, error) {
	return s.overAPI.ARPTable(ctx, cmp.Or(vrf, "all"))
}

func (s everyVRF) Addresses(ctx context.Context) (getters.Addresses, error) {
	return overSSH{s.anyTransport}.Addresses(ctx)
}

func (s overAPI) MACTable(ctx context.Context) (table getters.MACTable, _ error) {
	reply, err := s.api.object(ctx, "show mac address-table")
	for _, row := range reply.rows("mac_address") {
		table = append(table, getters.MACEntry{
			MAC: parse.MAC(row.text("disp_mac_addr")), Interface: row.text("disp_port"), VLAN: parse.IntOr(row.text("disp_vlan"), 0),
			Active: true, Static: row.text("disp_is_static") != "0", // NAPALM takes "disabled" for static too
		})
	}
	return table, err
}
