package show

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	// A list has a heading at the margin for each family. Each neighbour repeats those that it has, indented.
	listHeading = lazy.Regexp(`(?m)^For address family: (.*)`)
	partHeading = lazy.Regexp(`(?m)^ +For address family: (.*)`)
	identity    = lazy.Regexp(`(?m)^BGP router identifier (\S+), local AS number ([\d.]+)`)
	remoteAS    = lazy.Regexp(`^.*remote AS ([\d.]+)`)
	upFor       = lazy.Regexp(`(?m)^ *BGP state = \w+, up for (\S+)`)
	timers      = lazy.Regexp(`(?m)^ *Last read .*hold time is (\d+), keepalive interval is (\d+)`)
	localEnd    = lazy.Regexp(`(?m)^Local host: (\S+), Local port: (\d+)`)
	remoteEnd   = lazy.Regexp(`(?m)^Foreign host: (\S+), Foreign port: (\d+)`)
	dropped     = lazy.Regexp(`(?m)^ *Connections established \d+; dropped (\d+)`)
)

// A neighbour is what the device says of one peer under one address family.
type neighbour struct {
	vrf, address, family string
	routerID             string // the device's own
	localAS              int
	// text is all of it, session what precedes its families, and routes the part for this family.
	text, session, routes string
}

// neighbours sends two commands, where NAPALM sends one for each family or each peer.
func (d device) neighbours(ctx context.Context) ([]neighbour, error) {
	all, err := readBGP(ctx, d, listNeighbours)
	if len(all) == 0 {
		return nil, err
	}
	summary, err := d.Run.Text(ctx, "show bgp all summary")
	if err != nil {
		return nil, err
	}
	id, as := pair(identity(), summary)
	if id == "" {
		return nil, ciscoshow.Unreadable("the BGP summary", summary)
	}
	for i := range all {
		all[i].routerID, all[i].localAS = id, parse.ASNumber(as)
	}
	return all, nil
}

func listNeighbours(output string) (all []neighbour, _ error) {
	if _, err := establishedPeers(output); err != nil { // it vets each name and state
		return nil, err
	}
	lists := ciscoshow.Sections(listHeading(), output)
	if lists == nil {
		return nil, ciscoshow.Unreadable("the BGP neighbours", output)
	}
	for _, list := range lists {
		family := parse.Find(listHeading(), list)
		for _, text := range ciscoshow.Sections(peerHeading(), list) {
			host, vrf := pair(peerName(), text)
			n := neighbour{vrf: cmp.Or(vrf, parse.GlobalVRF), family: family, text: text, session: partHeading().Split(text, 2)[0]}
			n.address, _ = ciscoshow.PeerAddress(host)
			for i, part := range ciscoshow.Sections(partHeading(), text) {
				if i == 0 || parse.Find(partHeading(), part) == family {
					n.routes = part
				}
			}
			all = append(all, n)
		}
	}
	return all, nil
}

func (d device) BGPNeighbors(ctx context.Context) (getters.BGPNeighbors, error) {
	all, err := d.neighbours(ctx)
	var book getters.PeerBook
	for _, n := range all {
		s := n.details()
		peer := getters.BGPPeer{
			Address: n.address, RemoteID: s.RouterID, Description: after(n.session, "Description:"), LocalAS: n.localAS, RemoteAS: s.Remote.AS,
			Up: s.Up, Enabled: after(n.session, "Administratively shut") == "", Uptime: -1,
		}
		counts := getters.Prefixes{Received: -1, Accepted: -1, Sent: -1}
		if s.Up {
			peer.Uptime = int(ciscoshow.Seconds(parse.Find(upFor(), n.session)))
			counts.Sent, counts.Accepted = columns(n.routes, "Prefixes Current:", -1)
			counts.Received = counts.Accepted
		}
		peer.Families = []getters.Family{{Name: strings.ToLower(n.family), Prefixes: counts}}
		book.Add(n.vrf, n.routerID, peer)
	}
	return book.All, err
}

// BGPSessions lists a peer once for each of its address families, as NAPALM does.
func (d device) BGPSessions(ctx context.Context, address string) (sessions getters.BGPSessions, _ error) {
	if err := parse.CheckWord("neighbor", address); err != nil {
		return nil, err
	}
	wanted, _ := ciscoshow.PeerAddress(address)
	all, err := d.neighbours(ctx)
	for _, n := range all {
		if address == "" || n.address == wanted {
			sessions = append(sessions, n.details())
		}
	}
	return sessions, err
}

func (n neighbour) details() getters.BGPSession {
	s := getters.BGPSession{
		VRF: n.vrf, RouterID: after(n.session, "BGP version 4, remote router ID"), State: parse.Find(peerState(), n.session),
		ImportPolicy: after(n.routes, "Route map for incoming advertisements is"),
		ExportPolicy: after(n.routes, "Route map for outgoing advertisements is"),
		QueuedOut:    parse.IntOr(after(n.session, "OutQ depth is"), 0), Flaps: parse.IntOr(parse.Find(dropped(), n.text), 0),
		LocalAddressConfigured: strings.HasSuffix(after(n.routes, "Interface associated:"), "(peering address in same link)"),
	}
	s.Up = s.State == "Established"
	if reset := after(n.text, "Last reset"); reset != "never" {
		s.LastEvent = reset
	}
	fourOctets := after(n.session, "Four-octets ASN Capability:")
	s.Suppress4ByteAS = fourOctets != "" && fourOctets != "advertised and received"

	host, port := pair(localEnd(), n.text)
	s.Local = getters.BGPEnd{Address: parse.IP(host), AS: n.localAS, Port: parse.IntOr(port, 0)}
	_, port = pair(remoteEnd(), n.text)
	s.Remote = getters.BGPEnd{Address: n.address, AS: parse.ASNumber(parse.Find(remoteAS(), n.text)), Port: parse.IntOr(port, 0)}
	hold, keepalive := pair(timers(), n.session)
	s.Holdtime, s.Keepalive = parse.IntOr(hold, 0), parse.IntOr(keepalive, 0)

	s.MessagesOut, s.MessagesIn = columns(n.session, "Total:", 0)
	s.UpdatesOut, s.UpdatesIn = columns(n.session, "Updates:", 0)
	s.Prefixes.Sent, s.Prefixes.Accepted = columns(n.routes, "Prefixes Current:", 0)
	_, s.SuppressedPrefixes = columns(n.routes, "Total:", 0)
	_, s.ActivePrefixes = columns(n.routes, "Used as bestpath:", 0)
	_, multipaths := columns(n.routes, "Used as multipath:", 0)
	s.Prefixes.Received, s.Multipath = s.Prefixes.Accepted+s.SuppressedPrefixes, multipaths > 0
	return s
}

// after returns the rest of the first line that starts with a label.
func after(text, label string) string {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), label); found {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

// columns returns the two counts after a label.
func columns(text, label string, unknown int) (sent, received int) {
	words := append(strings.Fields(after(text, label)), "", "")
	return parse.IntOr(words[0], unknown), parse.IntOr(words[1], unknown)
}

// pair returns the two groups of the first match.
func pair(pattern *regexp.Regexp, text string) (_, _ string) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1], match[2]
	}
	return "", ""
}
