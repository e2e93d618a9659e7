package locate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goproxy/internal/job"
	"goproxy/value"
)

func (f *fleet) notes(q Query, matches []Match) (notes []string) {
	has := func(role Role) bool {
		return slices.ContainsFunc(matches, func(m Match) bool { return m.Role == role })
	}
	if has(LastHop) {
		notes = append(notes, "A last hop is no edge port: only uplinks have learnt that MAC, and the host is somewhere behind this one.")
	}
	if has(OnlyARP) {
		notes = append(notes, "Where only ARP has a host, no MAC table does. It may have gone quiet: ping it, and ask again.")
	}
	if _, ok := q.embeddedMAC(); ok && len(matches) > 0 && !has(OwnRole) {
		notes = append(notes, "The MAC is the one that the address was made from (EUI-64).")
	}
	places := map[string][]string{}
	for _, id := range f.answered() {
		reply := f.replies[id]
		if reply.HasVLAN {
			places["VLAN "+q.Text] = append(places["VLAN "+q.Text], id)
		}
		for _, subnet := range value.Unique(reply.Subnets) {
			if len(matches) == 0 {
				places["Its subnet "+subnet] = append(places["Its subnet "+subnet], id)
			}
		}
	}
	for _, what := range slices.Sorted(maps.Keys(places)) {
		notes = append(notes, fmt.Sprintf("%s%s is on %s.", what, f.vlanNames(), strings.Join(job.FoldIDs(places[what]), ", ")))
	}
	return notes
}

// vlanNames returns, in brackets, what the devices call the VLAN that was asked for.
func (f *fleet) vlanNames() string {
	var names []string
	for _, id := range f.answered() {
		if name := f.replies[id].VLANName; name != "" {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return " (" + strings.Join(value.Unique(names), ", ") + ")"
}
