package master

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"goproxy/value"
)

type optionsCache struct {
	mu      sync.Mutex
	options *value.Dict
	under   []*authSession // each link's newest when they were fetched
}

// Options returns what the master hands down to its minions, such as its renderer.
// They change only when it restarts, so they are fetched once for each of its
// keys. The same options are the same pointer, and must not be changed.
func (c *Client) Options(ctx context.Context) (*value.Dict, error) {
	cache := &c.options
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if slices.EqualFunc(cache.under, c.latest(), func(a, b *authSession) bool { return a == b || a.sameKey(b) }) {
		return cache.options, nil
	}
	reply, err := c.Ask(ctx, "", "_master_opts", nil)
	options, _ := reply.(*value.Dict)
	if err == nil && !options.Has("renderer") {
		err = ErrFailed
	}
	if err != nil {
		return nil, fmt.Errorf("asking for the master's options: %w", err)
	}
	if cache.under = c.latest(); cache.options == nil || !value.Equal(options, cache.options) {
		cache.options = options
	}
	return cache.options, nil
}

func (c *Client) latest() []*authSession { return value.Map(c.links, (*link).latest) }

// Tops returns the SLS names that the master's master_tops give an id, by environment.
func (c *Client) Tops(ctx context.Context, id, saltenv string, grains *value.Dict) (*value.Dict, error) {
	opts := value.NewDict("id", id, "grains", grains, "saltenv", value.TextOrNone(saltenv))
	reply, err := c.Ask(ctx, id, "_master_tops", value.NewDict("opts", opts))
	tops, ok := reply.(*value.Dict)
	if err == nil && !ok {
		err = ErrFailed
	}
	if err != nil {
		return nil, fmt.Errorf("master_tops: %w", err)
	}
	return tops, nil
}
