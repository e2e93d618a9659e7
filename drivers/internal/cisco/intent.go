package cisco

import (
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/estimate"
	"goproxy/drivers/internal/intent"
)

var _ drivers.IntentReader = Syntax{}

// Intent knows interfaces and LLDP.
func (s Syntax) Intent(change drivers.Configs) drivers.Intent {
	e := s.newEffects()
	running, proposed := estimate.Parse(change.Running, e).Top, estimate.Parse(change.Proposed, e).Top
	e.study(running)
	before, after := portsOf(running), portsOf(proposed)
	// Where interfaces start down, NX-OS shows a shutdown only by dropping its negation.
	for section := range proposed.All() {
		old := running.Find(section.Line)
		if s.nexus && old != nil && old.Has("no shutdown") && !section.Has("no shutdown") && e.startsDown(section) {
			name := portKey(skipWords(section.Line, 1))
			port := after[name]
			port.Shut = true
			after[name] = port
		}
	}
	loses := func(line string) bool { return running.Has(line) && !proposed.Has(line) }
	return purpose{
		links:     intent.Compare(before, after),
		stopsLLDP: loses("lldp run") || loses("feature lldp") || proposed.Has("no lldp run") && !running.Has("no lldp run"),
	}
}

func portsOf(top *estimate.Section) intent.Ports {
	ports := intent.Ports{}
	for section := range top.All() {
		w := keywords(section.Line)
		if !w.like("interface *") {
			continue
		}
		port := intent.Port{Shut: section.Has("shutdown"), Deaf: section.Has("no lldp receive")}
		for line := range section.All() {
			if setting := keywords(line.Line); setting.like("channel-group #") {
				port.Bundle = portKey("Port-channel" + setting[1])
			}
		}
		ports[portKey(strings.Fields(section.Line)[1])] = port
	}
	return ports
}

// portKey is what the spellings of an interface's name share.
func portKey(name string) string { return strings.ToLower(ciscoshow.FullName(name)) }

// purpose is what a change takes down on purpose.
type purpose struct {
	links     intent.Links
	stopsLLDP bool
}

func (p purpose) DropsLink(name string) bool { return p.links.DropsLink(portKey(name)) }

func (p purpose) DropsLLDP(port string) bool { return p.stopsLLDP || p.links.DropsLLDP(portKey(port)) }
