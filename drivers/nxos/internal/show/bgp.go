package show

import (
	"context"
	"fmt"
	"strconv"

	"goproxy/drivers"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	establishedTotal = lazy.Regexp(`(?m)^Total peers \d+, established peers (\d+)`)
	vrfHeading       = lazy.Regexp(`(?m)^VRF (\S+), local ASN`)
	// establishedRow has the address, AS, flaps, three times and the state. It wraps after a long address or AS.
	establishedRow = lazy.Regexp(`(?m)^(\S+)\s+[\d.]+\s+\d+\s+[^\s|]+ *\|[^\s|]+ *\|[^\s|]+ +E\s`)
)

const bgpIdle = "Note: BGP process currently not running"

func napalmVRF(name string) string {
	if name == parse.DefaultVRF {
		return parse.GlobalVRF
	}
	return name
}

// EstablishedPeers implements [getters.PeerReader]. Unlike the summary, this table
// has each session once, and a total that shows whether every row was understood.
func (s anyTransport) EstablishedPeers(ctx context.Context) ([]drivers.Peer, error) {
	bgp := ciscoshow.Feature[[]drivers.Peer]{
		Command: "show bgp sessions vrf all", Parse: establishedPeers, Idle: bgpIdle, Section: "router bgp ",
	}
	return bgp.Read(ctx, s.Run, s.running)
}

func establishedPeers(output string) (peers []drivers.Peer, _ error) {
	total, err := strconv.Atoi(parse.Find(establishedTotal(), output))
	if err != nil {
		return nil, ciscoshow.Unreadable("the BGP sessions", output)
	}
	for _, section := range ciscoshow.Sections(vrfHeading(), output) {
		vrf := napalmVRF(parse.Find(vrfHeading(), section))
		for _, row := range establishedRow().FindAllStringSubmatch(section, -1) {
			address, ok := ciscoshow.PeerAddress(row[1])
			if !ok {
				return nil, ciscoshow.Unreadable("a BGP session", row[0])
			}
			peers = append(peers, drivers.Peer{VRF: vrf, Address: address})
		}
	}
	if len(peers) != total {
		return nil, fmt.Errorf("the device counts %d established BGP sessions, but %d could be read", total, len(peers))
	}
	return peers, nil
}
