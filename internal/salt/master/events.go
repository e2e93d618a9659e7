package master

import (
	"context"
	"slices"

	"goproxy/value"
)

// HasJoined reports whether any master has an id as its minion.
func (c *Client) HasJoined(id string) bool { return c.joinedLink(id) >= 0 }

func (c *Client) joinedLink(id string) int {
	return slices.IndexFunc(c.links, func(l *link) bool {
		m := l.member(id)
		l.mu.Lock()
		defer l.mu.Unlock()
		return m.status.State == Joined
	})
}

// OwnJob returns a job that no master has published, so that its result can be
// returned: to the first master that the id has joined, or else the first of all.
func (c *Client) OwnJob(id string, load *value.Dict) Publication {
	return Publication{Load: load, link: c.links[max(c.joinedLink(id), 0)]}
}

// FireWithGrains is [Client.Fire], with grains beside the data unless they are nil.
func (c *Client) FireWithGrains(ctx context.Context, id, tag string, data any, grains *value.Dict) (err error) {
	load := value.NewDict("tag", tag, "data", data, "pretag", nil)
	if grains != nil {
		load.Set("grains", grains)
	}
	for _, l := range c.links {
		var sent bool
		if sent, err = l.attempt(ctx, id, l.quick, false, telling("_minion_event", load)); sent {
			break
		}
	}
	return err
}
