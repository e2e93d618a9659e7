package netbox

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/lazy"
	"goproxy/internal/parallel"
)

// kind is devices or virtual machines.
type kind struct {
	nodeType             string // as Salt calls it
	endpoint, interfaces string
	field                string // by which an interface names its owner
}

func deviceKind() kind { return kind{"device", "dcim/devices", "dcim/interfaces", "device"} }

func machineKind() kind {
	return kind{"virtual-machine", "virtualization/virtual-machines", "virtualization/interfaces", "virtual_machine"}
}

// selection is what a pillar or the roster wants of each device.
type selection struct {
	kinds                             []kind
	filters                           url.Values
	ports, neighbours, site, prefixes bool
	allowHidden                       bool
}

// recordsOnly leaves out all that a login does not need.
func (s selection) recordsOnly() selection { return selection{kinds: s.kinds, filters: s.filters} }

// cache is what has been fetched of one state of NetBox. It only grows.
type cache struct {
	named      table[nameKey, []*node]
	ports      table[nodeKey, *ports]
	neighbours table[int, packed] // this and the next are empty if the object is hidden
	sites      table[int, site]
	prefixes   table[int, packed] // by site

	// The configuration has one roster, so these need no key.
	roster  lazy.Cache[struct{}, []string]
	checked lazy.Cache[struct{}, bool]

	bulkTurn parallel.Slots // full while many devices are fetched

	singleLogins, singleDevices burst
}

func newCache() *cache { return &cache{bulkTurn: make(parallel.Slots, 1)} }

type nameKey struct{ endpoint, filters, name string }

// nameKey ignores case, as NetBox's filter does.
func (s selection) nameKey(k kind, name string) nameKey {
	return nameKey{k.endpoint, s.filters.Encode(), strings.ToUpper(name)}
}

type nodeKey struct {
	kind kind
	id   int
}

// node is a device or a virtual machine.
type node struct {
	nodeKey
	name, platform, address string
	siteID, interfaceCount  int
	leadsChassis            bool
	record                  packed
}

func newNode(k kind, r row) *node {
	return &node{
		nodeKey: nodeKey{k, r.ID}, name: r.Name, platform: r.Platform.Slug, address: r.PrimaryIP.Address,
		siteID: r.Site.ID, interfaceCount: r.InterfaceCount, leadsChassis: r.VirtualChassis.Master.ID == r.ID, record: pack(r),
	}
}

// String is the node's value in a filter.
func (n *node) String() string { return fmt.Sprint(n.id) }

// ports are a node's interfaces, and what hangs on them.
type ports struct {
	interfaces, addresses packed
	addressCount          int  // by the interfaces' word
	hasAddresses          bool // which the master of a virtual chassis has if any member has
	neighbours            []int
}

type site struct {
	record      packed
	prefixCount int
}

// device is all that a selection has of one id. What it does not want is left zero.
type device struct {
	*node
	ports      ports
	neighbours []packed
	site       site
	prefixes   packed
}

// node returns the one node of a name.
func (c *cache) node(s selection, name string) (*node, error) {
	var found []*node
	for _, k := range s.kinds {
		nodes, ok := c.named.get(s.nameKey(k, name))
		if !ok {
			return nil, errNotFetched
		}
		found = append(found, nodes...)
	}
	switch len(found) {
	case 0:
		return nil, ErrUnknown
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%w: %s %d and %s %d; rename one", ErrAmbiguous, found[0].kind.nodeType, found[0].id, found[1].kind.nodeType, found[1].id)
}

// device puts a device together from what has been fetched.
func (c *cache) device(s selection, name string) (*device, error) {
	n, err := c.node(s, name)
	if err != nil {
		return nil, err
	}
	d, whole := &device{node: n}, true
	if s.ports {
		if p := need(&c.ports, n.nodeKey, &whole); whole {
			d.ports = *p
		}
	}
	if s.neighbours {
		for _, id := range d.ports.neighbours {
			d.neighbours = append(d.neighbours, need(&c.neighbours, id, &whole))
		}
	}
	if s.site && n.siteID != 0 {
		d.site = need(&c.sites, n.siteID, &whole)
	}
	if s.prefixes && n.siteID != 0 {
		d.prefixes = need(&c.prefixes, n.siteID, &whole)
	}
	if !whole {
		return nil, errNotFetched
	}
	if err := d.checkShown(s); err != nil {
		return nil, err
	}
	return d, nil
}

func need[K comparable, V any](t *table[K, V], key K, whole *bool) V {
	v, ok := t.get(key)
	*whole = *whole && ok
	return v
}

// checkShown compares the lists with NetBox's counts, which no permission narrows.
// A template that misses an interface or an address would take it off the switch.
func (d *device) checkShown(s selection) error {
	short := func(what string, shown, counted int) error {
		return fmt.Errorf("%w: it shows %d of %d %s; let the token view them all, or set %s: true", ErrHidden, shown, counted, what, allowHiddenKey)
	}
	shownNeighbours := len(slices.DeleteFunc(slices.Clone(d.neighbours), func(p packed) bool { return p.count == 0 }))
	switch {
	case s.site && d.siteID != 0 && d.site.record.count == 0:
		return fmt.Errorf("%w: it does not show the site; let the token view it, or set site_details: false", ErrHidden)
	case s.allowHidden:
	case s.ports && d.ports.interfaces.count < d.interfaceCount:
		return short("interfaces", d.ports.interfaces.count, d.interfaceCount)
	case d.ports.addresses.count < d.ports.addressCount:
		return short("addresses", d.ports.addresses.count, d.ports.addressCount)
	case s.prefixes && d.prefixes.count < d.site.prefixCount:
		return short("prefixes of the site", d.prefixes.count, d.site.prefixCount)
	case shownNeighbours < len(d.neighbours):
		return short("connected devices", shownNeighbours, len(d.neighbours))
	}
	return nil
}

// table is a map for concurrent use. The zero table is ready.
type table[K comparable, V any] struct{ rows sync.Map }

func (t *table[K, V]) get(key K) (V, bool) {
	found, _ := t.rows.Load(key)
	v, ok := found.(V)
	return v, ok
}

func (t *table[K, V]) has(key K) bool {
	_, ok := t.get(key)
	return ok
}

// add keeps the value that a key has, since a job may have seen it.
func (t *table[K, V]) add(key K, v V) { t.rows.LoadOrStore(key, v) }

func (t *table[K, V]) set(key K, v V) { t.rows.Store(key, v) }
