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
	stopsMLAG bool
}

var (
	_ drivers.IntentReader = syntax{}
	_ drivers.BGPIntent    = changeIntent{}
	_ drivers.MLAGIntent   = changeIntent{}
)

func (syntax) Intent(change drivers.Configs) drivers.Intent {
	before, after := fabricOf(parseConfig(change.Running)), fabricOf(parseConfig(change.Proposed))
	links := intent.Compare(before.ports, after.ports)
	peers := intent.Peers{Before: before.routing, After: after.routing, Links: links, PortName: fullPortName}
	return changeIntent{Links: links, Peers: peers, stopsMLAG: before.hasMLAG && !after.hasMLAG}
}

// fabric is how a config joins a switch to its neighbours.
type fabric struct {
	ports   intent.Ports
	hasMLAG bool
	routing intent.Routing
}

func fabricOf(config *conftree.Section) fabric {
	mlag := config.Child("mlag configuration")
	f := fabric{
		ports: intent.Ports{}, hasMLAG: len(mlag.Walk()) > 0 && !mlag.Prints("shutdown"),
		routing: intent.Routing{Routers: routersOf(config), VRFs: map[string]bool{}, Subnets: intent.Subnets{}},
	}
	withoutLLDP := config.Prints("no lldp run")
	for name, settings := range config.After("interface ") {
		port := intent.Port{Shut: settings.Prints("shutdown"), Deaf: withoutLLDP || settings.Prints("no lldp receive")}
		if number, _, _ := strings.Cut(settings.Value("channel-group "), " "); number != "" {
			port.Bundle = "Port-Channel" + number
		}
		port.MLAG = settings.Value("mlag ") != ""
		f.ports[name] = port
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

func (p changeIntent) DropsMLAG() bool { return p.stopsMLAG }

func (p changeIntent) DropsMLAGPort(name string) bool { return p.stopsMLAG || p.LeavesMLAG(name) }
