package proxy

import (
	"context"
	"time"

	"goproxy/drivers"
	"goproxy/internal/backup"
)

// Backups returns the versions of a device's config.
func (rt *Runtime) Backups(device string) backup.Log { return backup.Open(rt.Records(device), device) }

// Backups is [Runtime.Backups] for the call's device.
func (c *Call) Backups() backup.Log { return backup.Open(c.Records(), c.ID()) }

// Backup reads the running config, and stores it if it differs from the newest version, which it returns.
func (c *Call) Backup(ctx context.Context) (_ backup.Version, added bool, _ error) {
	device, err := c.Handle(ctx)
	if err != nil {
		return backup.Version{}, false, err
	}
	running, err := device.Config(ctx, drivers.Running)
	if err != nil {
		return backup.Version{}, false, err
	}
	log, version := c.Backups(), backup.Version{Time: time.Now(), Driver: c.conn.login.driver.Name}
	status, err := log.Status()
	if err != nil {
		return backup.Version{}, false, err
	}
	if version.Origin = (backup.Origin{Cause: backup.First}); status.Latest > 0 {
		version.Origin = backup.Origin{Cause: backup.Outside, User: backup.Unknown}
	}
	c.AddSecretsIn(running)
	if version, added, err := log.Add(version, backup.NewConfig(running, c.Mask)); err != nil {
		return version, added, err
	} else {
		return version, added, log.SetStatus(func(s *backup.Status) { *s = backup.Status{Latest: version.Number, Checked: time.Now()} })
	}
}
