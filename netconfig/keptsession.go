package netconfig

import (
	"context"
	"slices"

	"goproxy/drivers"
)

// maxResent is how many commands a transaction sends over again before it keeps its preview's session.
// A pending session holds up other writers, so a short run leaves none.
const maxResent = 200

// keptSession is the pending session of a preview. Later previews add to it, and it is never committed.
type keptSession struct {
	session sessionName
	diff    string
	discard func()
}

func (h *Handle) dropKept() {
	if kept := h.kept; kept.discard != nil {
		h.kept = keptSession{}
		kept.discard()
	}
}

// previewAfter previews the next loads on top of the earlier ones. If there are any of those, the first diff is theirs,
// since a device salts a password afresh in each session and only diffs of one session can be compared.
func (t *Transaction) previewAfter(ctx context.Context, earlier, next []*Load, diffAfter []int, withConfigs bool) (drivers.Preview, error) {
	after := func(earlier []*Load) load {
		batch := batchOf(slices.Concat(earlier, next))
		// A later state may yet remove the last use of what an earlier one removes.
		batch.partial = slices.ContainsFunc(t.open, func(l *Load) bool { return l.Removal != nil })
		if batch.keep = t.resent > maxResent; len(earlier) > 0 {
			batch.diffAfter = []int{len(earlier) - 1}
		}
		for _, i := range diffAfter {
			batch.diffAfter = append(batch.diffAfter, len(earlier)+i)
		}
		return batch
	}
	if kept := t.h.kept; len(earlier) > 0 && kept.diff == t.diff {
		// Someone may have removed the session or edited the config since, and then not even a rejection counts.
		preview, err := t.h.previewIn(ctx, kept.session, after([]*Load{{}}), false)
		if err == nil && !preview.Disturbed && preview.Diffs[0] == t.diff || err != nil && t.h.Lost() != nil {
			return preview, err
		}
	}
	for _, l := range earlier {
		t.resent += 1 + len(l.commands)
	}
	return t.h.calmPreview(ctx, after(earlier), withConfigs && t.resent <= maxResent)
}
