package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/netconfig"
)

// State is a device's health at one time, by check. Its JSON is part of a stored format.
type State map[string]Record

// Record is what one check has seen.
type Record struct {
	// Unsupported says why the platform lacks the check, and Error why it could not be read.
	Unsupported string          `json:"unsupported,omitempty"`
	Error       string          `json:"error,omitempty"`
	Items       map[string]Item `json:"items,omitempty"`
}

// Item is a link, a session or the like.
type Item struct {
	Level level  `json:"is"`
	Why   string `json:"why,omitempty"`
	// Port is the [drivers.Layout.PortKey] of the link that it is or is on, and Bundle that of a link's port-channel.
	Port   string `json:"port,omitempty"`
	Bundle string `json:"bundle,omitempty"`
	// Shut is set if its config keeps it down, and Unused for a link of which the config shows no use.
	Shut   bool `json:"shut,omitempty"`
	Unused bool `json:"unused,omitempty"`
	// Quiet and Keepalive are a BGP session's, in seconds.
	Quiet     int                    `json:"quiet,omitempty"`
	Keepalive int                    `json:"keepalive,omitempty"`
	Prefixes  map[drivers.Family]int `json:"prefixes,omitempty"`
}

func (l level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (l *level) UnmarshalText(text []byte) error {
	for *l = down; *l <= up; *l++ {
		if l.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("%.40q is neither up nor down", text)
}

// Read takes a device's state. Its running config tells what ought to be up.
func Read(ctx context.Context, device *netconfig.Handle, syntax drivers.Syntax, running string) State {
	intent := intentOf(syntax, drivers.Configs{Running: running, Proposed: running})
	layout, knowsLayout := intent.(drivers.Layout)
	if !knowsLayout {
		layout = noIntent{}
	}
	whole, state := purposeOf(intent), State{}
	for _, c := range checks(exemptions{whole: whole}) {
		seen, err := c.read(ctx, device)
		switch {
		case errors.Is(err, getters.ErrUnsupported):
			state[c.name] = Record{Unsupported: err.Error()}
			continue
		case err != nil:
			state[c.name] = Record{Error: err.Error()}
			continue
		case c.name == "bgp" && !knowsLayout:
			state[c.name] = Record{Unsupported: "this driver cannot tell which sessions are configured"}
			continue
		case c.name == "bgp":
			seen.addMissingPeers(layout)
		case c.name == "mlag" && !whole.HasMLAG() && seen[peeringName].level == down:
			seen = nil
		}
		state[c.name] = seen.record(layout)
	}
	state.markPorts(layout)
	return state
}

func (r reading) addMissingPeers(layout drivers.Layout) {
	var established []drivers.Peer
	for _, p := range r {
		established = append(established, p.peer)
	}
	for _, peer := range layout.MissingPeers(established) {
		if _, isUp := r[peerName(peer)]; !isUp {
			r[peerName(peer)] = part{level: down}
		}
	}
}

func (r reading) record(layout drivers.Layout) Record {
	items := map[string]Item{}
	for name, p := range r {
		item := Item{
			Level: p.level, Why: p.why, Shut: p.shut, Unused: p.undescribed,
			Quiet: int(p.quiet.Seconds()), Keepalive: int(p.keepalive.Seconds()), Prefixes: map[drivers.Family]int{},
		}
		if p.port != "" {
			item.Port = layout.PortKey(p.port)
		}
		for family, routes := range p.families {
			item.Prefixes[family] = routes.count
		}
		items[name] = item
	}
	return Record{Items: items}
}

// markPorts adds what the config says of each link, and of what is on it.
func (s State) markPorts(layout drivers.Layout) {
	links, bundles := s["links"].Items, layout.Bundles()
	used, shut := map[string]bool{}, map[string]bool{}
	for _, link := range links {
		shut[link.Port] = link.Shut
	}
	for _, port := range layout.RoutedPorts() {
		used[port] = true
	}
	working := map[string]bool{}
	for member, bundle := range bundles {
		used[member], used[bundle] = true, true
		working[bundle] = working[bundle] || !shut[member]
	}
	isShut := func(port string) bool {
		parent, _, _ := strings.Cut(port, ".")
		hasMember, isBundle := working[parent]
		return isBundle && !hasMember || slices.ContainsFunc([]string{port, parent, bundles[parent]}, func(key string) bool { return shut[key] })
	}
	for name, link := range links {
		link.Bundle, link.Unused = bundles[link.Port], link.Level == down && (link.Unused && !used[link.Port] || isShut(link.Port))
		links[name] = link
	}
	for name, port := range s["mlag"].Items {
		port.Shut = port.Level == down && isShut(port.Port)
		s["mlag"].Items[name] = port
	}
}

func (i Item) part() part {
	s := session{quiet: time.Duration(i.Quiet) * time.Second, keepalive: time.Duration(i.Keepalive) * time.Second, families: map[drivers.Family]routes{}}
	for family, count := range i.Prefixes {
		s.families[family] = routes{count: count}
	}
	return part{level: i.Level, why: i.Why, session: s}
}
