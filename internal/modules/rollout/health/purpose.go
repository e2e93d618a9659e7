package health

import (
	"slices"
	"strings"

	"goproxy/drivers"
)

// Change is what a baseline is taken for.
type Change struct {
	drivers.Configs
	// Removals are the parts of it that take stale config away.
	Removals []drivers.Configs
	// Planned reports whether a saved plan has a name that [TakenDown] gave. It is nil without a plan.
	Planned func(name string) bool
}

// purpose is a platform's intent, with the answer no where that knows nothing.
type purpose struct {
	drivers.Intent
	drivers.BGPIntent
	drivers.FamilyIntent
	drivers.MLAGIntent
	drivers.DynamicIntent
}

func purposeOf(intent drivers.Intent) purpose {
	return purpose{
		intent, offered[drivers.BGPIntent](intent), offered[drivers.FamilyIntent](intent),
		offered[drivers.MLAGIntent](intent), offered[drivers.DynamicIntent](intent),
	}
}

func offered[Part any](intent drivers.Intent) Part {
	part, ok := intent.(Part)
	if !ok {
		part, _ = any(noIntent{}).(Part)
	}
	return part
}

// intentOf does not take a config that is missing for the removal of everything.
func intentOf(syntax drivers.Syntax, change drivers.Configs) drivers.Intent {
	reader, ok := syntax.(drivers.IntentReader)
	if !ok || strings.TrimSpace(change.Running) == "" || strings.TrimSpace(change.Proposed) == "" {
		return noIntent{}
	}
	return reader.Intent(change)
}

// noIntent exempts nothing.
type noIntent struct{}

func (noIntent) DropsLink(string) bool                         { return false }
func (noIntent) DropsLLDP(string) bool                         { return false }
func (noIntent) DropsPeer(drivers.Peer) bool                   { return false }
func (noIntent) Successors() []drivers.Peer                    { return nil }
func (noIntent) DropsFamily(drivers.Peer, drivers.Family) bool { return false }
func (noIntent) DropsRoutes(drivers.Family) bool               { return false }
func (noIntent) DropsMLAG() bool                               { return false }
func (noIntent) DropsMLAGPort(string) bool                     { return false }
func (noIntent) HasMLAG() bool                                 { return false }
func (noIntent) MissingPeers([]drivers.Peer) []drivers.Peer    { return nil }
func (noIntent) PortKey(name string) string                    { return name }
func (noIntent) Bundles() map[string]string                    { return nil }
func (noIntent) RoutedPorts() []string                         { return nil }
func (noIntent) IsDynamic(string) bool                         { return false }

// exemptions are what the states' own text takes down, and what a saved plan has named of that which a removal does.
type exemptions struct {
	whole    purpose
	removals []removal
	planned  func(name string) bool
}

func exemptionsOf(syntax drivers.Syntax, change Change) exemptions {
	e := exemptions{whole: purposeOf(intentOf(syntax, change.Configs)), planned: change.Planned}
	for _, configs := range change.Removals {
		r, ok := removalOf(syntax, configs)
		if !ok { // nothing tells the text's doing from the removal's
			return exemptions{whole: purposeOf(noIntent{})}
		}
		e.removals = append(e.removals, r)
	}
	return e
}

func (e exemptions) has(name string, isDropped bool, isLost func(removal) bool) bool {
	if slices.ContainsFunc(e.removals, isLost) {
		return e.planned != nil && e.planned(name)
	}
	return isDropped
}

func (e exemptions) link(name string) bool {
	return e.has(linkName(name), e.whole.DropsLink(name), func(r removal) bool { return r.LosesLink(name) })
}

// lldp goes with the port, which LLDP may spell in another way. A plan that lacks its name has been refused.
// Nothing excuses a removal that only stops LLDP.
func (e exemptions) lldp(port string) bool {
	if slices.ContainsFunc(e.removals, func(r removal) bool { return r.LosesLink(port) }) {
		return e.planned != nil
	}
	return e.whole.DropsLLDP(port) && !slices.ContainsFunc(e.removals, func(r removal) bool { return r.DropsLLDP(port) })
}

func (e exemptions) peer(peer drivers.Peer) bool {
	return e.has(sessionName(peer), e.whole.DropsPeer(peer), func(r removal) bool { return r.LosesPeer(peer) })
}

func (e exemptions) family(peer drivers.Peer, f drivers.Family) bool {
	return e.has(familyName(peer, f), e.whole.DropsFamily(peer, f), func(r removal) bool { return r.DropsFamily(peer, f) })
}

func (e exemptions) routes(f drivers.Family) bool {
	return e.has(routesName(f), e.whole.DropsRoutes(f), func(r removal) bool { return r.DropsRoutes(f) })
}

func (e exemptions) mlag() bool { return e.has(peeringName, e.whole.DropsMLAG(), removal.losesMLAG) }

func (e exemptions) mlagPort(name string) bool {
	return e.has(mlagPortName(name), e.whole.DropsMLAGPort(name), func(r removal) bool { return r.losesMLAGPort(name) })
}
