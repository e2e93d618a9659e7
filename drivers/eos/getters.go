package eos

import (
	"goproxy/drivers/eos/internal/show"
	"goproxy/drivers/getters"
)

// Getters implements [getters.Provider].
func (c *conn) Getters() getters.Getters {
	return show.Switch{Run: c.run, Secrets: syntax{}.Secrets}
}
