package show

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// bgpFamily has the commands of one address family.
type bgpFamily struct {
	summary, neighbors string
}

func bgpFamilies() (v4, v6 bgpFamily) {
	return bgpFamily{"show ip bgp summary vrf all", "show ip bgp neighbors"},
		bgpFamily{"show ipv6 bgp summary vrf all", "show ipv6 bgp peers"}
}

// BGPNeighbors joins each neighbour's details to the summaries, which alone count accepted prefixes.
func (s Switch) BGPNeighbors(ctx context.Context) (all getters.BGPNeighbors, _ error) {
	v4, v6 := bgpFamilies()
	models, err := s.featureModels(ctx, "BGP inactive", v4.summary, v6.summary, v4.neighbors+" vrf all", v6.neighbors+" vrf all")
	if err != nil {
		return nil, err
	}
	summary4, summary6, peers4, peers6 := models[0].at("vrfs"), models[1].at("vrfs"), models[2].at("vrfs"), models[3].at("vrfs")
	var global getters.BGPNeighbors
	for _, vrf := range allKeys(peers4, peers6, summary4, summary6) {
		instance := getters.BGPInstance{VRF: vrf, RouterID: cmp.Or(summary6.at(vrf, "routerId").text(), summary4.at(vrf, "routerId").text())}
		for _, peer := range slices.Concat(peers4.at(vrf, "peerList").items(), peers6.at(vrf, "peerList").items()) {
			instance.Peers = append(instance.Peers, bgpPeer(peer, summary4.at(vrf), summary6.at(vrf)))
		}
		if vrf == parse.DefaultVRF {
			instance.VRF = parse.GlobalVRF
			global = append(global, instance)
		} else {
			all = append(all, instance)
		}
	}
	return append(all, global...), nil
}

func bgpPeer(peer, summary4, summary6 node) getters.BGPPeer {
	address, state := parse.IP(peer.at("peerAddress").text()), peer.at("state").text()
	prefixes := func(summary node, received, sent string) getters.Prefixes {
		return getters.Prefixes{Received: peer.at(received).int(-1), Accepted: accepted(summary, address), Sent: peer.at(sent).int(-1)}
	}
	return getters.BGPPeer{
		Address: address, RemoteID: peer.at("routerId").text(), Description: peer.at("description").text(),
		LocalAS: parse.ASNumber(peer.at("localAsn").text()), RemoteAS: parse.ASNumber(peer.at("asn").text()),
		Up: state == "Established", Enabled: state != "Idle" || peer.at("idleReason").text() != "Administratively shut down",
		Uptime: peer.at("establishedTime").int(-1),
		IPv4:   prefixes(summary4, "prefixesReceived", "prefixesSent"),
		IPv6:   prefixes(summary6, "v6PrefixesReceived", "v6PrefixesSent"),
	}
}

// accepted looks a neighbour up in one VRF's summary.
func accepted(summary node, address string) int {
	return summary.at("peers", address, "prefixAccepted").int(0)
}

// BGPSessions reads the text form, which tells more than the model does.
func (s Switch) BGPSessions(ctx context.Context, neighbor string) (all getters.BGPSessions, _ error) {
	v4, v6 := bgpFamilies()
	families := []bgpFamily{v4, v6}
	if neighbor != "" {
		address, err := netip.ParseAddr(neighbor)
		if err != nil || parse.CheckWord("neighbor", neighbor) != nil {
			return nil, fmt.Errorf("%w: neighbor must be an IP address, not %q", getters.ErrArgument, neighbor)
		}
		if families = families[:1]; address.Is6() {
			families[0] = v6
		}
		neighbor = " " + neighbor
	}
	textCommands := []string{"show running-config | include service routing protocols model multi-agent"}
	var summaryCommands []string
	for _, family := range families {
		textCommands = append(textCommands, family.neighbors+neighbor+" vrf all")
		summaryCommands = append(summaryCommands, family.summary)
	}
	texts, err := s.Run(ctx, drivers.Text, textCommands...)
	if err != nil {
		return nil, err
	}
	multiAgent := strings.TrimSpace(texts[0]) != ""
	summaries, err := s.models(ctx, summaryCommands...)
	for i, summary := range summaries {
		for _, session := range bgpSessions(texts[i+1], multiAgent) {
			session.Prefixes.Accepted = accepted(summary.at("vrfs", session.VRF), session.Remote.Address)
			session.LocalAddressConfigured = session.Local.Address != ""
			all = append(all, session)
		}
	}
	return all, err
}

func bgpSessions(text string, multiAgent bool) (all []getters.BGPSession) {
	for line := range linesOf(strings.ReplaceAll(text, ",", " ")) {
		if rest, ok := line.Cut("BGP", "neighbor", "is"); ok {
			all = append(all, getters.BGPSession{VRF: parse.DefaultVRF, Remote: getters.BGPEnd{Address: parse.IP(rest.At(0)), AS: parse.ASNumber(rest.After("AS"))}})
		} else if len(all) > 0 {
			readSessionLine(&all[len(all)-1], line, multiAgent)
		}
	}
	return all
}

// readSessionLine takes what one line, without its commas, says of a session.
func readSessionLine(s *getters.BGPSession, line conftree.Words, multiAgent bool) {
	var rest conftree.Words
	starts := func(label ...string) (found bool) {
		rest, found = line.Cut(label...)
		return found
	}
	number := func(i int) int { return parse.IntOr(rest.At(i), 0) }
	switch {
	case starts("BGP", "version"):
		s.RouterID, s.VRF = rest.After("ID"), cmp.Or(rest.After("VRF"), s.VRF)
	case starts("BGP", "state", "is"):
		s.State, s.Up = rest.At(0), rest.At(1) == "up"
	case starts("Last", "state", "was"):
		s.PreviousState = rest.At(0)
	case starts("Last", "event", "was"):
		s.LastEvent = rest.At(0)
	case starts("Hold", "time", "is"):
		s.Holdtime, s.Keepalive = number(0), parse.IntOr(rest.After("is"), 0)
	case starts("Configured", "hold", "time", "is"):
		s.ConfiguredHoldtime, s.ConfiguredKeepalive = number(0), parse.IntOr(rest.After("is"), 0)
	case !multiAgent && starts("OutQ", "depth", "is"), multiAgent && starts("Send-Q:"):
		queued, _, _ := strings.Cut(rest.At(0), "/")
		s.QueuedOut = parse.IntOr(queued, 0)
	case starts("Updates:"):
		s.UpdatesOut, s.UpdatesIn = number(0), number(1)
	case starts("Total", "messages:"):
		s.MessagesOut, s.MessagesIn = number(0), number(1)
	case starts("IPv4", "Unicast:"), starts("IPv6", "Unicast:"): // among the capabilities, these have no numbers
		s.Prefixes.Sent += number(0)
		s.Prefixes.Received += number(1)
	case starts("Inbound", "route", "map", "is"):
		s.ImportPolicy = rest.At(0)
	case starts("Outbound", "route", "map", "is"):
		s.ExportPolicy = rest.At(0)
	case starts("Nexthop", "matches", "local", "IP", "address:"): // NAPALM's sign of multihop
		s.Multihop = number(0) != 0
	case starts("Local", "AS", "is"):
		s.Local.AS = parse.ASNumber(rest.At(0))
	case starts("Local", "TCP", "address", "is"):
		s.Local.Address, s.Local.Port = parse.IP(rest.At(0)), parse.IntOr(rest.After("is"), 0)
	case starts("Remote", "TCP", "address", "is"):
		s.Remote.Port = parse.IntOr(rest.After("is"), 0)
	}
}
