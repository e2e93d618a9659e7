// Package saltutil is Salt's saltutil module: what a master asks a minion about
// its jobs, and has it refresh. Nothing in it loads code.
package saltutil

import (
	"slices"

	"goproxy/proxy"
)

// Module returns the saltutil functions and states.
func Module() proxy.Module {
	return proxy.Module{Name: "saltutil", Functions: slices.Concat(jobFunctions(), refreshFunctions(), syncFunctions()), States: syncStates()}
}
