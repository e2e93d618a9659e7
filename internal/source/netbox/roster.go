package netbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"goproxy/internal/source/external"
	"goproxy/value"
)

// roster is salt-sproxy's: the devices that match the filters under the key `netbox`.
type roster struct {
	*source
	filters  filters
	checkIDs func([]string) error
	lastIDs  atomic.Pointer[[]string]
}

// OpenRoster opens the roster. checkIDs refuses a name that cannot be an id.
func OpenRoster(ctx context.Context, h *external.Host, checkIDs func([]string) error) (external.Roster, error) {
	f := h.Setting(ctx, "netbox")
	token := readToken(h, f.Get("token"))
	f.Only(commonKeys("url", "token", "filters", "keyfile")...) // the last is for the secrets that NetBox had before 3.0
	api := readURL(h, f.Get("url")) + "/api/"
	r := &roster{filters: readFilters(f.Get("filters")), checkIDs: checkIDs}
	var err error
	if r.source, err = openSource(h, f, api, token, selection{kinds: []kind{deviceKind()}, filters: r.filters.query()}); err != nil {
		return nil, err
	}
	r.beforeFetch = r.checkFilters
	if r.want.filters.Has("name") {
		r.beforeFetch = r.listInstead
	}
	return func() external.RosterView { return rosterView{r, r.view()} }, nil
}

func (r *roster) checkFilters(ctx context.Context, c *cache, _ []string) error {
	_, err := c.checked.Get(ctx, struct{}{}, func() (bool, error) { return true, r.filters.check(ctx, &r.server.client) })
	return err
}

// listInstead answers for ids from the whole roster. To NetBox, one more name would widen the filter on names.
func (r *roster) listInstead(ctx context.Context, c *cache, ids []string) error {
	_, err := r.list(ctx, c)
	if err == nil {
		fetcher{cache: c, want: r.want}.addNodes(deviceKind(), ids, nil)
	}
	return err
}

// list returns the names of all devices, and leaves their records in the cache.
func (r *roster) list(ctx context.Context, c *cache) ([]string, error) {
	return c.roster.Get(ctx, struct{}{}, func() ([]string, error) {
		if err := r.checkFilters(ctx, c, nil); err != nil {
			return nil, err
		}
		rows, err := r.server.list(ctx, deviceKind().endpoint, r.want.filters)
		if err != nil {
			return nil, err
		}
		names := value.Map(slices.DeleteFunc(slices.Clone(rows), r.leavesOut), func(r row) string { return r.Name })
		if len(names) == 0 { // or the next inventory would pass for the fleet
			return nil, errors.New("NetBox shows no device that matches netbox:filters; check them, and what the token may view")
		}
		fetcher{cache: c, want: r.want}.addNodes(deviceKind(), names, rows)
		return value.Unique(names), nil
	})
}

// leavesOut reports whether a device is one such as "Patch panel 1". A switch with such a name stays, so that the user is told.
func (r *roster) leavesOut(device row) bool {
	return device.Name == "" || r.platforms.driver(device.Platform.Slug) == "" && r.checkIDs([]string{device.Name}) != nil
}

type rosterView struct {
	roster *roster
	*view
}

func (v rosterView) IDs(ctx context.Context, q external.Query) (ids []string, _ error) {
	c, err := v.pin(ctx)
	if err == nil {
		isListed := func() bool { return c.roster.Cached(struct{}{}) != nil }
		err = v.attempt(ctx, isListed, func() error {
			_, err := v.roster.list(ctx, c)
			return v.server.record(ctx, err)
		})
	}
	if err == nil {
		listed := c.roster.Cached(struct{}{})
		v.roster.lastIDs.Store(listed)
		return slices.Clone(*listed), nil
	}
	if last := v.roster.lastIDs.Load(); last != nil && ctx.Err() == nil {
		q.Stale(err)
		return slices.Clone(*last), nil
	}
	return nil, fmt.Errorf("the roster 'netbox': %w", err)
}

func (v rosterView) Entry(ctx context.Context, q external.Query) (_ external.Entry, listed bool, _ error) {
	q.LoginOnly = true // the roster has only records
	d, err := v.device(ctx, q)
	switch {
	case errors.Is(err, ErrUnknown):
		err = fmt.Errorf("%w, '%s', that matches netbox:filters; if it needs none, list it in netbox:%s", err, q.ID, optionalKey)
	case d != nil && d.name != q.ID:
		err = fmt.Errorf("%w, '%s'; did you mean %q?", ErrUnknown, q.ID, d.name)
	case d != nil:
		var u unpacker
		entry := external.Entry{Grains: value.NewDict("netbox", withoutURLs(u.one(d.record))), Login: v.platforms.login(d.node)}
		if err = u.err; err == nil {
			return entry, true, nil
		}
	}
	if err != nil {
		err = fmt.Errorf("the roster 'netbox': %w", err)
	}
	return external.Entry{}, false, err
}

// withoutURLs removes the key `url` as salt-sproxy does: from nested mappings, and not from those in lists.
func withoutURLs(record *value.Dict) *value.Dict {
	record.Delete("url")
	for _, v := range record.All() {
		if nested, ok := v.(*value.Dict); ok {
			withoutURLs(nested)
		}
	}
	return record
}
