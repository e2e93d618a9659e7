// Package farend stands in for the devices around a simulated switch. Each is taken to be set
// up for what the switch's config first said of it, and stays so until it leaves that config.
package farend

import "cmp"

// Terms are what two ends must agree on, such as their AS numbers, by the name of the far one.
type Terms map[string]string

// Meet returns the terms of the far ends that a config has. It is called before that config changes.
func (t Terms) Meet(configured Terms) Terms {
	met := Terms{}
	for name, terms := range configured {
		met[name] = cmp.Or(t[name], terms)
	}
	return met
}

// Accepts reports whether a far end agrees to some terms. A new one does.
func (t Terms) Accepts(name, terms string) bool { return cmp.Or(t[name], terms) == terms }
