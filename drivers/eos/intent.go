package eos

import (
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/intent"
	"goproxy/netconfig/conftree"
)

// changeIntent is what a change takes down on purpose.
type changeIntent struct {
	intent.Links
	intent.Peers
	intent.Losses
	hasMLAG, stopsMLAG, losesLastVNI bool
	// configured are the interfaces of the running config.
	configured intent.Ports
}

var (
	_ drivers.IntentReader  = syntax{}
	_ drivers.BGPIntent     = changeIntent{}
	_ drivers.FamilyIntent  = changeIntent{}
	_ drivers.DynamicIntent = changeIntent{}
	_ drivers.RemovalIntent = changeIntent{}
	_ drivers.Layout        = changeIntent{}
	_ drivers.MLAGIntent    = changeIntent{}
)

func (syntax) Intent(change drivers.Configs) drivers.Intent {
	before, after := fabricOf(parseConfig(change.Running)), fabricOf(parseConfig(change.Proposed))
	links := intent.Compare(before.ports, after.ports)
	peers := intent.Peers{Before: before.routing, After: after.routing, Links: links, PortName: fullPortName}
	return changeIntent{
		Links: links, Peers: peers, configured: before.ports, hasMLAG: before.hasMLAG,
		Losses:    intent.Losses{Change: peers, MLAGBefore: before.mlag, MLAGAfter: after.mlag},
		stopsMLAG: before.hasMLAG && !after.hasMLAG, losesLastVNI: before.hasVNI && !after.hasVNI,
	}
}

// fabric is how a config joins a switch to its neighbours.
type fabric struct {
	ports   intent.Ports
	hasMLAG bool
	mlag    intent.MLAG
	hasVNI  bool
	routing intent.Routing
}

func fabricOf(config *conftree.Section) fabric {
	mlag := config.Child("mlag configuration")
	f := fabric{
		ports: intent.Ports{}, hasMLAG: len(mlag.Walk()) > 0 && !mlag.Prints("shutdown"),
		routing: intent.Routing{Routers: routersOf(config), VRFs: map[string]bool{}, Subnets: intent.Subnets{}},
	}
	f.routing.Needs = intent.LinesOf(config, "ip routing", "ipv6 unicast-routing")
	for line := range mlag.All() {
		if w := conftree.Words(strings.Fields(line.Line)); w.Starts("peer-link") || w.Starts("local-interface") {
			f.mlag.Links = append(f.mlag.Links, w.At(1))
		} else if !w.Starts("domain-id") && !w.Is("peer-address", "*") {
			continue
		}
		f.mlag.Needs = append(f.mlag.Needs, line.Line)
	}
	withoutLLDP := config.Prints("no lldp run")
	for name, settings := range config.After("interface ") {
		port := intent.Port{Shut: settings.Prints("shutdown"), Deaf: withoutLLDP || settings.Prints("no lldp receive")}
		if number, _, _ := strings.Cut(settings.Value("channel-group "), " "); number != "" {
			port.Bundle = "Port-Channel" + number
		}
		port.MLAG = settings.Value("mlag ") != ""
		port.ReadNeeds(settings)
		f.ports[name] = port
		for line := range settings.After("vxlan ") {
			f.hasVNI = f.hasVNI || strings.Contains(line, " vni ")
		}
		if !port.Shut {
			addSubnets(f.routing.Subnets, name, settings)
		}
	}
	for _, prefix := range []string{"vrf instance ", "vrf definition "} {
		for name := range config.After(prefix) {
			f.routing.VRFs[name] = true
		}
	}
	return f
}

func (p changeIntent) HasMLAG() bool { return p.hasMLAG }

func (p changeIntent) DropsMLAG() bool { return p.stopsMLAG }

func (p changeIntent) DropsMLAGPort(name string) bool { return p.stopsMLAG || p.LeavesMLAG(name) }

// DropsLink adds the VXLAN interface, which may go down with its last VNI.
func (p changeIntent) DropsLink(name string) bool {
	return p.Links.DropsLink(name) || p.losesLastVNI && strings.HasPrefix(name, "Vxlan")
}

// DropsRoutes is true of EVPN once the last tenant goes.
func (p changeIntent) DropsRoutes(family drivers.Family) bool {
	return family == drivers.EVPN && p.losesLastVNI
}

// IsDynamic is true of an SVI that is not in the config, such as that of a layer 3 VNI.
func (p changeIntent) IsDynamic(name string) bool {
	_, configured := p.configured[name]
	return strings.HasPrefix(name, "Vlan") && !configured
}
