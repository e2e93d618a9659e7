package cisco

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"goproxy/drivers/internal/intent"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

const noDefaultFamily = "no bgp default ipv4-unicast"

// iosBGP is "router bgp" on IOS, which spreads a neighbour's lines over the router and its address families.
type iosBGP struct {
	named       map[iosName]intent.Neighbor
	deactivated map[iosName]bool
	templates   map[string]intent.Neighbor
	// homes has the VRF of each peer group, and ranges the group of each listen range.
	homes         map[string]string
	ranges        map[netip.Prefix]string
	activatesIPv4 bool
}

// iosName is that of a neighbour or a peer group.
type iosName struct{ vrf, name string }

func readIOS(router *conftree.Section) iosBGP {
	bgp := iosBGP{
		named: map[iosName]intent.Neighbor{}, deactivated: map[iosName]bool{}, templates: map[string]intent.Neighbor{},
		homes: map[string]string{}, ranges: map[netip.Prefix]string{}, activatesIPv4: !router.Has(noDefaultFamily),
	}
	bgp.read(router, parse.DefaultVRF)
	return bgp
}

func (bgp iosBGP) read(section *conftree.Section, vrf string) {
	key := func(name string) iosName {
		_, printed, _ := staticPeer(name)
		return iosName{vrf, cmp.Or(printed, name)}
	}
	for child := range section.All() {
		switch w, f := conftree.Keywords(child.Line), strings.Fields(child.Line); {
		case w.Like("address-f/amily * vrf *", "address-f/amily * * vrf *"):
			bgp.read(child, f[slices.Index(w, "vrf")+1])
		case w.Like("address-f/amily"):
			bgp.read(child, vrf)
		case w.Like("template peer-session *"):
			bgp.templates[f[2]] = withSection(intent.Neighbor{}, child)
		case w.Like("bgp listen range * peer-group *"):
			if prefix, err := netip.ParsePrefix(f[3]); err == nil {
				bgp.ranges[prefix.Masked()] = f[5]
			}
		case w.Like("neighbor * peer-group $"):
			bgp.homes[f[1]] = vrf
		case w.Like("neighbor * *"):
			bgp.named[key(f[1])] = withSetting(bgp.named[key(f[1])], f[2:])
			if w.Like("neighbor * activate") { // the section names the family
				bgp.named[key(f[1])] = bgp.named[key(f[1])].Need(strings.Fields(section.Line))
			}
		case w.Like("no neighbor * activate"):
			bgp.deactivated[key(f[2])] = true
		}
	}
}

// addIOS ignores the lines of a neighbour or group that has lost the one that
// creates it. The device drops them with it, but an estimate does not.
func (b bgpReader) addIOS(bgp iosBGP) {
	for name, template := range bgp.templates {
		b.groups["peer-session "+name] = template
	}
	for name, vrf := range bgp.homes {
		group := bgp.named[iosName{vrf, name}]
		group.Activated = false // a member may override that, so it is settled below
		b.groups["peer-group "+name] = group
	}
	for key, n := range bgp.named {
		if address, printed, ok := staticPeer(key.name); ok && (n.RemoteAS != "" || n.Group != "") {
			// The text of a replace need not have the line that the device adds by itself.
			byDefault := key.vrf != parse.DefaultVRF || address.Is4() && bgp.activatesIPv4
			byGroup := bgp.named[iosName{key.vrf, strings.TrimPrefix(n.Group, "peer-group ")}].Activated
			n.Printed, n.Activated = printed, n.Activated || (byDefault || byGroup) && !bgp.deactivated[key]
			b.router(key.vrf).Static[address] = n
		}
	}
	for prefix, group := range bgp.ranges { // a range is in the VRF of its group, wherever it is printed
		b.router(cmp.Or(bgp.homes[group], parse.DefaultVRF)).Ranges[prefix] = intent.Neighbor{Group: "peer-group " + group}
	}
}
