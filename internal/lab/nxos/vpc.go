package nxos

import (
	"cmp"
	"fmt"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/syntax"
)

// The far ends of vPC.
const vpcPeer, vpcKeepalive = "vpc peer", "vpc keepalive"

// vpcSettings returns the domain's id, and the address of its keepalive.
func vpcSettings(config *ciscoconfig.Node) (id, keepalive string) {
	id = config.Value("vpc domain ")
	keepalive, _, _ = strings.Cut(config.Find("vpc domain "+id).Value("peer-keepalive destination "), " ")
	return id, keepalive
}

const (
	vpcSummary = `Legend:
                (*) - local vPC is down, forwarding via vPC peer-link

vPC domain id                     : %s
Peer status                       : %s
vPC keep-alive status             : %s
Number of vPCs configured         : %d
`
	peerLinkHeading = `
vPC Peer-link status
---------------------------------------------------------------------
id    Port   Status Active vlans
--    ----   ------ -------------------------------------------------
`
	vpcHeading = `
vPC status
----------------------------------------------------------------------------
Id    Port          Status Consistency Reason                Active vlans
--    ------------  ------ ----------- ------                ---------------
`
)

func showVPC(s *cisco.Session, _ []string) (cisco.Reply, error) {
	if !s.Config.Has("feature vpc") {
		return cisco.Reply{}, &ciscoconfig.InvalidError{Word: 1}
	}
	id, destination := vpcSettings(s.Config)
	keepalive := "peer is alive"
	if destination == "" {
		keepalive = "Disabled"
	} else if !s.FarEnds.Accepts(vpcKeepalive, destination) {
		keepalive = "peer is not reachable through peer-keepalive"
	}
	mayPeer := destination != "" && s.FarEnds.Accepts(vpcPeer, id) && !s.Config.Find("vpc domain "+id).Has("shutdown")
	roleOf := func(p cisco.Port) string { return s.Config.Find("interface " + p.Name).Value("vpc ") }
	peer, peerLink, peered := "peer link not configured", "", false
	for _, p := range s.Ports() {
		if roleOf(p) == "peer-link" {
			if peer, peered = "peer link is down", mayPeer && p.Up; peered {
				peer = "peer adjacency formed ok"
			}
			peerLink = peerLinkHeading + fmt.Sprintf("1     %-6s %-6s 1\n", short(p), syntax.UpOrDown(peered))
		}
	}
	var members []string
	for _, p := range s.Ports() {
		if role := roleOf(p); role != "" && role != "peer-link" {
			members = append(members, fmt.Sprintf("%-5s %-13s %-6s success     success               1\n", role, short(p), syntax.UpOrDown(peered && p.Up)))
		}
	}
	text := fmt.Sprintf(vpcSummary, cmp.Or(id, "Not configured"), peer, keepalive, len(members)) + peerLink
	if members != nil {
		text += vpcHeading + strings.Join(members, "")
	}
	return cisco.Say(text)
}
