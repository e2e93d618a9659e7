package nxos

import (
	"fmt"
	"maps"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/farend"
)

type bgpFamily struct {
	name      string
	afi, safi int
}

func bgpFamilies() []bgpFamily {
	return []bgpFamily{{"IPv4 Unicast", 1, 1}, {"IPv6 Unicast", 2, 1}, {"L2VPN EVPN", 25, 70}}
}

const summaryHeading = `BGP router identifier %s, local AS number %s

Neighbor        V    AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd
`

func showSummary(s *cisco.Session, as, id string) cisco.Reply {
	var text strings.Builder
	var vrfs []object
	for _, vrf := range bgpVRFs(s.Config) {
		var families []object
		for _, family := range bgpFamilies() {
			peers := vrf.families[family.name]
			if peers == nil && family.safi != 1 {
				continue
			}
			fmt.Fprintf(&text, "BGP summary information for VRF %s, address family %s\n", vrf.name, family.name)
			inner := object{"safi": family.safi, "af-name": family.name}
			if peers != nil {
				fmt.Fprintf(&text, summaryHeading, id, as)
				maps.Copy(inner, table("neighbor", summaryRows(&text, s, peers)))
			}
			text.WriteString("\n")
			outer := object{"af-id": family.afi}
			maps.Copy(outer, table("saf", []object{inner}))
			families = append(families, outer)
		}
		model := object{"vrf-name-out": vrf.name, "vrf-router-id": id, "vrf-local-as": as}
		maps.Copy(model, table("af", families))
		vrfs = append(vrfs, model)
	}
	return cisco.Reply{Text: text.String(), Model: table("vrf", vrfs)}
}

// summaryRows gives every session that is up the same counts.
func summaryRows(text *strings.Builder, s *cisco.Session, peers []farend.Peer) (rows []object) {
	for _, p := range peers {
		state, shown, received := "Idle", "Idle", "0"
		if s.Established(p) {
			state, shown, received = "Established", "3", "3"
		} else if p.Shut {
			state, shown = "Shut (Admin)", "Shut (Admin)"
		}
		fmt.Fprintf(text, "%-15s 4 %5s       8       6        9    0    0 00:01:00 %s\n", p.Address, p.RemoteAS, shown)
		rows = append(rows, object{"neighborid": p.Address, "neighboras": p.RemoteAS, "time": "00:01:00", "state": state, "prefixreceived": received})
	}
	return rows
}
