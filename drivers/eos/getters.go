package eos

import (
	"context"

	"goproxy/drivers/eos/internal/show"
	"goproxy/drivers/getters"
)

// Getters implements [getters.Provider].
func (c *conn) Getters() getters.Getters {
	all := show.Switch{Run: c.run, Secrets: syntax{}.Secrets}
	if c.Access().Transport == "gnmi" {
		return withoutShell{all}
	}
	return all
}

// withoutShell has the getters of a transport that cannot run bash.
type withoutShell struct{ show.Switch }

func (withoutShell) Traceroute(context.Context, getters.TracerouteQuery) (getters.Traceroute, error) {
	return getters.Traceroute{}, getters.Unsupported("traceroute over gNMI")
}
