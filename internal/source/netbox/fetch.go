package netbox

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"goproxy/value"
)

// fetcher adds to a cache what it lacks of a selection.
type fetcher struct {
	*client
	cache *cache
	want  selection
}

func (f fetcher) fetch(ctx context.Context, names []string) error {
	for _, k := range f.want.kinds {
		if err := f.fetchNodes(ctx, k, names); err != nil {
			return err
		}
	}
	var nodes []*node
	for _, name := range names {
		if n, err := f.cache.node(f.want, name); err == nil {
			nodes = append(nodes, n)
		}
	}
	nodes = value.Unique(nodes)
	for _, step := range []struct {
		wanted bool
		fetch  func(context.Context, []*node) error
	}{
		{f.want.site, f.fetchSites}, {f.want.prefixes, f.fetchPrefixes}, {f.want.ports, f.fetchPorts}, {f.want.neighbours, f.fetchNeighbours},
	} {
		if !step.wanted {
			continue
		}
		if err := step.fetch(ctx, nodes); err != nil {
			return err
		}
	}
	return nil
}

func (f fetcher) fetchNodes(ctx context.Context, k kind, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return f.cache.named.has(f.want.nameKey(k, name)) })
	request := bulk[string]{endpoint: k.endpoint, query: f.want.filters, filter: "name", keys: names}
	return request.fetch(ctx, f.client, func(names []string, rows []row) error {
		f.addNodes(k, names, rows)
		return nil
	})
}

// addNodes takes rows as all that NetBox has under these names.
func (f fetcher) addNodes(k kind, names []string, rows []row) {
	named := groupBy(rows, func(r row) nameKey { return f.want.nameKey(k, r.Name) })
	for _, name := range names {
		key := f.want.nameKey(k, name)
		f.cache.named.add(key, value.Map(named[key], func(r row) *node { return newNode(k, r) }))
	}
}

func rowID(r row) int { return r.ID }

// byID hands take each id with its row, or with none if that is hidden.
func (f fetcher) byID(ctx context.Context, endpoint string, ids []int, take func(int, []row)) error {
	return bulk[int]{endpoint: endpoint, filter: "id", keys: ids}.fetch(ctx, f.client, func(ids []int, rows []row) error {
		found := groupBy(rows, rowID)
		for _, id := range ids {
			take(id, found[id])
		}
		return nil
	})
}

// missingSites returns the ids of the nodes' sites that are not known.
func missingSites(nodes []*node, isKnown func(int) bool) []int {
	ids := value.Unique(value.Map(nodes, func(n *node) int { return n.siteID }))
	return slices.DeleteFunc(ids, func(id int) bool { return id == 0 || isKnown(id) })
}

func (f fetcher) fetchSites(ctx context.Context, nodes []*node) error {
	return f.byID(ctx, "dcim/sites", missingSites(nodes, f.cache.sites.has), func(id int, rows []row) {
		found := site{record: pack(rows...)}
		if len(rows) > 0 {
			found.prefixCount = rows[0].PrefixCount
		}
		f.cache.sites.add(id, found)
	})
}

func (f fetcher) fetchPrefixes(ctx context.Context, nodes []*node) error {
	// A site that the token may not view is a valid filter all the same.
	request := bulk[int]{endpoint: "ipam/prefixes", filter: "site_id", keys: missingSites(nodes, f.cache.prefixes.has)}
	var take func([]int, []row) error
	take = func(sites []int, rows []row) error {
		bySite := map[int][]row{sites[0]: rows}
		if len(sites) > 1 {
			var err error
			if bySite, err = f.sortIntoSites(ctx, rows); err != nil {
				return err
			}
		}
		if len(bySite[0]) > 0 { // only a request for one site tells where those belong
			request := request
			request.keys, request.rows = sites, func(int) int { return pageSize }
			return request.fetch(ctx, f.client, take)
		}
		for _, id := range sites {
			f.cache.prefixes.add(id, pack(bySite[id]...))
		}
		return nil
	}
	return request.fetch(ctx, f.client, take)
}

