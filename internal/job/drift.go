package job

import (
	"slices"
	"time"

	"goproxy/value"
)

// drift returns what a run makes of [Latest.Drift] and [Latest.DriftSeen], if it has a bearing on them.
// A zero time makes drift unknown.
func (r DeviceResult) drift() (drift bool, seen time.Time, tells bool) {
	highstate, whole := r.coverage()
	switch {
	case whole && r.Outcome.Succeeded() && !r.Effects.Provisional:
		return r.Outcome == Pending || r.Effects.Deferred, r.Started, true
	case whole, highstate && (!r.DryRun || r.Outcome != OK):
		return false, time.Time{}, true
	}
	changed := r.Outcome == Changed && r.Diff != "" || r.Outcome == Interrupted || !r.Outcome.Succeeded() && r.Effects.Sent
	return false, time.Time{}, changed && !r.DryRun
}

// coverage reports whether a run was a highstate, and whether that covered all of
// the device's states as they stand in the tree. Only such a run can find no drift.
func (r DeviceResult) coverage() (highstate, whole bool) {
	// These keywords change how the states are applied, and not which.
	sameStates := []any{"test", "queue", "commit_per", "plan", "skip_unplanned", "verify", "settle", "revert_after"}
	if !r.Highstate || len(r.Args.Positional) > 0 {
		return false, false
	}
	result, _ := r.Return.(*value.Dict)
	whole = !value.Truth(result.Get("unplanned"))
	for _, key := range r.Args.Keywords.Keys() {
		if key == "exclude" || key == "whitelist" {
			whole = false
		} else if !slices.Contains(sameStates, key) { // other states, or other data
			return false, false
		}
	}
	return true, whole
}
