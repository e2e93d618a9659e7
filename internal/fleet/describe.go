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
func Describe(ctx context.Context, rt *proxy.Runtime, ids []string) []Description {
	return parallel.Map(ids, parallel.CPUs(), func(id string) Description {
		d := Description{ID: id}
		err := rt.With(ctx, id, proxy.Diagnose, func(call *proxy.Call) error {
			unprepared := call.PrepareErr()
			// Pillar that needs the device is no fault, so long as it has given the login.
			driver, login, err := call.Login(ctx)
			if unprepared != nil && (err != nil || !call.HasPlaceholders() && !errors.Is(unprepared, proxy.ErrOffline)) {
				d.Err = errors.New(call.Mask(unprepared.Error()))
			}
			// What a master would give a job is no fault either.
			lacked := slices.DeleteFunc(call.Lacks(), func(u config.Unread) bool { return u.MasterReads && call.Config().HasMaster() })
			d.Err = cmp.Or(call.Config().Refuse(lacked...), d.Err)
			d.Driver, d.Address = driver.Name, call.Mask(login.Host)
			if port := login.Options.Get("port"); port != nil {
				d.Address = net.JoinHostPort(d.Address, value.Str(port))
			}
			d.Model, d.Version = knownGrain(call, "model"), knownGrain(call, "version")
			return nil
		})
		if err != nil {
			d.Err = err
		}
		return d
	})
}

func knownGrain(call *proxy.Call, name string) string {
	if grain := call.Grains().Get(name); grain != nil && !call.GuessesGrain(name) {
		return call.Mask(value.Str(grain))
	}
	return ""
}
