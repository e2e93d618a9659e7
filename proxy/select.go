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
func (d *Device) Controls(ctx context.Context) (ids []string, isControl bool, err error) {
	call := d.newCall(d.rt.Snapshot(), Offline)
	defer func() { err = call.maskMessages(Result{Err: err}).Err }()
	defer recoverPanic(&err)
	if err := call.loadRoster(ctx); err != nil {
		return nil, false, err
	}
	call.noDevice = errNotYet
	pillarErr := call.learn(ctx, nil, nil)
	switch settings := call.pillar.Get("proxy"); {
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

// Visit is like [Device.Inspect], with a dry run's job, whose grains the device has just given.
func (d *Device) Visit(ctx context.Context, visit func(context.Context, *Call) error) (unreachable bool, err error) {
	call := d.newCall(d.rt.Snapshot(), DryRun)
	defer func() { unreachable, err = call.unreachable, call.maskMessages(Result{Err: err}).Err }()
	defer recoverPanic(&err)
	defer call.release()
	if err := call.prepare(ctx, freshGrains); err != nil {
		return false, err
	}
	return false, visit(ctx, call)
}

// DeviceGrains returns the names of the grains that only a device can tell.
func DeviceGrains() []string {
	return []string{"model", "serial", "version", "hostname", "interfaces", "uptime"}
}

// LacksGrains reports whether a grains function gave nothing because the job cannot ask the device.
func (c *Call) LacksGrains() bool { return c.lacksGrains }

// GuessesGrain reports whether the job's grain of that name is made up, or may be
// missing, because the job cannot ask the device. "*" asks about any grain.
func (c *Call) GuessesGrain(name string) bool {
	if c.lacksGrains && !c.grains.Has(name) {
		return true
	}
	return c.placeholders && c.IsDeviceGrain(name)
}

// IsDeviceGrain reports whether the grain of that name is the device's to tell. "*" asks about any grain.
func (c *Call) IsDeviceGrain(name string) bool {
	given := c.Config().GrainsOf(c.ID()).Has(name) || c.entry.grains.Has(name) && c.placeholders
	return !given && !errors.Is(c.noDevice, ErrNoLogin) && (name == "*" || slices.Contains(DeviceGrains(), name))
}
