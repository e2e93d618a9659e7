package health

import (
	"cmp"
	"context"
	"fmt"

	"goproxy/drivers/getters"
	"goproxy/netconfig"
)

// check is one kind of thing that must stay up.
type check struct {
	name string
	// one and many are what it counts.
	one, many string
	read      func(context.Context, *netconfig.Handle) (reading, error)
	// successors must come up, since they replace something that is exempt.
	successors []string
}

func checks(exempt exemptions) []check {
	return []check{bgpCheck(exempt), mlagCheck(exempt), lldpCheck(exempt), linksCheck(exempt)}
}

// reader joins a getter to what makes sense of its result.
func reader[R any](get func(getters.Getters, context.Context) (R, error), note func(R, reading)) func(context.Context, *netconfig.Handle) (reading, error) {
	return func(ctx context.Context, device *netconfig.Handle) (reading, error) {
		result, err := getStrictly(ctx, device, get)
		if err != nil {
			return nil, err
		}
		seen := reading{}
		note(result, seen)
		return seen, nil
	}
}

// getStrictly takes a reply of an unknown shape for an error.
func getStrictly[R any](ctx context.Context, device *netconfig.Handle, get func(getters.Getters, context.Context) (R, error)) (R, error) {
	return netconfig.Get(ctx, device, func(g getters.Getters, ctx context.Context) (R, error) {
		if reader, ok := g.(getters.StrictReader); ok {
			g = reader.Strict()
		}
		return get(g, ctx)
	})
}

func levelOf(works, inFull bool) level {
	switch {
	case !works:
		return down
	case !inFull:
		return partlyUp
	}
	return up
}

// mlagCheck ignores config-sanity, since the two configs disagree until the peer has had its turn.
func mlagCheck(exempt exemptions) check {
	return check{name: "mlag", one: "MLAG link", many: "MLAG links", read: reader(getters.ReadMLAG, func(state getters.MLAG, seen reading) {
		why := peeringFault(state)
		seen[peeringName] = part{level: levelOf(state.Active, why == ""), why: why, exempt: exempt.mlag()}
		for _, port := range state.Ports {
			seen[fmt.Sprintf("MLAG %s on %s", port.ID, port.Name)] = part{
				level: levelOf(port.Up, port.Full), exempt: exempt.mlagPort(port.Name), port: port.Name,
			}
		}
	})}
}

func peeringFault(state getters.MLAG) string {
	switch {
	case !state.PeerLinkUp:
		return " (the peer link is not up)"
	case !state.LocalInterfaceUp:
		return " (the local interface is not up)"
	case !state.Connected:
		return " (the peer is not connected)"
	}
	return ""
}

func lldpCheck(exempt exemptions) check {
	return check{name: "lldp", one: "LLDP neighbour", many: "LLDP neighbours", read: reader(getters.Getters.LLDPNeighbors, func(all getters.LLDPNeighbors, seen reading) {
		for _, n := range all {
			name := fmt.Sprintf("%s (%s) on %s", cmp.Or(n.Hostname, "a neighbour"), n.Port, n.LocalPort)
			seen[name] = part{level: up, exempt: exempt.lldp(n.LocalPort), port: n.LocalPort}
		}
	})}
}

func linksCheck(exempt exemptions) check {
	return check{name: "links", one: "link", many: "links", read: reader(getters.Getters.Interfaces, func(all getters.Interfaces, seen reading) {
		for _, link := range all {
			if exempt.whole.IsDynamic(link.Name) {
				continue
			}
			isUp := link.Up && link.Enabled // a Junos unit that is disabled has its port's Up
			seen[link.Name] = part{
				level: levelOf(isUp, true), exempt: isUp && exempt.link(link.Name),
				port: link.Name, shut: !link.Enabled, undescribed: link.Description == "",
			}
		}
	})}
}
