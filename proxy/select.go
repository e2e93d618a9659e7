package proxy

import (
	"context"
	"errors"
	"slices"

	"goproxy/internal/salt/config"
	"goproxy/value"
)

// Controls reports whether the id is that of a deltaproxy's control proxy, by its
// pillar, and returns the devices that it lists. A [*PillarError] means that
// pillar broke before it had told. It contacts nothing.
func (p *Proxy) Controls(ctx context.Context) (ids []string, isControl bool, err error) {
	job := p.newJob(p.host.Snapshot(), Offline)
	defer func() { err = job.maskMessages(Result{Err: err}).Err }()
	defer contain(&err)
	if err := job.enrol(ctx); err != nil {
		return nil, false, err
	}
	job.noDevice = errNotYet
	pillarErr := job.learn(ctx, nil, nil)
	switch settings := job.pillar.Get("proxy"); {
	case config.IsDeltaproxy(settings) && pillarErr == nil:
		ids, err = config.DeltaproxyIDs(settings)
		return ids, true, err
	case config.IsDeltaproxy(settings):
		return nil, true, pillarErr // the list may be short
	case value.Truth(settings):
		return nil, false, nil
	}
	return nil, false, pillarErr
}

// Visit is like [Proxy.Inspect], with a dry run's job, whose grains the device has just given.
func (p *Proxy) Visit(ctx context.Context, visit func(context.Context, *Job) error) (unreachable bool, err error) {
	job := p.newJob(p.host.Snapshot(), DryRun)
	defer func() { unreachable, err = job.unreachable, job.maskMessages(Result{Err: err}).Err }()
	defer contain(&err)
	defer job.release()
	if err := job.prepare(ctx, freshGrains); err != nil {
		return false, err
	}
	return false, visit(ctx, job)
}

// DeviceGrains returns the names of the grains that only a device can tell.
func DeviceGrains() []string {
	return []string{"model", "serial", "version", "hostname", "interfaces", "uptime"}
}

// LacksGrains reports whether a grains function gave nothing because the job cannot ask the device.
func (j *Job) LacksGrains() bool { return j.lacksGrains }

// GuessesGrain reports whether the job's grain of that name is made up, or may be
// missing, because the job cannot ask the device. "*" asks about any grain.
func (j *Job) GuessesGrain(name string) bool {
	if j.lacksGrains && !j.grains.Has(name) {
		return true
	}
	return j.placeholders && j.IsDeviceGrain(name)
}

// IsDeviceGrain reports whether the grain of that name is the device's to tell. "*" asks about any grain.
func (j *Job) IsDeviceGrain(name string) bool {
	given := j.Config().GrainsOf(j.ID()).Has(name) || j.entry.grains.Has(name) && j.placeholders
	return !given && !errors.Is(j.noDevice, ErrNoLogin) && (name == "*" || slices.Contains(DeviceGrains(), name))
}
