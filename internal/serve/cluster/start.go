package cluster

import (
	"context"
	"errors"
)

// fleetStart is the record that counts the starts of the whole fleet. Each tenure
// writes it once, so that of several instances that start together only one counts.
type fleetStart struct {
	Count uint64 `json:"count"`
	// Tenure wrote it last, and is running though its own record may not say so yet.
	Tenure string `json:"tenure"`
}

const startKey = "start"

// verdict is what an instance that has just been started makes of the others.
type verdict int

const (
	fleetRuns verdict = iota
	fleetStopped
	// fleetUnheard is a long stop, or an outage of NATS from which the others are about to return.
	fleetUnheard
)

// judge goes by how the others stood at the revision at which the instance joined, since
// a rolling restart may stop the last of them before it has looked.
func (s fleetStart) judge(members map[string]sighting, joined uint64) verdict {
	v := fleetUnheard
	for _, m := range members {
		resigned := m.Ended && m.Leaving
		wasThere := m.revision > 0 && !m.Ended || resigned && m.revision > joined
		switch {
		case wasThere && (!m.Starting || m.Tenure == s.Tenure):
			return fleetRuns
		case resigned:
			v = fleetStopped
		}
	}
	return v
}

// countStart returns the number of the fleet's latest start, which may be this
// instance's own. It returns 0 if it is too early to tell.
func (t *tenure) countStart(ctx context.Context) (uint64, error) {
	for {
		var start fleetStart
		revision, err := t.state.get(ctx, startKey, &start)
		members := &roll{store: t.store}
		if err == nil {
			_, err = members.call(ctx, nil)
		}
		if err != nil {
			return 0, err
		}
		switch v := start.judge(members.seen, t.joined.Load()); {
		case revision == 0:
			start.Count = 1
		case v == fleetRuns || !t.member().Starting: // to join anew is no start
		case v == fleetUnheard && t.heldFor() < leaseTime:
			return 0, nil
		default:
			start.Count++
		}
		start.Tenure = t.id()
		if _, err = t.state.swap(ctx, startKey, start, revision); !errors.Is(err, errConflict) {
			return start.Count, err
		}
	}
}

// awaitStart finds out which start of the fleet the tenure belongs to, unless that ends first.
func (p *placer) awaitStart(ctx context.Context) {
	for ctx.Err() == nil {
		if p.tenure.await(ctx) != nil {
			continue
		}
		count, err := p.tenure.countStart(ctx)
		if err == nil && count > 0 {
			p.tenure.started(count)
			return
		}
		if err != nil && ctx.Err() == nil {
			p.service.Report("", err)
		}
		sleep(ctx, beat)
	}
}
