package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// membership follows the instances' sessions. It belongs to one goroutine.
type membership struct {
	*store
	seen map[string]observation // by session
}

// observation is a member's record, and since when it has been at that revision.
type observation struct {
	member
	revision uint64
	since    time.Time
}

// live returns the live members, in a fixed order. If mayEvict allows it, live first
// ends the sessions whose heartbeat has expired.
func (m *membership) live(ctx context.Context, mayEvict func() bool) (live []member, err error) {
	keys, err := m.members.names(ctx, "instance")
	if err != nil {
		return nil, err
	}
	seen := make(map[string]observation, len(keys))
	for _, key := range keys {
		s, err := m.observe(ctx, key, mayEvict)
		if err != nil {
			return nil, err
		}
		if seen[key] = s; s.revision > 0 && !s.Ended {
			live = append(live, s.member)
		}
	}
	m.seen = seen
	slices.SortFunc(live, func(a, b member) int { return strings.Compare(a.Session, b.Session) })
	return live, nil
}

func (m *membership) observe(ctx context.Context, sessionID string, mayEvict func() bool) (now observation, err error) {
	before := m.seen[sessionID]
	if before.Ended {
		return before, nil
	}
	if now.revision, err = m.members.get(ctx, instanceKey(sessionID), &now.member); err != nil || now.revision != before.revision {
		now.since = time.Now()
		return now, err
	}
	if mayEvict == nil || time.Since(before.since) < leaseTime || !mayEvict() {
		return before, nil
	}
	now.member = member{Session: sessionID, Ended: true}
	if _, err = m.members.swap(ctx, instanceKey(sessionID), now.member, now.revision); errors.Is(err, errConflict) {
		return before, nil // it has come back, or another has been quicker
	}
	return now, err
}

// ownerOf returns the session that a device falls to, or "". A member that comes or
// goes moves only the devices that it gets or had.
func ownerOf(device, site string, live []member) (sessionID string) {
	var best uint64
	for _, m := range live {
		if m.Leaving || site != "" && site != m.Site {
			continue
		}
		if score := xxhash.Sum64String(m.Name + " " + device); sessionID == "" || score > best {
			sessionID, best = m.Session, score
		}
	}
	return sessionID
}
