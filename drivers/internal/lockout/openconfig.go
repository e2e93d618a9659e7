package lockout

import (
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
	"goproxy/value"
)

// JudgePath adds to risk what a gNMI Set does at one OpenConfig path, given as its elements, each followed by its keys.
// An updated leaf has its value at the end, and a path that is deleted or replaced has none.
func (g *Guard) JudgePath(risk *drivers.Risk, path []string) {
	w := conftree.Words(value.Map(path, strings.ToLower))
	inTheWay, subject := true, "the path /"+strings.Join(path[:min(len(path), 2)], "/")
	port := w.Match("interfaces interface *", "acl|lacp|stp interfaces interface *", "network-instances network-instance * interfaces interface *")
	object := w.Match("acl acl-sets acl-set *", "routing-policy policy-definitions policy-definition *", "routing-policy defined-sets prefix-sets prefix-set *")
	leaf := w[max(slices.Index(w, "config"), 0):]
	switch {
	case leaf.Like("config description|name|load-interval", "config enabled true", "config status active", "config vlan-id *"),
		w.Like("lldp|qos|sampling", "system config|ntp|dns|logging|clock", "system aaa accounting"):
		return
	case port > 0:
		name := strings.TrimSuffix(path[port-1], ".0")
		inTheWay, subject = !w[port:].Like("name|id *") && g.portLevel(name) == mayCut, "interface "+name
	case object > 0:
		inTheWay, subject = g.objectLevel(w[object-1]) == mayCut, "the ACL or policy "+path[object-1]
	case w.Like("system aaa authentication users user *"):
		inTheWay, subject = path[5] == g.access.Username, "the user "+path[5]
	case w.Like("network-instances network-instance * vlans vlan #"):
		vlan, _ := strconv.Atoi(w[5])
		inTheWay, subject = g.svis[vlan] > harmless && !w[6:].Like("vlan-id *"), "the SVI's vlan "+w[5]
	case w.Like("network-instances network-instance *"):
		at := slices.Index(w, "neighbor")
		isNewPeer := at > 0 && at+1 < len(w) && !g.neighbors[w[at+1]]
		isKey := w[3:].Like("name *", "protocols protocol * * identifier|name *")
		inTheWay, subject = g.vrfs[path[2]] && !isNewPeer && !isKey, "the routing of the VRF "+path[2]
	}
	risk.Add(subject, inTheWay)
}
