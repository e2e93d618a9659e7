package cluster

import (
	"context"
	"errors"
)

// fleetStart is the record that counts the starts of the whole fleet. Each session
// writes it once, so that of several instances that start together only one counts.
type fleetStart struct {
	Count uint64 `json:"count"`
	// Session wrote it last, and is running though its own record may not say so yet.
	Session string `json:"tenure"`
}

const startKey = "start"

// fleetState is what an instance that has just been started makes of the others.
type fleetState int

const (
	fleetRuns fleetState = iota
	fleetStopped
	// fleetSilent is a long stop, or an outage of NATS from which the others are about to return.
	fleetSilent
)

// classify goes by how the others stood at the revision at which the instance joined, since
// a rolling restart may stop the last of them before it has looked.
func (s fleetStart) classify(members map[string]observation, joined uint64) fleetState {
	v := fleetSilent
	for _, m := range members {
		resigned := m.Ended && m.Leaving
		wasThere := m.revision > 0 && !m.Ended || resigned && m.revision > joined
		switch {
		case wasThere && (!m.Starting || m.Session == s.Session):
			return fleetRuns
		case resigned:
			v = fleetStopped
		}
	}
	return v
}

// countStart returns the number of the fleet's latest start, which may be this
// instance's own. It returns 0 if it is too early to tell.
func (sess *session) countStart(ctx context.Context) (uint64, error) {
	for {
		var start fleetStart
		revision, err := sess.state.get(ctx, startKey, &start)
		members := &membership{store: sess.store}
		if err == nil {
			_, err = members.live(ctx, nil)
		}
		if err != nil {
			return 0, err
		}
		switch v := start.classify(members.seen, sess.joined.Load()); {
		case revision == 0:
			start.Count = 1
		case v == fleetRuns || !sess.member().Starting: // to join anew is no start
		case v == fleetSilent && sess.validFor() < leaseTime:
			return 0, nil
		default:
			start.Count++
		}
		start.Session = sess.id()
		if _, err = sess.state.swap(ctx, startKey, start, revision); !errors.Is(err, errConflict) {
			return start.Count, err
		}
	}
}
