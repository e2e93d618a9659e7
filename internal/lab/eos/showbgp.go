package eos

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/internal/syntax"
)

// askedRouters returns BGP in the VRFs that a command names, with only the peers
// of its address family, if it has one, or the one that it names.
func (c *cli) askedRouters(in call) ([]bgpRouter, error) {
	routers, err := c.sw.network().routersIn(in)
	family := in.words[1]
	only, _ := netip.ParseAddr(syntax.After(in.words, in.words[slices.Index(in.words, "bgp")+1]))
	for i, r := range routers {
		routers[i].peers = slices.DeleteFunc(r.peers, func(p bgpPeer) bool {
			return family != "bgp" && p.address.Is6() != (family == "ipv6") || only.IsValid() && p.address != only
		})
	}
	return routers, err
}

// routersIn returns BGP in the VRFs that a command names.
func (n network) routersIn(in call) ([]bgpRouter, error) {
	vrfs, err := n.vrfs(syntax.After(in.words, "vrf"))
	return slices.DeleteFunc(n.routers, func(r bgpRouter) bool { return !slices.Contains(vrfs, r.vrf) }), err
}

// timers returns a peer's keepalive interval and hold time, in seconds.
func (r bgpRouter) timers(p bgpPeer) (keepalive, hold int) {
	text := cmp.Or(p.setting("timers ", ""), r.settings.Value("timers bgp "))
	if _, err := fmt.Sscan(text, &keepalive, &hold); err != nil || keepalive <= 0 {
		return 60, 180
	}
	return keepalive, hold
}

// messages counts what has gone each way in a session that came up at boot: an open, an update and keepalives.
func (r bgpRouter) messages(p bgpPeer, uptime time.Duration) int {
	if !p.established {
		return 0
	}
	keepalive, _ := r.timers(p)
	return 2 + int(uptime.Seconds())/keepalive
}

func (c *cli) showBGPSummary(in call) (reply, error) {
	routers, err := c.askedRouters(in)
	vrfs, text := object{}, ""
	for _, r := range routers {
		peers, rows := object{}, table{{"  Neighbor", "V", "AS", "MsgRcvd", "MsgSent", "State", "PfxRcd"}}
		for _, p := range r.peers {
			_, received := r.prefixes(p, p.address.Is6())
			messages := r.messages(p, c.sw.uptime())
			peer := object{
				"version": 4, "asn": p.asn(), "peerState": p.state(), "upDownTime": epochSeconds(c.sw.booted), "underMaintenance": false,
				"msgReceived": messages, "msgSent": messages, "inMsgQueue": 0, "outMsgQueue": 0,
				"prefixReceived": received, "prefixAccepted": p.accepted(p.unicast()),
			}
			if p.shut() {
				peer["peerStateIdleReason"] = "Admin"
			}
			peers[p.address.String()] = peer
			rows.add("  "+p.address.String(), 4, p.asn(), messages, messages, p.state(), received)
		}
		vrfs[r.vrf] = object{"vrf": r.vrf, "routerId": r.id, "asn": r.asn, "peers": peers}
		text += fmt.Sprintf("BGP summary information for VRF %s\nRouter identifier %s, local AS number %s\n%s", r.vrf, r.id, r.asn, &rows)
	}
	return reply{text: text, model: object{"vrfs": vrfs}}, err
}

func (c *cli) showBGPPeers(in call) (reply, error) {
	routers, err := c.askedRouters(in)
	vrfs := object{}
	var text strings.Builder
	for _, r := range routers {
		peers := []object{}
		for _, p := range r.peers {
			peers = append(peers, r.peerModel(p, c.sw.uptime()))
			r.printPeer(&text, p, c.sw.uptime())
		}
		vrfs[r.vrf] = object{"peerList": peers}
	}
	return reply{text: text.String(), model: object{"vrfs": vrfs}}, err
}

func (r bgpRouter) localASN(p bgpPeer) string {
	asn, _, _ := strings.Cut(p.setting("local-as ", ""), " ")
	return cmp.Or(asn, r.asn)
}

func (r bgpRouter) peerModel(p bgpPeer, uptime time.Duration) object {
	m := object{
		"peerAddress": p.address, "asn": p.asn(), "localAsn": r.localASN(p), "linkType": r.linkType(p), "vrf": r.vrf,
		"routerId": p.id(), "localRouterId": r.id, "version": 4, "state": p.state(),
		"neighborCapabilities": p.capabilities(), "keepaliveTime": 0, "holdTime": 0,
	}
	m["configKeepaliveTime"], m["configHoldTime"] = r.timers(p)
	m["prefixesSent"], m["prefixesReceived"] = r.prefixes(p, false)
	m["v6PrefixesSent"], m["v6PrefixesReceived"] = r.prefixes(p, true)
	if description := p.setting("description ", ""); description != "" {
		m["description"] = description
	}
	if p.shut() {
		m["idleReason"] = "Administratively shut down"
	}
	if p.established {
		m["establishedTime"], m["lastRcvd"] = int(uptime.Seconds()), int(p.quiet.Seconds())
		m["keepaliveTime"], m["holdTime"] = r.timers(p)
		m["peerTcpInfo"] = object{"state": "ESTABLISHED", "inputQueueLength": 0, "outputQueueLength": 0}
	}
	return m
}

func (r bgpRouter) printPeer(w *strings.Builder, p bgpPeer, uptime time.Duration) {
	line := func(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }
	optional := func(label, value string) {
		if value != "" {
			line("  %s %s", label, value)
		}
	}
	line("BGP neighbor is %s, remote AS %s, %s link", p.address, p.asn(), r.linkType(p))
	optional("Description:", p.setting("description ", ""))
	line("  BGP version 4, remote router ID %s, VRF %s", p.id(), r.vrf)
	optional("Inherits configuration from and member of peer-group", p.group())
	keepalive, hold := r.timers(p)
	line("  Hold time is %d, keepalive interval is %d seconds", hold, keepalive)
	line("  Configured hold time is %d, keepalive interval is %d seconds", hold, keepalive)
	state, before, event := p.state(), "Idle", "Start"
	if hours := int(uptime.Hours()); p.established {
		state, before, event = fmt.Sprintf("%s, up for %dd%02dh", state, hours/24, hours%24), "OpenConfirm", "RecvKeepAlive"
	}
	line("  BGP state is %s\n  Last state was %s\n  Last event was %s", state, before, event)
	const counts, heads = "    %-16s%9v%10v", "%20s     Sent      Rcvd"
	messages := r.messages(p, uptime)
	line("  Message statistics:\n    InQ depth is 0\n    OutQ depth is 0\n"+heads, "")
	line(counts, "Updates:", min(messages, 1), min(messages, 1))
	line(counts, "Total messages:", messages, messages)
	line("  Prefix statistics:\n"+heads, "")
	for _, version := range []int{4, 6} {
		sent, received := r.prefixes(p, version == 6)
		line(counts, "IPv"+strconv.Itoa(version)+" Unicast:", sent, received)
	}
	optional("Inbound route map is", p.setting("route-map ", " in"))
	optional("Outbound route map is", p.setting("route-map ", " out"))
	line("Local AS is %s, local router ID %s", r.localASN(p), r.id)
	if p.established {
		line("Local TCP address is %s, local port is 179", p.link.own.Addr())
		line("Remote TCP address is %s, remote port is 40179", p.address)
	}
	line("Auto-Local-Addr is disabled\n")
}
