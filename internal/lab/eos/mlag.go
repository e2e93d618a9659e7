package eos

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/internal/syntax"
)

// An mlagDomain is the switch's half of an MLAG pair. The other half is made up: it
// answers wherever the config can reach it, and its own ports are always up.
type mlagDomain struct {
	id, localInterface, peerAddress, peerLink string
	enabled, connected                        bool
	localStatus, peerLinkStatus               string
	ports                                     []port // the port-channels that have an MLAG number
}

func (s *Switch) mlag() mlagDomain {
	n := s.network()
	settings := n.top.Find("mlag configuration")
	d := mlagDomain{
		id: settings.Value("domain-id "), localInterface: settings.Value("local-interface "),
		peerAddress: mlagPeerAddress(settings), peerLink: settings.Value("peer-link "),
	}
	d.enabled = !settings.Has("shutdown") && !slices.Contains([]string{d.id, d.localInterface, d.peerAddress, d.peerLink}, "")
	local, peerLink := n.port(d.localInterface), n.port(d.peerLink)
	d.localStatus, d.peerLinkStatus = local.lineProtocol(), peerLink.lineProtocol()
	peer, _ := netip.ParseAddr(d.peerAddress)
	toPeer, reached := n.linkTo(local.vrf, peer)
	d.connected = d.enabled && peerLink.up() && reached && toPeer.port == local.name
	for _, p := range n.ports {
		if p.isChannel() && p.mlagNumber() != "" {
			d.ports = append(d.ports, p)
		}
	}
	return d
}

func mlagPeerAddress(settings config.Section) string {
	for address := range settings.All("peer-address ") {
		if !strings.HasPrefix(address, "heartbeat ") {
			return address
		}
	}
	return ""
}

func (p port) mlagNumber() string { return p.settings.Value("mlag ") }

func (d mlagDomain) state() string {
	switch {
	case d.connected:
		return "active"
	case d.enabled:
		return "inactive"
	}
	return "disabled"
}

// systemID is the same on both switches of a pair.
func (d mlagDomain) systemID() string {
	id := make(net.HardwareAddr, 6)
	if d.connected {
		sum := sha256.Sum256([]byte(d.id))
		copy(id, append([]byte{0x02, 0x1c, 0x73}, sum[:3]...))
	}
	return id.String()
}

func (d mlagDomain) portStatus(p port) string {
	switch {
	case !d.connected:
		return "disabled"
	case p.up():
		return "active-full"
	}
	return "active-partial"
}

func (c *cli) showMLAG(call) (reply, error) {
	d := c.sw.mlag()
	var negotiation, sanity string
	if d.connected {
		negotiation, sanity = "connected", "consistent"
	} else if d.enabled {
		negotiation = "connecting"
	}
	counts := map[string]int{}
	model := object{"mlagPorts": counts, "portsErrdisabled": false, "dualPrimaryDetectionState": "disabled"}
	settings := c.sw.running.Top().Find("mlag configuration")
	delay := settings.Number("reload-delay mlag ", settings.Number("reload-delay ", 300))
	model["reloadDelay"], model["reloadDelayNonMlag"] = delay, settings.Number("reload-delay non-mlag ", delay)
	var text strings.Builder
	line := func(label string, value any) { fmt.Fprintf(&text, "%-20s:%20v\n", label, value) }
	field := func(label, key, value string, spell func(string) string) {
		if line(label, spell(value)); value != "" {
			model[key] = value
		}
	}
	asIs := func(value string) string { return value }

	text.WriteString("MLAG Configuration:\n")
	field("domain-id", "domainId", d.id, asIs)
	field("local-interface", "localInterface", d.localInterface, asIs)
	field("peer-address", "peerAddress", d.peerAddress, asIs)
	field("peer-link", "peerLink", d.peerLink, asIs)
	field("peer-config", "configSanity", sanity, asIs)
	text.WriteString("\nMLAG Status:\n")
	field("state", "state", d.state(), capitalized)
	field("negotiation status", "negStatus", negotiation, capitalized)
	field("peer-link status", "peerLinkStatus", d.peerLinkStatus, capitalized)
	field("local-int status", "localIntfStatus", d.localStatus, capitalized)
	field("system-id", "systemId", d.systemID(), asIs)
	text.WriteString("\nMLAG Ports:\n")
	for _, p := range d.ports {
		counts[capitalized(d.portStatus(p))]++
	}
	for _, status := range []string{"Disabled", "Configured", "Inactive", "Active-partial", "Active-full"} {
		counts[status] += 0 // EOS reports the zeros too.
		line(status, counts[status])
	}
	return reply{text: text.String(), model: model}, nil
}

func (c *cli) showMLAGInterfaces(call) (reply, error) {
	d := c.sw.mlag()
	interfaces, text := object{}, table{{"mlag", "desc", "state", "local", "remote", "local/remote status"}}
	for _, p := range d.ports {
		description, status := p.settings.Value("description "), syntax.UpOrDown(p.up())
		m := object{"localInterface": p.name, "localInterfaceDescription": description, "localInterfaceStatus": status, "status": d.portStatus(p)}
		var remote, remoteStatus string
		if d.connected {
			remote, remoteStatus = p.name, "up"
			m["peerInterface"], m["peerInterfaceStatus"] = remote, remoteStatus
		}
		interfaces[p.mlagNumber()] = m
		short := func(name string) string { return cmp.Or(strings.Replace(name, "Port-Channel", "Po", 1), "-") }
		text.add(p.mlagNumber(), description, d.portStatus(p), short(p.name), short(remote), status+"/"+cmp.Or(remoteStatus, "-"))
	}
	return reply{text: text.String(), model: object{"interfaces": interfaces}}, nil
}

// showMLAGSanity finds no difference, since the other half of the pair is made up to match.
func (c *cli) showMLAGSanity(call) (reply, error) {
	connected, text := c.sw.mlag().connected, "MLAG is not active\n"
	if connected {
		text = "No global configuration inconsistencies found.\n\nNo per interface configuration inconsistencies found.\n"
	}
	return reply{text: text, model: object{
		"mlagActive": connected, "mlagConnected": connected, "globalConfiguration": object{}, "interfaceConfiguration": object{},
	}}, nil
}

// capitalized spells a status as the text of "show mlag" does: "Lowerlayerdown".
func capitalized(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
}
