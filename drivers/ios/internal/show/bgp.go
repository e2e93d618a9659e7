package show

import (
	"cmp"
	"context"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	familyHeading = lazy.Regexp(`(?m)^ *For address family: .*`)
	peerHeading   = lazy.Regexp(`(?m)^ *BGP neighbor is `)
	// peerName has a star for a peer from a listen range.
	peerName  = lazy.Regexp(`^ *BGP neighbor is \*?([^\s,]+), +(?:vrf ([^\s,]+), +)?remote AS `)
	peerState = lazy.Regexp(`(?m)^ *BGP state = (\w+)`)
)

// EstablishedPeers implements [getters.PeerReader]. The summary would be shorter, but does not name the VRFs.
func (d device) EstablishedPeers(ctx context.Context) ([]drivers.Peer, error) {
	return readBGP(ctx, d, establishedPeers)
}

func readBGP[R any](ctx context.Context, d device, read func(output string) (R, error)) (R, error) {
	bgp := ciscoshow.Feature[R]{Command: "show bgp all neighbors", Parse: read, Idle: "BGP not active", Section: "router bgp "}
	return bgp.Read(ctx, d.Run, func(ctx context.Context) (string, error) {
		return d.Config(ctx, drivers.Running, getters.ConfigForm{})
	})
}

func establishedPeers(output string) (peers []drivers.Peer, _ error) {
	sections := ciscoshow.Sections(peerHeading(), output)
	onlyFamilies := familyHeading().MatchString(output) && strings.TrimSpace(familyHeading().ReplaceAllString(output, "")) == ""
	if sections == nil && !onlyFamilies {
		return nil, ciscoshow.Unreadable("the BGP neighbours", output)
	}
	seen := map[drivers.Peer]bool{} // a peer is listed under each of its address families
	for _, section := range sections {
		name, state := peerName().FindStringSubmatch(section), parse.Find(peerState(), section)
		address, ok := ciscoshow.PeerAddress(parse.Find(peerName(), section))
		if !ok || state == "" {
			return nil, ciscoshow.Unreadable("a BGP neighbour", section)
		}
		if peer := (drivers.Peer{VRF: cmp.Or(name[2], parse.GlobalVRF), Address: address}); state == "Established" && !seen[peer] {
			peers, seen[peer] = append(peers, peer), true
		}
	}
	return peers, nil
}
