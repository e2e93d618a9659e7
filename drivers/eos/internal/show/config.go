package show

import (
	"context"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
)

// Config sanitizes both configs here, since EOS does so only for the running
// one, and what it hides there depends on the release.
func (s Switch) Config(ctx context.Context, store drivers.Store, form getters.ConfigForm) (string, error) {
	command := "show " + string(store) + "-config"
	if form.Full && store == drivers.Running {
		command += " all"
	}
	if form.Sanitized && store == drivers.Running {
		command += " sanitized"
	}
	config, err := s.text(ctx, command)
	if form.Sanitized {
		config = parse.Sanitize(config, s.Secrets)
	}
	return config, err
}
