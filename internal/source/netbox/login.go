package netbox

import (
	"net/netip"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
	"goproxy/value"
)

// platforms are the user's drivers for the slugs of platforms, in the order written.
type platforms []struct{ pattern, driver string }

func readPlatforms(f fields.Field) (p platforms) {
	for _, member := range f.Members() {
		p = append(p, struct{ pattern, driver string }{member.Name(), member.Text()})
	}
	return p
}

// driver returns "" for a platform that it does not know.
func (p platforms) driver(slug string) string {
	if slug == "" {
		return ""
	}
	for _, entry := range p {
		if data.Glob(entry.pattern, slug) {
			return entry.driver
		}
	}
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(slug)) {
	case "eos", "aristaeos", "ceos", "veos":
		return "eos"
	case "nxos", "cisconxos":
		return "nxos"
	case "ios", "iosxe", "ciscoios", "ciscoiosxe", "ciscoxe":
		return "ios"
	case "junos", "juniperjunos":
		return "junos"
	}
	return ""
}

// login returns what NetBox knows of a node's `proxy:` map, or nil if it has no primary address.
func (p platforms) login(n *node) *value.Dict {
	address, err := netip.ParsePrefix(n.address)
	if err != nil {
		return nil
	}
	login := value.NewDict("host", address.Addr().String())
	if driver := p.driver(n.platform); driver != "" {
		login.Set("driver", driver)
	}
	login.Set("proxytype", "napalm")
	return login
}
