package show

import (
	"context"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	summaryHeading = lazy.Regexp(`(?m)^BGP summary information for VRF (\S+), address family (.*)`)
	identity       = lazy.Regexp(`(?m)^BGP router identifier (\S+), local AS number ([\d.]+)`)
	tableHeading   = lazy.Regexp(`(?m)^Neighbor .*`)
	// summaryRow has the address, version, AS, five counts, a time, and the state or a count. It wraps after a long address or AS.
	summaryRow = lazy.Regexp(`(?m)^(\S+)\s+\d\s+([\d.]+)(?:\s+\d+){5} +(\S+) +(\S.*)`)
	rowStart   = lazy.Regexp(`(?m)^[[:xdigit:]]+[.:].*`)
)

func (s anyTransport) bgpSummary(ctx context.Context, run ciscoshow.Run, read func(string) (getters.BGPNeighbors, error)) (getters.BGPNeighbors, error) {
	bgp := ciscoshow.Feature[getters.BGPNeighbors]{Command: "show bgp all summary vrf all", Parse: read, Idle: bgpIdle, Section: "router bgp "}
	return bgp.Read(ctx, run, s.running)
}

// BGPNeighbors has NAPALM's stand-in for the remote ID, which the summary lacks.
func (s overSSH) BGPNeighbors(ctx context.Context) (getters.BGPNeighbors, error) {
	return s.bgpSummary(ctx, s.Run, summaryText)
}

func summaryText(output string) (getters.BGPNeighbors, error) {
	sections := ciscoshow.Sections(summaryHeading(), output)
	if sections == nil {
		return nil, ciscoshow.Unreadable("the BGP summary", output)
	}
	var book getters.PeerBook
	for _, section := range sections {
		heading, own := summaryHeading().FindStringSubmatch(section), identity().FindStringSubmatch(section)
		tables := tableHeading().Split(section, 3) // under EVPN, a second table counts route types
		if own == nil && len(tables) == 1 {
			continue
		} else if own == nil || len(tables) == 1 {
			return nil, ciscoshow.Unreadable("the BGP summary", section)
		}
		if unread := rowStart().FindString(summaryRow().ReplaceAllString(tables[1], "")); unread != "" {
			return nil, ciscoshow.Unreadable("a BGP neighbour", unread)
		}
		for _, row := range summaryRow().FindAllStringSubmatch(tables[1], -1) {
			received := parse.IntOr(strings.TrimSpace(row[4]), -1)
			peer := summaryPeer(row[1], own[2], row[2], row[4], heading[2], received)
			if peer.RemoteID, peer.Up = "0.0.0.0", received >= 0; peer.Up {
				peer.Uptime = int(ciscoshow.Seconds(row[3]))
			}
			book.Add(napalmVRF(heading[1]), own[1], peer)
		}
	}
	return book.All, nil
}

// BGPNeighbors has no uptime, and the address for the remote ID, as in NAPALM.
func (s overAPI) BGPNeighbors(ctx context.Context) (getters.BGPNeighbors, error) {
	run := func(ctx context.Context, command string) (string, error) { return s.api(ctx, command, drivers.JSON) }
	return s.bgpSummary(ctx, run, summaryModel)
}

func summaryModel(output string) (getters.BGPNeighbors, error) {
	reply, err := parseObject("show bgp all summary vrf all", output)
	if err != nil || reply.rows("vrf") == nil {
		return nil, ciscoshow.Unreadable("the BGP summary", output)
	}
	var book getters.PeerBook
	for _, vrf := range reply.rows("vrf") {
		name := napalmVRF(vrf.text("vrf-name-out"))
		book.AddVRF(name, vrf.text("vrf-router-id"))
		for _, af := range vrf.rows("af") {
			for _, family := range af.rows("saf") {
				for _, row := range family.rows("neighbor") {
					peer := summaryPeer(row.text("neighborid"), vrf.text("vrf-local-as"), row.text("neighboras"), row.text("state"),
						family.text("af-name"), parse.IntOr(row.text("prefixreceived"), -1))
					peer.RemoteID, peer.Up = peer.Address, row.text("state") == "Established"
					book.Add(name, "", peer)
				}
			}
		}
	}
	return book.All, nil
}

func summaryPeer(address, localAS, remoteAS, state, family string, received int) getters.BGPPeer {
	family = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(family)), " unicast"), " evpn")
	return getters.BGPPeer{
		Address: parse.IP(address), LocalAS: parse.ASNumber(localAS), RemoteAS: parse.ASNumber(remoteAS), Uptime: -1,
		Enabled:  !strings.Contains(state, "Admin") && state != "Shutdown",
		Families: []getters.Family{{Name: family, Prefixes: getters.Prefixes{Received: received, Accepted: -1, Sent: -1}}},
	}
}