// sortIntoSites groups prefixes by site. Since NetBox 4.2, a site also has those of its
// locations, which do not name it. They are under 0 if the token may not view the location.
func (f fetcher) sortIntoSites(ctx context.Context, prefixes []row) (map[int][]row, error) {
	scopes := groupBy(prefixes, func(r row) string { return r.ScopeType })
	var siteOf table[int, int]
	locations := value.Unique(value.Map(scopes["dcim.location"], func(r row) int { return r.ScopeID }))
	err := f.byID(ctx, "dcim/locations", locations, func(id int, rows []row) {
		if len(rows) > 0 {
			siteOf.add(id, rows[0].Site.ID)
		}
	})
	if err != nil && statusOf(err) != http.StatusForbidden {
		return nil, err
	}
	return groupBy(prefixes, func(r row) int {
		switch r.ScopeType {
		case "dcim.site":
			return r.ScopeID
		case "dcim.location":
			id, _ := siteOf.get(r.ScopeID)
			return id
		}
		return r.Site.ID
	}), nil
}

func (f fetcher) fetchPorts(ctx context.Context, all []*node) error {
	for _, k := range f.want.kinds {
		nodes := slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return n.kind != k || f.cache.ports.has(n.nodeKey) })
		found := map[*node]*ports{}
		for _, n := range nodes {
			found[n] = &ports{}
		}
		if err := f.fetchInterfaces(ctx, k, nodes, found); err != nil {
			return err
		}
		if err := f.fetchAddresses(ctx, k, nodes, found); err != nil {
			return err
		}
		for n, p := range found {
			f.cache.ports.add(n.nodeKey, p)
		}
	}
	return nil
}

func (f fetcher) fetchInterfaces(ctx context.Context, k kind, nodes []*node, into map[*node]*ports) error {
	request := bulk[*node]{endpoint: k.interfaces, filter: k.field + "_id", keys: nodes, rows: func(n *node) int { return n.interfaceCount }}
	return request.fetch(ctx, f.client, func(nodes []*node, rows []row) error {
		byOwner := groupBy(rows, func(r row) int { return r.ownerID() })
		for _, n := range nodes {
			p := into[n]
			p.interfaces = pack(byOwner[n.id]...)
			for _, r := range byOwner[n.id] {
				p.addressCount += r.AddressCount
				p.neighbours = append(p.neighbours, value.Map(r.Endpoints, func(end owner) int { return end.Device.ID })...)
			}
			p.neighbours = slices.DeleteFunc(value.Unique(p.neighbours), func(id int) bool { return id == 0 }) // such as a circuit
		}
		return nil
	})
}

func (f fetcher) fetchAddresses(ctx context.Context, k kind, nodes []*node, into map[*node]*ports) error {
	request := bulk[*node]{
		endpoint: "ipam/ip-addresses", filter: k.field + "_id", rows: func(n *node) int { return into[n].addressCount },
		keys: slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return into[n].interfaces.count == 0 }),
	}
	return request.fetch(ctx, f.client, func(nodes []*node, rows []row) error {
		byOwner := groupBy(rows, func(r row) int { return r.Interface.ownerID() })
		for _, n := range nodes {
			p := into[n]
			p.addresses, p.hasAddresses = pack(byOwner[n.id]...), len(byOwner[n.id]) > 0
			if p.hasAddresses || !n.leadsChassis {
				continue
			}
			ofMembers, err := f.page(ctx, request.endpoint, url.Values{request.filter: {strconv.Itoa(n.id)}, "limit": {"1"}})
			if err != nil {
				return err
			}
			p.hasAddresses = *ofMembers.Count > 0
		}
		return nil
	})
}

func (f fetcher) fetchNeighbours(ctx context.Context, nodes []*node) error {
	var ids []int
	for _, n := range nodes {
		p, _ := f.cache.ports.get(n.nodeKey)
		ids = append(ids, p.neighbours...)
		if n.kind == deviceKind() { // most neighbours are in the fleet
			f.cache.neighbours.add(n.id, n.record)
		}
	}
	ids = slices.DeleteFunc(value.Unique(ids), f.cache.neighbours.has)
	return f.byID(ctx, deviceKind().endpoint, ids, func(id int, rows []row) { f.cache.neighbours.add(id, pack(rows...)) })
}
