package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/drivers"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/statedir"
	"goproxy/value"
)

// deviceGrains are the grains that only the device knows.
type deviceGrains struct {
	Vendor     string    `json:"vendor"`
	Model      string    `json:"model"`
	Serial     string    `json:"serial"`
	Version    string    `json:"version"`
	Hostname   string    `json:"hostname"`
	Interfaces []string  `json:"interfaces"`
	Booted     time.Time `json:"booted"`

	// SystemMAC is no grain. It tells apart devices that have no serial number.
	SystemMAC string `json:"system_mac,omitempty"`
	// Accepted is set if this hardware is the device, whichever other id its serial number is known by.
	Accepted bool `json:"accepted,omitempty"`

	asked       time.Time // when the device was asked for them
	fingerprint string    // the [netconfig.Handle.Fingerprint] from just before that, if one was taken
	unchecked   error     // why they could not be compared with those of the last contact
}

func grainsOfFacts(facts drivers.Facts) *deviceGrains {
	return &deviceGrains{
		Vendor: facts.Vendor, Model: facts.Model, Serial: facts.Serial, Version: facts.OSVersion,
		Hostname: facts.Hostname, Interfaces: facts.Interfaces, Booted: time.Now().Add(-facts.Uptime), SystemMAC: facts.SystemMAC,
	}
}

const placeholderText = "unknown"

// placeholderGrains stand in for those of a device that was never contacted.
func placeholderGrains(id string, driver drivers.Driver) *deviceGrains {
	return &deviceGrains{Vendor: driver.Vendor, Model: placeholderText, Serial: placeholderText, Version: "0.0.0", Hostname: id, Booted: time.Now()}
}

// same reports whether g and other differ only by the jitter of the boot time.
func (g *deviceGrains) same(other *deviceGrains) bool {
	return g.Vendor == other.Vendor && g.Model == other.Model && g.Serial == other.Serial && g.SystemMAC == other.SystemMAC && g.Accepted == other.Accepted &&
		g.Version == other.Version && g.Hostname == other.Hostname &&
		slices.Equal(g.Interfaces, other.Interfaces) && g.Booted.Sub(other.Booted).Abs() < time.Minute
}

// lastContact is where a device's grains are kept, for use offline and to know its hardware again.
func (c *Call) lastContact() statedir.Record[deviceGrains] {
	return lastContactOf(c.Records(), c.ID())
}

// RefusePlaceholders has calls that contact no device fail for one whose grains are not stored. It must come before the first call.
// A master keeps the grains that it is sent and targets by them, so those must not be made up while a minion serves that id.
func (rt *Runtime) RefusePlaceholders() { rt.noGuessing = true }

func (c *Call) checkStoredGrains() error {
	if c.mode != Offline || !c.device.rt.noGuessing {
		return nil
	}
	if _, found, err := c.lastContact().Read(); found || err != nil {
		return err
	}
	return errors.New("the master would keep made-up grains for this device, which goproxy has never contacted; first run 'goproxy call --from-master test.ping' on it")
}

// buildGrains returns a call's own grains. Until the login and the device's
// grains are known they are nil, and the grains are those of any Salt proxy.
func buildGrains(cfg *config.Config, id string, l *login, device *deviceGrains) *value.Dict {
	grains := value.NewDict(
		"id", id, "os", "proxy", "os_family", "proxy", "kernel", "proxy",
		"kernelrelease", "proxy", "kernelversion", "proxy", "osfullname", "proxy", "osfinger", "proxy-proxy",
		"osrelease", "proxy", "osrelease_info", value.NewList("proxy"),
		"saltversion", "3006.0", "saltversioninfo", value.NewList(3006, 0),
	)
	if device != nil {
		grains.Update(value.NewDict(
			"os", l.driver.Name, "vendor", device.Vendor, "model", device.Model, "serial", device.Serial,
			"version", device.Version, "uptime", time.Since(device.Booted).Seconds(),
			"interfaces", value.ListOf(device.Interfaces), "hostname", device.Hostname,
			"host", l.Host, "username", l.Username,
		))
	}
	cfg.MergeGrains(grains, cfg.GrainsOf(id))
	return grains
}

// addRosterGrains lays the roster's grains under the others, as salt-sproxy does, but over placeholders.
func (c *Call) addRosterGrains() {
	if c.entry.Grains.Len() == 0 {
		return
	}
	for _, name := range DeviceGrains() {
		if c.placeholders && c.entry.Grains.Has(name) && !c.Config().GrainsOf(c.ID()).Has(name) {
			c.grains.Delete(name)
		}
	}
	c.grains = data.Merge(c.entry.Grains, c.grains, data.Merging{})
}

// addGrains merges in what the table's grains functions give. One that asks a
// device which this call has no way to is left out, with a note.
func (c *Call) addGrains(ctx context.Context, hasLogin bool) error {
	var faults []error
	for _, function := range c.Table().grains {
		reader := c.AsReadOnly()
		reader.setPillar(&value.Dict{})
		if function.readsPillar && hasLogin {
			reader.setPillar(c.pillar.Clone())
		}
		grains, err := function.run(ctx, reader)
		if err != nil && function.readsPillar && !hasLogin {
			err = fmt.Errorf("%w%.0w", err, errNotYet) // it gets another try
		}
		switch {
		case err == nil:
			c.Config().MergeGrains(c.grains, grains)
			c.Config().MergeGrains(c.grains, c.Config().GrainsOf(c.ID()))
		case errors.Is(err, errNotYet), errors.Is(err, ErrOffline):
			c.lacksGrains = true
			c.Note(err.Error() + ", so these grains are missing")
		default:
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

type grainsFunction struct {
	run         Grains
	readsPillar bool // see [Module.GrainsReadPillar]
}

func (t *Table) grainsReadPillar() bool {
	return slices.ContainsFunc(t.grains, func(f grainsFunction) bool { return f.readsPillar })
}

// DeviceGrains returns the names of the grains that only a device can tell.
func DeviceGrains() []string {
	return []string{"model", "serial", "version", "hostname", "interfaces", "uptime"}
}

// LacksGrains reports whether a grains function gave nothing because the call cannot ask the device.
func (c *Call) LacksGrains() bool { return c.lacksGrains }

// GuessesGrain reports whether the call's grain of that name is made up, or may be
// missing, because the call cannot ask the device. "*" asks about any grain.
func (c *Call) GuessesGrain(name string) bool {
	if c.lacksGrains && !c.grains.Has(name) {
		return true
	}
	return c.placeholders && c.IsDeviceGrain(name)
}

// IsDeviceGrain reports whether the grain of that name is the device's to tell. "*" asks about any grain.
func (c *Call) IsDeviceGrain(name string) bool {
	given := c.Config().GrainsOf(c.ID()).Has(name) || c.entry.Grains.Has(name) && c.placeholders
	return !given && !errors.Is(c.noDevice, ErrNoLogin) && (name == "*" || slices.Contains(DeviceGrains(), name))
}

// HasPlaceholders reports whether the call's device grains are made up.
func (c *Call) HasPlaceholders() bool { return c.placeholders }

// unsureOf returns why a grain may not be what the device would tell, or nil.
func (c *Call) unsureOf(name string) error {
	isFirst := errors.Is(c.noDevice, errNotYet)
	comesLater := slices.Contains(DeviceGrains(), name) || slices.Contains([]string{"os", "vendor", "host", "username"}, name)
	switch {
	case isFirst && (c.GuessesGrain(name) || comesLater && !c.Config().GrainsOf(c.ID()).Has(name)):
		return errNotYet
	case c.GuessesGrain(name):
		return ErrOffline
	}
	return nil
}
