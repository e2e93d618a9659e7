package netbox

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/salt/fields"
	"goproxy/value"
)

// filters are the roster's. NetBox ignores one that it does not know, and the fleet would then be all its devices.
type filters []filter

type filter struct {
	name   string
	values []string
	// ignored is the error for the case that NetBox ignores it.
	ignored error
}

func readFilters(f fields.Field) (all filters) {
	for _, member := range f.Members() {
		items := []fields.Field{member}
		if _, isList := member.Value.(*value.List); isList {
			items = member.Items()
		}
		switch member.Name() {
		case "limit", "offset", "start", "ordering", "brief", "fields", "omit", "exclude", "format":
			member.Failf("is no filter; remove it")
		case "filter", "filter_id":
			member.Failf("names a saved filter, which NetBox ignores once it is gone; write its filters here")
		}
		if len(items) == 0 {
			member.Failf("is empty, so NetBox would ignore it")
		}
		advice := "check its name; a yes-or-no filter takes only true or false"
		if len(items) > 1 {
			advice = "check its name, and that it takes a list"
		}
		all = append(all, filter{member.Name(), value.Map(items, filterValue), member.Errorf("would be ignored by NetBox; %s", advice)})
	}
	return all
}

func filterValue(f fields.Field) string {
	if flag, isFlag := f.Value.(bool); isFlag {
		return strconv.FormatBool(flag)
	}
	if value.IsMutable(f.Value) {
		f.Failf("must be one value or a list of values")
	}
	text := value.Text(f.Value)
	if strings.TrimSpace(text) == "" {
		f.Failf("is empty, so NetBox would ignore it; for 'has none', write 'null' in quotes")
	}
	return text
}

func (all filters) query() url.Values {
	query := url.Values{}
	for _, f := range all {
		query[f.name] = f.values
	}
	return query
}

// check refuses a filter that NetBox would ignore. NetBox's schema would not do for that:
// it takes many seconds to make, and lacks the custom fields.
//
// Instead each filter is given a value that none takes. NetBox then names all that it knows, but for those that
// take yes or no. In a list the wrong value comes first, since a filter that takes only one reads the last.
func (all filters) check(ctx context.Context, c *client) error {
	if len(all) == 0 {
		return nil
	}
	query := url.Values{"limit": {"1"}}
	for _, f := range all {
		query[f.name] = append([]string{"\x00"}, f.values[1:]...)
	}
	_, err := c.page(ctx, deviceKind().endpoint, query)
	known := complaintsOf(err)
	if err != nil && (statusOf(err) != http.StatusBadRequest || len(known) == 0) {
		return err
	}
	for _, f := range all {
		if _, isKnown := known[f.name]; !isKnown {
			if err := f.checkFlag(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFlag refuses a filter unless it takes yes or no, in which case no device matches both.
func (f filter) checkFlag(ctx context.Context, c *client) error {
	if len(f.values) > 1 || !slices.Contains([]string{"true", "false", "True", "False"}, f.values[0]) {
		return f.ignored
	}
	query := url.Values{"limit": {"1"}, "brief": {"true"}}
	for _, answer := range []string{"true", "false"} {
		p, err := c.page(ctx, deviceKind().endpoint, with(query, f.name, answer))
		if err != nil || len(p.Results) == 0 {
			return err
		}
		rows, err := readRows(p.Results)
		if err != nil {
			return c.explain(deviceKind().endpoint, err)
		}
		query.Set("id", strconv.Itoa(rows[0].ID))
	}
	return f.ignored
}
