package proxy

import (
	"context"
	"fmt"
	"slices"

	"goproxy/value"
)

// BlackoutKey is the pillar key or grain that stops a device's jobs.
const BlackoutKey = "minion_blackout"

// checkBlackout refuses what Salt's minion_blackout forbids, whoever has asked for the call.
func (c *Call) checkBlackout(ctx context.Context, function Function) error {
	if c.mode == Offline {
		return nil
	}
	if function.Has(BeforeContact) && function.Effect != Reads {
		c = c.withStoredGrains(ctx) // the blackout may be for one OS or model
	}
	for _, source := range []*value.Dict{c.pillar, c.grains} {
		allowed, _ := value.Items(source.Get(BlackoutKey + "_whitelist"))
		if value.Truth(source.Get(BlackoutKey)) && !slices.Contains(allowed, any(function.Name)) {
			return fmt.Errorf("minion_blackout is set, so only saltutil.refresh_pillar and minion_blackout_whitelist may run, not %s", function.Name)
		}
	}
	return nil
}

// withStoredGrains returns a view, without the device, that has the grains of the last contact and
// their pillar. A cached pillar goes by those already.
func (c *Call) withStoredGrains(ctx context.Context) *Call {
	stored, found, _ := c.lastContact().Read()
	if !found || c.conn == nil || c.snapshot.CachesPillar() {
		return c
	}
	view, notes := *c, slices.Clone(c.notes)
	view.handle, view.noDevice = nil, ErrOffline
	_ = view.learn(ctx, &c.conn.login, &stored) // a broken file must not keep a commit from being cancelled
	c.notes = notes
	return &view
}
