package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// roll follows the instances' tenures. It belongs to one goroutine.
type roll struct {
	*store
	seen map[string]sighting // by tenure
}

// sighting is a member's record, and since when it has been at that revision.
type sighting struct {
	member
	revision uint64
	since    time.Time
}

// call returns the live members, in a fixed order. With judge, it first ends the
// tenures that have not been renewed in time.
func (r *roll) call(ctx context.Context, judge func() bool) (live []member, err error) {
	keys, err := r.members.keys(ctx, "instance")
	if err != nil {
		return nil, err
	}
	seen := make(map[string]sighting, len(keys))
	for _, key := range keys {
		s, err := r.sight(ctx, key[0], judge)
		if err != nil {
			return nil, err
		}
		if seen[key[0]] = s; s.revision > 0 && !s.Ended {
			live = append(live, s.member)
		}
	}
	r.seen = seen
	slices.SortFunc(live, func(a, b member) int { return strings.Compare(a.Tenure, b.Tenure) })
	return live, nil
}

func (r *roll) sight(ctx context.Context, tenure string, judge func() bool) (now sighting, err error) {
	before := r.seen[tenure]
	if before.Ended {
		return before, nil
	}
	if now.revision, err = r.members.get(ctx, instanceKey(tenure), &now.member); err != nil || now.revision != before.revision {
		now.since = time.Now()
		return now, err
	}
	if judge == nil || time.Since(before.since) < leaseTime || !judge() {
		return before, nil
	}
	now.member = member{Tenure: tenure, Ended: true}
	if _, err = r.members.swap(ctx, instanceKey(tenure), now.member, now.revision); errors.Is(err, errConflict) {
		return before, nil // it has come back, or another has been quicker
	}
	return now, err
}

// ownerOf returns the tenure that a device falls to, or "". A member that comes or
// goes moves only the devices that it gets or had.
func ownerOf(device, site string, live []member) (tenure string) {
	var best uint64
	for _, m := range live {
		if m.Leaving || site != "" && site != m.Site {
			continue
		}
		if score := xxhash.Sum64String(m.Name + " " + device); tenure == "" || score > best {
			tenure, best = m.Tenure, score
		}
	}
	return tenure
}
