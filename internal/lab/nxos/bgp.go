package nxos

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/farend"
)

func farEnds(config *ciscoconfig.Node) farend.Settings {
	var peers []farend.Peer
	for _, vrf := range bgpVRFs(config) {
		peers = append(peers, vrf.peers...)
	}
	all := farend.SettingsOf(peers)
	if id, keepalive := vpcSettings(config); keepalive != "" {
		all[vpcPeer], all[vpcKeepalive] = id, keepalive
	}
	return all
}

type bgpVRF struct {
	name  string
	peers []farend.Peer
	// families has the peers under each address-family line that they have or inherit.
	families map[string][]farend.Peer
}

func bgpVRFs(config *ciscoconfig.Node) (vrfs []bgpVRF) {
	for _, router := range config.All("router bgp ") {
		vrfs = append(vrfs, readVRF(router, router, "default"))
		for _, section := range router.All("vrf ") {
			vrfs = append(vrfs, readVRF(router, section, strings.TrimPrefix(section.Line, "vrf ")))
		}
	}
	return vrfs
}

func readVRF(router, section *ciscoconfig.Node, name string) bgpVRF {
	vrf := bgpVRF{name: name, families: map[string][]farend.Peer{}}
	for _, neighbor := range section.All("neighbor ") {
		host, as, _ := strings.Cut(strings.TrimPrefix(neighbor.Line, "neighbor "), " remote-as ")
		template := router.Find("template peer " + neighbor.Value("inherit peer "))
		as = cmp.Or(neighbor.Value("remote-as "), as, template.Value("remote-as "), "0")
		if address, err := netip.ParseAddr(host); err == nil {
			vrf.peers = append(vrf.peers, farend.Peer{
				VRF: name, Address: address, LocalAS: strings.TrimPrefix(router.Line, "router bgp "), RemoteAS: as,
				Shut: router.Has("shutdown") || template.Has("shutdown") || neighbor.Has("shutdown"),
			})
			for _, family := range bgpFamilies() {
				if line := "address-family " + strings.ToLower(family.name); neighbor.Has(line) || template.Has(line) {
					vrf.families[family.name] = append(vrf.families[family.name], vrf.peers[len(vrf.peers)-1])
				}
			}
		}
	}
	return vrf
}

const sessionsHeading = `VRF %s, local ASN %s
peers %d, established peers %d, local router-id %s
State: I-Idle, A-Active, O-Open, E-Established, C-Closing, S-Shutdown

Neighbor        ASN    Flaps LastUpDn|LastRead|LastWrit St Port(L/R)  Notif(S/R)
`

// withBGP makes a command that needs BGP to be running.
func withBGP(show func(s *cisco.Session, as, id string) cisco.Reply) func(*cisco.Session, []string) (cisco.Reply, error) {
	return func(s *cisco.Session, _ []string) (cisco.Reply, error) {
		as := s.Config.Value("router bgp ")
		switch {
		case !s.Config.Has("feature bgp"):
			return cisco.Reply{}, &ciscoconfig.InvalidError{Word: 1}
		case as == "":
			return cisco.Say("\nNote: BGP process currently not running\n")
		}
		return show(s, as, cmp.Or(s.Config.Find("router bgp "+as).Value("router-id "), "0.0.0.0")), nil
	}
}

func showSessions(s *cisco.Session, as, id string) cisco.Reply {
	var tables []string
	var vrfs []object
	var total, totalUp int
	for _, vrf := range bgpVRFs(s.Config) {
		var rows strings.Builder
		var neighbors []object
		up := 0
		for _, p := range vrf.peers {
			state := "never   |never    I   0/0          0/0"
			neighbor := object{"neighbor-id": p.Address, "remoteas": p.RemoteAS, "connectionsdropped": 0, "state": "Idle"}
			if neighbors = append(neighbors, neighbor); s.Established(p) {
				neighbor["state"] = "Established"
				state = "00:00:10|00:00:10 E   179/40000      0/0"
				up++
			}
			fmt.Fprintf(&rows, "%-15s %5s 0     00:01:00|%s\n", p.Address, p.RemoteAS, state)
		}
		tables = append(tables, fmt.Sprintf(sessionsHeading, vrf.name, as, len(vrf.peers), up, id)+rows.String())
		model := object{"vrf-name-out": vrf.name, "local-as": as, "vrfpeers": len(vrf.peers), "vrfestablishedpeers": up, "router-id": id}
		maps.Copy(model, table("neighbor", neighbors))
		vrfs = append(vrfs, model)
		total, totalUp = total+len(vrf.peers), totalUp+up
	}
	model := object{"totalpeers": total, "totalestablishedpeers": totalUp, "localas": as}
	maps.Copy(model, table("vrf", vrfs))
	text := fmt.Sprintf("Total peers %d, established peers %d\nASN %s\n%s", total, totalUp, as, strings.Join(tables, "\n"))
	return cisco.Reply{Text: text, Model: model}
}
