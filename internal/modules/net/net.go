// Package net is Salt's net module and its netconfig states: what reads a
// device, and what changes its config.
//
// Results have Salt's shapes. As there, a failure at the device is a result
// whose `result` is False, which a template may look at, and a bad argument is
// an error.
package net

import (
	"slices"

	"goproxy/internal/modules/napalm"
	"goproxy/proxy"
)

// Module returns the net module.
func Module() proxy.Module {
	functions := slices.Concat(readFunctions(), getterFunctions(), loadFunctions(), editFunctions(), uncommittedFunctions(), undoFunctions(), scheduledFunctions(), acceptFunctions())
	return sharingDownloads(proxy.Module{Name: "net", Gathers: true, Functions: functions})
}

// answer returns a call's result as Salt's NAPALM modules do.
func answer(out any, err error) (any, error) { return napalm.Answer(out, err) }
