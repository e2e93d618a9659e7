package show

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/junos/internal/language"
)

// mainInstance is Junos's name for the default VRF.
const mainInstance = "master"

var errNoPeerList = errors.New("the device's reply does not list BGP neighbours")

func napalmVRF(instance string) string {
	if instance == mainInstance {
		return parse.GlobalVRF
	}
	return instance
}

// EstablishedPeers implements [getters.PeerReader].
func (d Device) EstablishedPeers(ctx context.Context) ([]drivers.Peer, error) {
	list, err := d.peerList(ctx)
	if err != nil {
		return nil, err
	}
	return establishedPeers(list)
}

// peerList returns the neighbours of every instance. Releases differ in how they say that BGP
// is not running, and a login's class may hide the RPC, so only the config can excuse a missing list.
func (d Device) peerList(ctx context.Context) (*netconf.Node, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-bgp-neighbor-information"))
	list := reply.First("bgp-information")
	switch {
	case err == nil && list != nil && (len(list.Children) == 0 || list.First("bgp-peer") != nil):
		return list, nil
	case err == nil && reply.First("output").Text() == "BGP is not running": // also if it is disabled, or has no neighbour
		return &netconf.Node{}, nil
	case err == nil:
		err = errNoPeerList
	case !drivers.Rejected(err):
		return nil, err
	}
	config, configErr := d.Database(ctx, Committed)
	if configErr != nil {
		return nil, configErr
	}
	if language.MayRunBGP(config) {
		return nil, err
	}
	return &netconf.Node{}, nil
}

func establishedPeers(list *netconf.Node) (peers []drivers.Peer, _ error) {
	for _, peer := range list.All("bgp-peer") {
		state := peer.Text("peer-state")
		if state != "" && state != "Established" {
			continue
		}
		host, _, _ := strings.Cut(peer.Text("peer-address"), "+") // the TCP port follows
		address, err := netip.ParseAddr(host)
		instance := instanceOf(peer)
		if err != nil || state == "" || instance == "" {
			return nil, fmt.Errorf("cannot read the address, state or routing instance of the BGP neighbour %.100q", host)
		}
		if address.IsLinkLocalUnicast() && address.Zone() == "" {
			address = address.WithZone(peer.Text("local-interface-name"))
		}
		peers = append(peers, drivers.Peer{VRF: napalmVRF(instance), Address: address.String()})
	}
	return peers, nil
}

// instanceOf falls back on the peer's first table, which is all that older releases
// give: inet.0 or bgp.l3vpn.0 in the main instance, and red.inet.0 in another.
func instanceOf(peer *netconf.Node) string {
	instance, table := peer.Text("peer-cfg-rti"), peer.Text("bgp-rib", "name")
	if instance != "" || table == "" {
		return instance
	}
	parts := strings.Split(table, ".")
	if len(parts) <= 2 || parts[0] == "bgp" {
		return mainInstance
	}
	return strings.Join(parts[:len(parts)-2], ".")
}
