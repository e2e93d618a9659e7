// Package farend stands in for the devices around a simulated switch. Each keeps the settings that the
// switch's config first expected of it, until it is removed from that config. A later change is a mismatch.
package farend

import (
	"cmp"
	"net/netip"
)

// Settings are what two ends must agree on, such as their AS numbers, by the name of the far one.
type Settings map[string]string

// Remember returns the settings of the far ends that a config has. It is called before that config changes.
func (known Settings) Remember(configured Settings) Settings {
	kept := Settings{}
	for name, settings := range configured {
		kept[name] = cmp.Or(known[name], settings)
	}
	return kept
}

// Accepts reports whether a far end agrees to some settings. A new one does.
func (known Settings) Accepts(name, settings string) bool {
	return cmp.Or(known[name], settings) == settings
}

// A Peer is a BGP neighbour in the config, with what it inherits.
type Peer struct {
	VRF, Group        string
	Address           netip.Addr
	LocalAS, RemoteAS string
	Shut              bool
}

func (p Peer) name() string     { return p.VRF + " " + p.Address.String() }
func (p Peer) settings() string { return p.LocalAS + " " + p.RemoteAS }

// SettingsOf returns the AS numbers that each peer must agree to.
func SettingsOf(peers []Peer) Settings {
	settings := Settings{}
	for _, p := range peers {
		settings[p.name()] = p.settings()
	}
	return settings
}

// Establishes reports whether a session comes up, provided that the peer can be reached.
func (known Settings) Establishes(p Peer) bool {
	return !p.Shut && known.Accepts(p.name(), p.settings())
}

// Address returns the lowest host of a subnet other than own. It is not valid if the subnet has no room.
func Address(own netip.Prefix) netip.Addr {
	host := own.Masked().Addr()
	if own.Bits() < host.BitLen()-1 {
		host = host.Next()
	}
	if host == own.Addr() {
		host = host.Next()
	}
	if !own.Contains(host) {
		return netip.Addr{}
	}
	return host
}
