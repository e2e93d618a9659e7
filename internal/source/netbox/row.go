package netbox

import (
	"cmp"
	"fmt"

	"github.com/klauspost/compress/snappy"

	"goproxy/value"
)

// row is an object of any type, with the few fields by which objects are put together.
type row struct {
	ID   int
	Name string
	raw  []byte

	// of a device or a virtual machine
	Site           ref // also of a location, and of a prefix before NetBox 4.2
	Platform       struct{ Slug string }
	PrimaryIP      struct{ Address string } `json:"primary_ip"`
	InterfaceCount int                      `json:"interface_count"`
	VirtualChassis struct{ Master ref }     `json:"virtual_chassis"`

	// of an interface
	owner
	AddressCount int     `json:"count_ipaddresses"`
	Endpoints    []owner `json:"connected_endpoints"`

	// of an address
	Interface owner `json:"assigned_object"`

	// of a prefix
	ScopeType string `json:"scope_type"`
	ScopeID   int    `json:"scope_id"`

	// of a site
	PrefixCount int `json:"prefix_count"`
}

// ref is a nested object. Its id is 0 if it is null.
type ref struct{ ID int }

// owner is what an interface belongs to.
type owner struct {
	Device         ref
	VirtualMachine ref `json:"virtual_machine"`
}

func (o owner) ownerID() int { return cmp.Or(o.Device.ID, o.VirtualMachine.ID) }

func groupBy[K comparable](rows []row, key func(row) K) map[K][]row {
	groups := map[K][]row{}
	for _, r := range rows {
		groups[key(r)] = append(groups[key(r)], r)
	}
	return groups
}

// packed is rows as compressed JSON. As values, a fleet's interfaces would take a hundred times the memory.
type packed struct {
	count int
	data  string
}

func pack(rows ...row) packed {
	text := []byte{'['}
	for i, r := range rows {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, r.raw...)
	}
	return packed{len(rows), string(snappy.Encode(nil, append(text, ']')))}
}

// unpacker turns rows into values, which are the caller's to change, and remembers the first error.
type unpacker struct{ err error }

func (u *unpacker) all(p packed) []*value.Dict {
	if p.count == 0 {
		return nil
	}
	text, unpackErr := snappy.Decode(nil, []byte(p.data))
	list, err := value.ParseJSON(string(text))
	if err = cmp.Or(unpackErr, err); err != nil {
		u.err = cmp.Or(u.err, fmt.Errorf("reading NetBox's reply: %w", err))
	}
	return value.Map(value.Members(list), func(v any) *value.Dict { return v.(*value.Dict) }) // each has had an id
}

func (u *unpacker) one(p packed) *value.Dict {
	if all := u.all(p); len(all) > 0 {
		return all[0]
	}
	return &value.Dict{}
}
