package proxy

import (
	"context"
	"fmt"
	"slices"

	"goproxy/value"
)

// BlackoutKey is the pillar key or grain that stops a device's jobs.
const BlackoutKey = "minion_blackout"

// checkBlackout refuses what Salt's minion_blackout forbids, whoever has asked for the job.
func (j *Job) checkBlackout(ctx context.Context, function Function) error {
	if j.mode == Offline {
		return nil
	}
	if function.BeforeContact && function.Effect != Reads {
		j = j.withStoredGrains(ctx) // the blackout may be for one OS or model
	}
	for _, source := range []*value.Dict{j.pillar, j.grains} {
		allowed, _ := value.Items(source.Get(BlackoutKey + "_whitelist"))
		if value.Truth(source.Get(BlackoutKey)) && !slices.Contains(allowed, any(function.Name)) {
			return fmt.Errorf("minion_blackout is set, so only saltutil.refresh_pillar and minion_blackout_whitelist may run, not %s", function.Name)
		}
	}
	return nil
}

// withStoredGrains returns a view, without the device, that has the grains of the last contact and
// their pillar. A master's pillar goes by those already.
func (j *Job) withStoredGrains(ctx context.Context) *Job {
	stored, found, _ := j.lastContact().Read()
	if !found || j.link == nil || j.Master() != nil {
		return j
	}
	view, notes := *j, slices.Clone(j.notes.list)
	view.device, view.noDevice = nil, ErrOffline
	_ = view.learn(ctx, &j.link.login, &stored) // a broken file must not keep a commit from being cancelled
	j.notes.list = notes
	return &view
}
