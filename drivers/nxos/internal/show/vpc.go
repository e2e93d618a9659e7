package show

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	vpcPeer      = lazy.Regexp(`(?m)^Peer status *:(.*)`)
	vpcKeepalive = lazy.Regexp(`(?m)^vPC keep-alive status *:(.*)`)
	vpcTotal     = lazy.Regexp(`(?m)^Number of vPCs? configured *: *(\d+)`)
	// vpcRow has the id, port, status and, but for the peer link, consistency. A star marks a vPC that only the peer serves.
	vpcRow = lazy.Regexp(`(?m)^(\d+) +(\S+) +(up|down)\*?(?: +(\S+)|\s)`)
)

// MLAG implements [getters.MLAGReader] for vPC.
func (s anyTransport) MLAG(ctx context.Context) (getters.MLAG, error) {
	return ciscoshow.Feature[getters.MLAG]{Command: "show vpc", Parse: vpcState, Section: "vpc domain "}.Read(ctx, s.Run, s.running)
}

func vpcState(output string) (getters.MLAG, error) {
	peer, keepalive := parse.Find(vpcPeer(), output), parse.Find(vpcKeepalive(), output)
	total, err := strconv.Atoi(parse.Find(vpcTotal(), output))
	if err != nil || peer == "" || keepalive == "" {
		return getters.MLAG{}, ciscoshow.Unreadable("the state of vPC", output)
	}
	// The keepalive is all that is shown of the way to the peer at layer 3.
	state := getters.MLAG{Active: peer == "peer adjacency formed ok", Connected: keepalive == "peer is alive", LocalInterfaceUp: true}
	peering, members, _ := strings.Cut(output, "\nvPC status")
	for _, row := range vpcRow().FindAllStringSubmatch(peering, -1) {
		state.PeerLink, state.PeerLinkUp = ciscoshow.FullName(row[2]), row[3] == "up"
	}
	for _, row := range vpcRow().FindAllStringSubmatch(members, -1) {
		// Where the two switches disagree, the secondary suspends its half.
		up := row[3] == "up"
		state.Ports = append(state.Ports, getters.MLAGPort{ID: row[1], Name: ciscoshow.FullName(row[2]), Up: up, Full: up && row[4] == "success"})
	}
	if len(state.Ports) < total {
		return getters.MLAG{}, fmt.Errorf("the device counts %d vPCs, but %d could be read", total, len(state.Ports))
	}
	return state, nil
}
