package show

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/value"
)

// LLDPNeighbors lists what was heard on each port.
func (s Switch) LLDPNeighbors(ctx context.Context) (getters.LLDPNeighbors, error) {
	model, err := parse.Only(s.featureModels(ctx, "LLDP is not enabled", "show lldp neighbors"))
	return value.Map(model.at("lldpNeighbors").items(), func(n node) getters.LLDPNeighbor {
		return getters.LLDPNeighbor{LocalPort: n.at("port").text(), Hostname: n.at("neighborDevice").text(), Port: n.at("neighborPort").text()}
	}), err
}

// LLDPDetails gives each port as its own parent.
func (s Switch) LLDPDetails(ctx context.Context, port string) (all getters.LLDPDetails, _ error) {
	if err := parse.CheckWord("interface", port); err != nil {
		return nil, err
	}
	model, err := s.model(ctx, "show lldp neighbors "+port+" detail")
	for local, heard := range model.at("lldpNeighbors").members() {
		for _, neighbor := range heard.at("lldpNeighborInfo").items() {
			all = append(all, lldpDetail(local, neighbor))
		}
	}
	return all, err
}

func lldpDetail(local string, n node) getters.LLDPDetail {
	remote := n.at("neighborInterfaceInfo")
	detail := getters.LLDPDetail{
		LLDPNeighbor: getters.LLDPNeighbor{
			LocalPort: local, Hostname: n.at("systemName").text(), Port: strings.ReplaceAll(remote.at("interfaceId").text(), `"`, ""),
		},
		Parent: local, PortDescription: remote.at("interfaceDescription").text(),
		SystemDescription: n.at("systemDescription").text(), ChassisID: n.at("chassisId").text(),
	}
	if n.at("chassisIdType").text() == "macAddress" {
		detail.ChassisID = parse.MAC(detail.ChassisID)
	}
	for name, enabled := range n.at("systemCapabilities").members() {
		detail.Capabilities = append(detail.Capabilities, capability(name))
		if enabled.isTrue() {
			detail.Enabled = append(detail.Enabled, capability(name))
		}
	}
	slices.Sort(detail.Capabilities)
	slices.Sort(detail.Enabled)
	return detail
}

// capability returns NAPALM's name for one.
func capability(name string) string {
	renamed := map[string]string{"wlanaccesspoint": "wlan-access-point", "docsis": "docsis-cable-device", "stationonly": "station"}
	name = strings.ToLower(name)
	return cmp.Or(renamed[name], name)
}

// ARPTable asks for every VRF, so an unknown one is empty and no error.
func (s Switch) ARPTable(ctx context.Context, vrf string) (all getters.ARPTable, _ error) {
	model, err := s.model(ctx, "show arp vrf all")
	for name, table := range model.at("vrfs").members() {
		if vrf != "" && vrf != name {
			continue
		}
		for _, e := range table.at("ipV4Neighbors").items() {
			all = append(all, getters.ARPEntry{
				Interface: e.at("interface").text(), MAC: parse.MAC(e.at("hwAddress").text()), IP: e.at("address").text(), Age: e.at("age").float(-1),
			})
		}
	}
	return all, err
}

// MACTable lists the unicast entries.
func (s Switch) MACTable(ctx context.Context) (all getters.MACTable, _ error) {
	model, err := s.model(ctx, "show mac address-table")
	entries := model.at("unicastTable", "tableEntries").items()
	all = slices.Grow(all, len(entries))
	for _, e := range entries {
		port := strings.Clone(e.at("interface").text()) // or it would keep the whole reply in memory
		all = append(all, getters.MACEntry{
			MAC: parse.MAC(e.at("macAddress").text()), Interface: port, VLAN: e.at("vlanId").int(0),
			Active: true, Static: e.at("entryType").text() == "static", Moves: e.at("moves").int(0), LastMove: e.at("lastMove").float(0),
		})
	}
	return all, err
}

// VLANs lists each with its member ports.
func (s Switch) VLANs(ctx context.Context) (all getters.VLANs, _ error) {
	model, err := s.model(ctx, "show vlan")
	for id, vlan := range model.at("vlans").members() {
		all = append(all, getters.VLAN{ID: id, Name: vlan.at("name").text(), Interfaces: allKeys(vlan.at("interfaces"))})
	}
	return all, err
}
