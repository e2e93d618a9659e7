package proxy

import (
	"context"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig"
)

// Effects are what a job has done to its device, whatever its result says.
type Effects struct {
	// Changed is set if it has changed the device, also in a way that leaves no diff.
	Changed bool
	// Sent is set if it has sent something that may have.
	Sent bool
	// Deferred is set if it has left a change for a later commit.
	Deferred bool
	// Provisional is set if the config that it found or left is under a commit timer.
	Provisional bool
}

// changes is a job's record of what it has changed, and of what it only would.
type changes struct {
	Effects
	made, unmade []string // diffs
}

// ReportDiff adds to the job's record a change to the device's config: one that
// was made or, in a view that is a dry run, would be.
func (j *Job) ReportDiff(diff string) {
	switch j.ConcealIn(diff); {
	case diff == "" || j.outlook != nil:
	case j.readOnly:
		j.changes.unmade = append(j.changes.unmade, diff)
	default:
		j.changes.made, j.changes.Changed = append(j.changes.made, diff), true
	}
}

// ReportChange records a change that has no diff, such as a save.
func (j *Job) ReportChange() { j.changes.Changed = true }

// ReportScheduled records a change that is left for a later commit.
func (j *Job) ReportScheduled(diff string) {
	j.AsReadOnly().ReportDiff(diff)
	j.changes.Deferred = true
}

// Track makes calls to the device that give no diff of their own, and records and returns what they changed.
func (j *Job) Track(ctx context.Context, calls func() error) (diff string, _ error) {
	device, err := j.Device()
	if err != nil {
		return "", err
	}
	tracked, err := device.Track(ctx, calls)
	if tracked.Diff != "" { // a line may be known for a secret only by its section
		j.ConcealIn(tracked.Before)
		j.ConcealIn(tracked.After)
	}
	if j.ReportDiff(tracked.Diff); tracked.Sent && err == nil {
		j.ReportChange()
	}
	return tracked.Diff, err
}

// Exec is [netconfig.Handle.Run], and records commands that write as a change.
func (j *Job) Exec(ctx context.Context, commands []string, encoding drivers.Encoding) (outputs []any, _ error) {
	device, err := j.Device()
	if err != nil {
		return nil, err
	}
	if !device.Writes(commands) {
		return device.Run(ctx, commands, encoding)
	}
	if j.depth == 1 && !j.readOnly { // see [Function.OnlyExecs]; a caller that may write has fresh facts
		j.requireFreshGrains()
	}
	diff, err := j.Track(ctx, func() (err error) {
		outputs, err = device.Run(ctx, commands, encoding)
		return err
	})
	if diff != "" && !netconfig.IsHiddenDiff(diff) {
		j.Note("these commands have changed the running config, and goproxy saves only what it loads; for a change that is saved, use net.load_config")
	}
	return outputs, err
}

// effects returns what the finished job has done, and its diff: of what it has changed, or else of what it would.
func (j *Job) effects(dryRun, failed bool) (Effects, string) {
	if j.device != nil {
		if waiting := j.device.Waiting(); waiting != "" {
			j.ReportScheduled(waiting)
		}
		j.changes.Sent, j.changes.Provisional = j.device.Changed(), j.device.Provisional()
	}
	if j.changes.Changed || failed && !dryRun {
		return j.changes.Effects, strings.Join(j.changes.made, "\n")
	}
	return j.changes.Effects, strings.Join(j.changes.unmade, "\n")
}
