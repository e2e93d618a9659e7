// Package show is the facts and getters of Cisco IOS and IOS XE.
//
// It sends the commands that NAPALM sends, so that a site's command
// authorisation need not change, and gives NAPALM's results. The state of BGP
// is read with commands of its own.
package show

import (
	"context"
	"errors"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/internal/lazy"
)

// Getters returns the getters of the device that run reaches.
func Getters(run ciscoshow.Run) getters.Getters {
	return device{ciscoshow.Device{Run: run, Stamps: stamps(), Secrets: cisco.IOS().Secrets}}
}

type device struct{ ciscoshow.Device }

var stamps = lazy.Regexp(`(?m)^(?:Building configuration|Current configuration :|! Last configuration change at|! NVRAM config last updated at).*`)

var errNotWhole = errors.New("the running config does not finish with 'end', so it is not whole")

func (d device) Config(ctx context.Context, store drivers.Store, form getters.ConfigForm) (string, error) {
	config, err := d.Device.Config(ctx, store, form)
	if err == nil && store == drivers.Running && !strings.HasSuffix(config, "\nend") {
		return "", errNotWhole
	}
	return config, err
}
