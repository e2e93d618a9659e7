package health

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/netconfig"
)

// The names of what a removal can take down. Saved plans rest on them.
const peeringName = "the MLAG peering"

func linkName(name string) string          { return "interface " + printable(name) }
func mlagPortName(name string) string      { return "MLAG on " + printable(name) }
func sessionName(peer drivers.Peer) string { return "BGP session " + printable(peerName(peer)) }
func routesName(f drivers.Family) string   { return "the " + printable(string(f)) + " routes" }
func familyName(peer drivers.Peer, f drivers.Family) string {
	return printable(string(f)) + " on " + sessionName(peer)
}

// removal is what the removal of some stale config takes down, if that is up.
type removal struct {
	purpose
	drivers.RemovalIntent
}

func (r removal) losesMLAG() bool { return r.LosesMLAG() || r.DropsMLAG() }

func (r removal) losesMLAGPort(name string) bool {
	return r.losesMLAG() || r.LosesLink(name) || r.DropsMLAGPort(name)
}

func removalOf(syntax drivers.Syntax, configs drivers.Configs) (_ removal, ok bool) {
	intent := intentOf(syntax, configs)
	losses, ok := intent.(drivers.RemovalIntent)
	return removal{purposeOf(intent), losses}, ok
}

// TakenDown names the links, BGP sessions and the like that are up, and that a removal takes down.
// It reads only what the removal bears on. What the platform cannot tell of counts as up.
func TakenDown(ctx context.Context, device *netconfig.Handle, syntax drivers.Syntax, configs drivers.Configs) (names []string, _ error) {
	r, ok := removalOf(syntax, configs)
	if !ok {
		return []string{"any ports and BGP sessions, which this driver cannot judge"}, nil
	}
	links, peers := r.MayLose()
	for _, kind := range []struct {
		many    string
		matters bool
		read    func(context.Context, *netconfig.Handle) ([]string, error)
	}{
		{"links", links, r.links}, {"BGP sessions", peers, r.sessions}, {"MLAG links", links || r.losesMLAG(), r.mlagLinks},
	} {
		if !kind.matters {
			continue
		}
		found, err := kind.read(ctx, device)
		if errors.Is(err, getters.ErrUnsupported) {
			found = []string{"any " + kind.many + ", whose state this connection cannot read"}
		} else if err != nil {
			return nil, fmt.Errorf("read the %s: %w", kind.many, err)
		}
		slices.Sort(found)
		names = append(names, slices.Compact(found)...)
	}
	return names, nil
}

func (r removal) links(ctx context.Context, device *netconfig.Handle) (names []string, _ error) {
	all, err := getStrictly(ctx, device, getters.Getters.Interfaces)
	for _, link := range all {
		if link.Up && link.Enabled && r.LosesLink(link.Name) {
			names = append(names, linkName(link.Name))
		}
	}
	return names, err
}

func (r removal) sessions(ctx context.Context, device *netconfig.Handle) (names []string, _ error) {
	established, err := getStrictly(ctx, device, getters.ReadPeerStates)
	for _, peer := range established {
		if r.LosesPeer(peer.Peer) {
			names = append(names, sessionName(peer.Peer))
			continue
		}
		for family, count := range peer.Prefixes {
			if r.DropsFamily(peer.Peer, family) {
				names = append(names, familyName(peer.Peer, family))
			} else if count != 0 && r.DropsRoutes(family) {
				names = append(names, routesName(family))
			}
		}
	}
	return names, err
}

func (r removal) mlagLinks(ctx context.Context, device *netconfig.Handle) (names []string, _ error) {
	state, err := getStrictly(ctx, device, getters.ReadMLAG)
	if errors.Is(err, getters.ErrUnsupported) && !r.losesMLAG() { // any such port is named as a link
		return nil, nil
	}
	if state.Active && r.losesMLAG() {
		names = append(names, peeringName)
	}
	for _, port := range state.Ports {
		if port.Up && r.losesMLAGPort(port.Name) {
			names = append(names, mlagPortName(port.Name))
		}
	}
	return names, err
}
