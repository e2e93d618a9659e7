// Package show is the facts and getters of Cisco IOS and IOS XE.
//
// It sends the commands that NAPALM sends, so that a site's command
// authorisation need not change, and gives NAPALM's results.
package show

import (
	"context"
	"regexp"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/ciscoshow"
)

// Run returns what the device prints for one command. A refusal is a [*drivers.Rejection].
type Run = ciscoshow.Run

// Getters returns the getters of the device that run reaches.
func Getters(run Run) getters.Getters { return device{run: run} }

type device struct {
	getters.None
	run Run
}

var stamps = regexp.MustCompile(`(?m)^(?:Building configuration|Current configuration :|! Last configuration change at|! NVRAM config last updated at).*`)

func (d device) Config(ctx context.Context, store drivers.Store, form getters.ConfigForm) (string, error) {
	return ciscoshow.Configs{Stamps: stamps, Secrets: cisco.IOS().Secrets}.Read(ctx, d.run, store, form)
}
