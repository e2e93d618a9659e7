package show

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
)

// BGPNeighbors asks for a summary, which alone has the times, of each instance that has peers.
func (d Device) BGPNeighbors(ctx context.Context) (getters.BGPNeighbors, error) {
	list, err := d.peerList(ctx)
	if err != nil {
		return nil, err
	}
	var book getters.PeerBook
	elapsed := map[string]map[string]int{}
	for _, peer := range list.All("bgp-peer") {
		s, instance := session(peer), homeOf(peer)
		if elapsed[instance] == nil {
			if elapsed[instance], err = d.elapsed(ctx, instance); err != nil {
				return nil, err
			}
		}
		summary := getters.BGPPeer{
			Address: s.Remote.Address, RemoteID: s.RouterID, Description: peer.Text("description"), LocalAS: s.Local.AS, RemoteAS: s.Remote.AS,
			Up: s.Up, Enabled: !hasOption(peer, "bgp-options-extended", "Shutdown"), Uptime: elapsed[instance][s.Remote.Address], Families: families(peer),
		}
		book.Add(s.VRF, peer.Text("local-id"), summary)
	}
	return book.All, nil
}

// elapsed returns the seconds since each peer of an instance came up or went down.
func (d Device) elapsed(ctx context.Context, instance string) (map[string]int, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-bgp-summary-information", netconf.Leaf("instance", instance)))
	seconds := map[string]int{}
	for _, peer := range reply.All("bgp-peer") {
		seconds[end(peer, "peer").Address] = parse.IntOr(peer.At("elapsed-time").Attr("seconds"), -1)
	}
	return seconds, err
}

// families goes by the peer's tables, such as inet.0 and red.inet6.0.
func families(peer *netconf.Node) []getters.Family {
	unknown := getters.Prefixes{Received: -1, Accepted: -1, Sent: -1}
	all := []getters.Family{{Name: "ipv4", Prefixes: unknown}, {Name: "ipv6", Prefixes: unknown}}
	names := map[string]string{"inet": "ipv4", "inet6": "ipv6", "inetflow": "flow"}
	for _, table := range peer.All("bgp-rib") {
		kind, _, _ := strings.Cut(strings.TrimPrefix(table.Text("name"), homeOf(peer)+"."), ".")
		if name := names[kind]; name != "" {
			all = append(all, getters.Family{Name: name, Prefixes: prefixCounts([]*netconf.Node{table})})
		}
	}
	return all
}

// BGPSessions adds up the prefixes of all of a peer's tables.
func (d Device) BGPSessions(ctx context.Context, address string) (sessions getters.BGPSessions, _ error) {
	if err := parse.CheckWord("neighbor", address); err != nil {
		return nil, err
	}
	list, err := d.peerList(ctx)
	for _, peer := range list.All("bgp-peer") {
		if s := session(peer); address == "" || s.Remote.Address == parse.IP(address) {
			sessions = append(sessions, s)
		}
	}
	return sessions, err
}

func session(peer *netconf.Node) getters.BGPSession {
	number := func(unknown int, path ...string) int { return parse.IntOr(peer.Text(path...), unknown) }
	tables := peer.All("bgp-rib")
	s := getters.BGPSession{
		VRF: napalmVRF(homeOf(peer)), RouterID: peer.Text("peer-id"), Local: end(peer, "local"), Remote: end(peer, "peer"),
		State: peer.Text("peer-state"), PreviousState: peer.Text("last-state"), LastEvent: peer.Text("last-event"),
		ImportPolicy: peer.Text(options, "import-policy"), ExportPolicy: peer.Text(options, "export-policy"),
		Multihop: hasOption(peer, "bgp-options", "Multihop"), Multipath: hasOption(peer, "bgp-options", "Multipath"),
		RemovePrivateAS: hasOption(peer, "bgp-options", "RemovePrivateAS"),
		// These two have little to do with their names, but are what NAPALM's users compare with.
		LocalAddressConfigured: hasOption(peer, "bgp-options", "AddressFamily"), LocalASPrepend: peer.At("peer-addpath-not-supported") != nil,

		Holdtime: number(0, "active-holdtime"), ConfiguredHoldtime: number(0, options, "holdtime"),
		Keepalive: number(0, "keepalive-interval"), ConfiguredKeepalive: number(0, "keepalive-interval"),
		MessagesIn: number(-1, "input-messages"), MessagesOut: number(-1, "output-messages"),
		UpdatesIn: number(-1, "input-updates"), UpdatesOut: number(-1, "output-updates"),
		QueuedOut: max(total(peer.All("bgp-output-queue"), "count"), 0), Flaps: number(0, "flap-count"),
		Prefixes: prefixCounts(tables), ActivePrefixes: total(tables, "active-prefix-count"), SuppressedPrefixes: total(tables, "suppressed-prefix-count"),
	}
	s.Up, s.Suppress4ByteAS = s.State == "Established", number(0, "peer-4byte-as-capability-advertised") != s.Remote.AS
	return s
}

const options = "bgp-option-information"

func hasOption(peer *netconf.Node, list, option string) bool {
	return slices.ContainsFunc(strings.Fields(peer.Text(options, list)), func(word string) bool { return strings.EqualFold(word, option) })
}

// homeOf is instanceOf for a peer that may be down, of which an older release does not tell.
func homeOf(peer *netconf.Node) string { return cmp.Or(instanceOf(peer), mainInstance) }

// end reads one side of a session. Without a connection the device gives no port.
func end(peer *netconf.Node, side string) getters.BGPEnd {
	const bgpPort = 179
	host, port, _ := strings.Cut(peer.Text(side+"-address"), "+")
	return getters.BGPEnd{Address: parse.IP(host), AS: parse.ASNumber(peer.Text(side + "-as")), Port: parse.IntOr(port, bgpPort)}
}

func prefixCounts(tables []*netconf.Node) getters.Prefixes {
	return getters.Prefixes{
		Received: total(tables, "received-prefix-count"), Accepted: total(tables, "accepted-prefix-count"), Sent: total(tables, "advertised-prefix-count"),
	}
}

// total adds up a count. Without any rows it is unknown.
func total(rows []*netconf.Node, name string) (sum int) {
	if len(rows) == 0 {
		return -1
	}
	for _, row := range rows {
		sum += parse.IntOr(row.Text(name), 0)
	}
	return sum
}
