package netbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"goproxy/internal/parallel"
)

const (
	// pageSize is the most that NetBox gives by default. It may be set to give less.
	pageSize = 1000
	// maxURL stays below the 4,094 bytes of a request line that NetBox's gunicorn takes.
	maxURL = 3800
	// listAttempts is how often a list is begun that edits keep shifting.
	listAttempts = 3
)

var errShifted = errors.New("the list kept changing while its pages were read; try again when the edits have ended")

// list returns all rows that match a query, in NetBox's order.
func (c *client) list(ctx context.Context, endpoint string, query url.Values) (rows []row, err error) {
	for range listAttempts {
		if rows, err = c.listOnce(ctx, endpoint, query); !errors.Is(err, errShifted) {
			return rows, err
		}
	}
	return nil, c.explain(endpoint, err)
}

// listOnce pages by offset, since paging by key would lose the order in which templates print. Each page begins with
// the last row of the one before. If it does not, an edit has shifted the rows, even if their number is the same.
func (c *client) listOnce(ctx context.Context, endpoint string, query url.Values) (rows []row, _ error) {
	query = with(query, "limit", strconv.Itoa(pageSize))
	seen, count := map[int]bool{}, 0
	for {
		p, err := c.page(ctx, endpoint, query)
		if err != nil {
			return nil, err
		}
		if *p.Count > maxRows {
			return nil, c.explain(endpoint, fmt.Errorf("the list has %d rows, and the limit is %d", *p.Count, maxRows))
		}
		added, err := readRows(p.Results)
		if err != nil {
			return nil, c.explain(endpoint, err)
		}
		if len(rows) > 0 {
			if *p.Count != count || len(added) == 0 || added[0].ID != rows[len(rows)-1].ID {
				return nil, errShifted
			}
			added = added[1:]
		}
		for _, r := range added {
			seen[r.ID] = true
		}
		rows, count = append(rows, added...), *p.Count
		switch {
		case len(seen) != len(rows), len(rows) > count, len(rows) < count && len(added) == 0:
			return nil, errShifted
		case len(rows) == count:
			return rows, nil
		}
		query.Set("offset", strconv.Itoa(len(rows)-1))
	}
}

func readRows(results []json.RawMessage) ([]row, error) {
	rows := make([]row, len(results))
	for i, raw := range results {
		if json.Unmarshal(raw, &rows[i]) != nil || rows[i].ID == 0 {
			return nil, errNotAPI
		}
		rows[i].raw = raw
	}
	return rows, nil
}

// bulk is a list whose filter has so many values that it may take several requests.
type bulk[K any] struct {
	endpoint string
	query    url.Values // other filters
	filter   string
	keys     []K
	// rows, if it is set, foretells how many a key has, so that each request can fit one page.
	rows func(K) int
}

// fetch hands take each batch of keys with its rows, from several goroutines. It stops at the first error.
func (b bulk[K]) fetch(ctx context.Context, c *client, take func([]K, []row) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	parallel.Each(b.batches(maxURL-len(c.api+b.endpoint+b.query.Encode())), requestsAtOnce, func(keys []K) {
		query := with(b.query, b.filter)
		for _, key := range keys {
			query.Add(b.filter, fmt.Sprint(key))
		}
		rows, err := c.list(ctx, b.endpoint, query)
		if err == nil {
			err = take(keys, rows)
		}
		if err != nil {
			cancel(err)
		}
	})
	return context.Cause(ctx)
}

// batches splits the keys so that each part takes at most so many bytes of a URL.
func (b bulk[K]) batches(room int) (all [][]K) {
	var bytes, rows int
	for _, key := range b.keys {
		size, weight := len("&"+b.filter+"=")+len(url.QueryEscape(fmt.Sprint(key))), 1
		if b.rows != nil {
			weight = b.rows(key)
		}
		if all == nil || bytes+size > room || rows+weight > pageSize {
			all, bytes, rows = append(all, nil), 0, 0
		}
		all[len(all)-1] = append(all[len(all)-1], key)
		bytes, rows = bytes+size, rows+weight
	}
	return all
}
