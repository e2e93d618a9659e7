package fleet

import (
	"cmp"
	"context"
	"errors"
	"net"

	"slices"

	"goproxy/internal/parallel"

	"goproxy/internal/salt/config"
	"goproxy/proxy"
	"goproxy/value"
)

// Description is what is known of a device without contacting it. What is not known is empty.
type Description struct {
	ID, Driver, Address, Model, Version string
	// Err is why its pillar or its login cannot be read.
	Err error
}

// Describe tells of each device what its login and its last contact say.
func Describe(ctx context.Context, host *proxy.Host, ids []string) []Description {
	return parallel.Map(ids, parallel.CPUs(), func(id string) Description {
		d := Description{ID: id}
		err := host.Proxy(id).Examine(ctx, func(ctx context.Context, job *proxy.Job, unprepared error) {
			// Pillar that needs the device is no fault, so long as it has given the login.
			driver, login, err := job.Login(ctx)
			if unprepared != nil && (err != nil || !job.HasPlaceholders() && !errors.Is(unprepared, proxy.ErrOffline)) {
				d.Err = errors.New(job.Mask(unprepared.Error()))
			}
			// What a master would give a job is no fault either.
			lacked := slices.DeleteFunc(job.Lacks(), func(u config.Unread) bool { return u.MasterReads && job.Config().HasMaster() })
			d.Err = cmp.Or(job.Config().Refuse(lacked...), d.Err)
			d.Driver, d.Address = driver.Name, job.Mask(login.Host)
			if port := login.Options.Get("port"); port != nil {
				d.Address = net.JoinHostPort(d.Address, value.Str(port))
			}
			d.Model, d.Version = knownGrain(job, "model"), knownGrain(job, "version")
		})
		if err != nil {
			d.Err = err
		}
		return d
	})
}

func knownGrain(job *proxy.Job, name string) string {
	if grain := job.Grains().Get(name); grain != nil && !job.GuessesGrain(name) {
		return job.Mask(value.Str(grain))
	}
	return ""
}
