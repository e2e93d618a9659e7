package netbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/value"
)

// pillar is an entry of ext_pillar.
type pillar struct {
	*source
	path       []string // of the keys that the data goes under
	givesLogin bool
	username   string
}

// OpenPillar opens an entry of ext_pillar, whose settings are f.
func OpenPillar(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	token := readToken(h, f.Get("api_token"))
	// api_query_result_limit is only the size of Salt's pages, which has no bearing on the result.
	f.Only(commonKeys("api_url", "api_token", "api_query_result_limit", "destination_pillar_key", "devices", "virtual_machines", "interfaces",
		"interface_ips", "connected_devices", "site_details", "site_prefixes", "proxy_return", "proxy_username", allowHiddenKey)...)
	api := readURL(h, f.Get("api_url")) + "/"
	if token == "" {
		f.Get("api_token").Failf("must be set")
	}
	p := &pillar{
		path:       strings.Split(cmp.Or(f.Get("destination_pillar_key").Text(), "netbox"), ":"),
		givesLogin: f.Get("proxy_return").FlagOr(true), username: f.Get("proxy_username").Text(),
	}
	var err error
	if p.source, err = openSource(h, f, api, token, readSelection(f)); err != nil {
		return nil, err
	}
	return func() external.PillarView {
		v := p.view()
		return external.PillarView{Read: func(ctx context.Context, q external.Query) (*value.Dict, error) { return p.read(ctx, v, q) }}
	}, nil
}

func readSelection(f fields.Field) selection {
	// Salt drops the interfaces unless it has put addresses on them.
	s := selection{
		ports: f.Get("interface_ips").Flag(), neighbours: f.Get("connected_devices").Flag(), allowHidden: f.Get(allowHiddenKey).Flag(),
		site: f.Get("site_details").FlagOr(true), prefixes: f.Get("site_prefixes").FlagOr(true),
	}
	if f.Get("devices").FlagOr(true) {
		s.kinds = append(s.kinds, deviceKind())
	}
	if f.Get("virtual_machines").Flag() {
		s.kinds = append(s.kinds, machineKind())
	}
	switch interfaces := f.Get("interfaces").Flag(); {
	case len(s.kinds) == 0:
		f.Get("devices").Failf("and virtual_machines cannot both be false")
	case s.ports && !interfaces && !s.neighbours:
		f.Get("interface_ips").Failf("needs interfaces: true")
	case s.neighbours && !s.ports:
		f.Get("connected_devices").Failf("needs interface_ips: true")
	}
	return s
}

func (p *pillar) read(ctx context.Context, v *view, q external.Query) (*value.Dict, error) {
	if q.ID == "" || q.ID == "*" { // the pillar of no device, or of the master
		return nil, nil
	}
	d, err := v.device(ctx, q)
	if errors.Is(err, ErrUnknown) {
		return nil, fmt.Errorf("%w, '%s'; add it there, let the token view it, or list it in %s", err, q.ID, optionalKey)
	}
	if d == nil {
		return nil, err
	}
	if login := p.platforms.login(d.node); p.givesLogin && login != nil {
		if p.username != "" {
			login.Set("username", p.username)
		}
		q.SuggestLogin(login)
	}
	want := p.want
	if q.LoginOnly {
		want = want.recordsOnly()
	}
	nested, err := d.value(want)
	for _, key := range slices.Backward(p.path) {
		nested = value.NewDict(key, nested)
	}
	return nested, err
}

// value returns the device as Salt's pillar has it.
func (d *device) value(want selection) (*value.Dict, error) {
	var u unpacker
	record := u.one(d.record)
	record.Set("node_type", d.kind.nodeType)
	if interfaces := u.all(d.ports.interfaces); len(interfaces) > 0 {
		for _, port := range interfaces {
			port.Delete(d.kind.field)
		}
		if d.ports.hasAddresses {
			assign(u.all(d.ports.addresses), interfaces)
		}
		record.Set("interfaces", value.ListOf(interfaces))
	}
	if d.site.record.count > 0 {
		record.Set("site", u.one(d.site.record))
	}
	if site, ok := record.Get("site").(*value.Dict); ok && want.prefixes {
		prefixes := u.all(d.prefixes)
		for _, prefix := range prefixes {
			prefix.Delete("site")
			prefix.Delete("scope")
		}
		site.Set("prefixes", value.ListOf(prefixes))
	}
	if want.neighbours {
		neighbours := &value.Dict{}
		for i, neighbour := range d.neighbours {
			if neighbour.count > 0 {
				neighbours.Set(d.ports.neighbours[i], u.one(neighbour))
			}
		}
		record.Set("connected_devices", neighbours)
	}
	return record, u.err
}

// assign gives each interface the list of its addresses.
func assign(addresses, interfaces []*value.Dict) {
	lists := map[string]*value.List{}
	for _, port := range interfaces {
		list := value.NewList()
		lists[value.Str(port.Get("id"))] = list
		port.Set("ip_addresses", list)
	}
	for _, address := range addresses {
		id, _ := address.Delete("assigned_object_id")
		address.Delete("assigned_object_type")
		address.Delete("assigned_object")
		if list := lists[value.Str(id)]; list != nil {
			list.Append(address)
		}
	}
}
