package show

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
)

const (
	showPeers4 = "show ip bgp neighbors vrf all"
	showPeers6 = "show ipv6 bgp peers vrf all"
	// showFamilies alone counts the prefixes that pass the inbound policy, in every family.
	showFamilies = "show bgp summary vrf all"
)

var _ getters.PeerStateReader = Switch{}

// addressFamily has the names of one family.
type addressFamily struct {
	name drivers.Family
	// mode follows "address-family" in a config. key is its name in models, and received that of a neighbour's count.
	mode, key, received string
}

func addressFamilies() []addressFamily {
	return []addressFamily{
		{drivers.IPv4Unicast, "ipv4", "ipv4Unicast", "prefixesReceived"},
		{drivers.IPv6Unicast, "ipv6", "ipv6Unicast", "v6PrefixesReceived"},
		{drivers.EVPN, "evpn", "l2VpnEvpn", "evpnReceived"},
		{"IPv4 multicast", "ipv4 multicast", "ipv4Multicast", ""},
		{"IPv6 multicast", "ipv6 multicast", "ipv6Multicast", ""},
		{"IPv4 labeled unicast", "ipv4 labeled-unicast", "ipv4MplsLabels", ""},
		{"IPv6 labeled unicast", "ipv6 labeled-unicast", "ipv6MplsLabels", ""},
		{"IPv4 SR-TE", "ipv4 sr-te", "ipv4SrTe", ""},
		{"IPv6 SR-TE", "ipv6 sr-te", "ipv6SrTe", ""},
		{"IPv4 flow-spec", "flow-spec ipv4", "ipv4FlowSpec", ""},
		{"IPv6 flow-spec", "flow-spec ipv6", "ipv6FlowSpec", ""},
		{"VPN-IPv4", "vpn-ipv4", "ipv4MplsVpn", ""},
		{"VPN-IPv6", "vpn-ipv6", "ipv6MplsVpn", ""},
		{"RT membership", "rt-membership", "rtMembership", ""},
		{"path selection", "path-selection", "dps", ""},
		{"link state", "link-state", "linkState", ""},
	}
}

// FamilyOfMode names the family of a config's "address-family MODE" as [Switch.PeerStates] does.
func FamilyOfMode(mode string) drivers.Family {
	for _, family := range addressFamilies() {
		if family.mode == mode {
			return family.name
		}
	}
	return drivers.Family(mode)
}

func familyOfKey(key string) addressFamily {
	for _, family := range addressFamilies() {
		if family.key == key {
			return family
		}
	}
	return addressFamily{name: drivers.Family(key), key: key}
}

// PeerStates implements [getters.PeerStateReader]. It asks for the summary only if a session
// is up, and does with the neighbours' own counts where that is refused, as it is under ribd.
func (s Switch) PeerStates(ctx context.Context) (states []getters.PeerState, _ error) {
	s.strict = true
	commands := []string{showPeers4, showPeers6}
	models, err := s.featureModels(ctx, "BGP inactive", commands...)
	if err != nil {
		return nil, err
	}
	for i, model := range models {
		for vrf, instance := range model.at("vrfs").members() {
			if !instance.at("peerList").isList() {
				return nil, unknownShape(commands[i], "peerList")
			}
			for _, peer := range instance.at("peerList").items() {
				state, established, lacks := peerState(vrf, peer)
				if lacks != "" {
					return nil, unknownShape(commands[i], lacks)
				} else if established {
					states = append(states, state)
				}
			}
		}
	}
	if len(states) == 0 {
		return nil, nil
	}
	if err := s.countAccepted(ctx, states); err != nil && !drivers.Rejected(err) {
		return nil, err
	}
	for i := range states {
		if states[i].VRF == parse.DefaultVRF {
			states[i].VRF = parse.GlobalVRF
		}
	}
	return states, nil
}

// peerState reads a neighbour, or names the field that it cannot do without.
func peerState(vrf string, peer node) (state getters.PeerState, established bool, lacks string) {
	status, _, _ := strings.Cut(peer.at("state").text(), "(")
	if slices.Contains([]string{"Idle", "Connect", "Active", "OpenSent", "OpenConfirm", "NotNegotiated"}, status) {
		return state, false, ""
	}
	address, err := netip.ParseAddr(peer.at("peerAddress").text())
	quiet, hold := peer.at("lastRcvd").int(-1), peer.at("holdTime").int(-1)
	capabilities := peer.at("neighborCapabilities", "multiprotocolCaps")
	switch {
	case status != "Established":
		return state, false, "state"
	case err != nil:
		return state, false, "peerAddress"
	case quiet < 0:
		return state, false, "lastRcvd"
	case hold < 0:
		return state, false, "holdTime"
	case !capabilities.isObject():
		return state, false, "multiprotocolCaps"
	}
	state = getters.PeerState{
		Peer: drivers.Peer{VRF: vrf, Address: address.String()}, Quiet: time.Duration(quiet) * time.Second, Prefixes: map[drivers.Family]int{},
	}
	if hold > 0 { // keepaliveTime is our own interval, and the peer may take a third of the hold time
		state.Keepalive = time.Duration(max(peer.at("keepaliveTime").int(0), hold/3)) * time.Second
	}
	for key, capability := range capabilities.members() {
		if enabled, known := capability.at("enabled").v.(bool); !known {
			return state, false, "enabled"
		} else if family := familyOfKey(key); enabled {
			state.Prefixes[family.name] = peer.at(family.received).int(getters.Uncounted)
		}
	}
	return state, true, ""
}

// CountsAccepted returns the refusal that makes [Switch.PeerStates] do without the summary, if there is one.
func (s Switch) CountsAccepted(ctx context.Context) error {
	s.strict = true
	return s.countAccepted(ctx, nil)
}

// countAccepted puts the summary's counts in place of the neighbours' own.
func (s Switch) countAccepted(ctx context.Context, states []getters.PeerState) error {
	summary, err := s.model(ctx, showFamilies)
	if err != nil {
		return err
	}
	for _, state := range states {
		for key, counts := range summary.at("vrfs", state.VRF, "peers", state.Address).members() {
			family := familyOfKey(key).name
			_, enabled := state.Prefixes[family]
			if accepted := counts.at("nlrisAccepted").int(-1); enabled && accepted < 0 {
				return unknownShape(showFamilies, "nlrisAccepted")
			} else if enabled {
				state.Prefixes[family] = accepted
			}
		}
	}
	return nil
}
