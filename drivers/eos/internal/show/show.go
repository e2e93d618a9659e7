// Package show is the getters of Arista EOS, over any transport.
//
// It sends the commands that NAPALM sends, down to their double spaces, so that
// a site's command authorisation need not change.
package show

import (
	"context"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
)

// Switch has the getters of one switch.
type Switch struct {
	getters.None
	// Run runs exec commands in order, and returns an output for each.
	Run func(ctx context.Context, encoding drivers.Encoding, commands ...string) ([]string, error)
	// Secrets is [drivers.Syntax.Secrets].
	Secrets func(line string) []drivers.Span

	strict bool
}

// models runs commands in one request, and returns their JSON models.
func (s Switch) models(ctx context.Context, commands ...string) ([]node, error) {
	outputs, err := s.Run(ctx, drivers.JSON, commands...)
	if err != nil {
		return nil, err
	}
	models := make([]node, len(commands))
	for i, output := range outputs {
		if models[i].v, err = parse.Output(commands[i], output, drivers.JSON); err != nil {
			return nil, err
		}
		if s.strict {
			if err := checkShape(commands[i], models[i]); err != nil {
				return nil, err
			}
		}
	}
	return models, nil
}

// model returns a command's JSON model, which is empty after an error.
func (s Switch) model(ctx context.Context, command string) (node, error) {
	return parse.Only(s.models(ctx, command))
}

// text returns a command's output, which is empty after an error.
func (s Switch) text(ctx context.Context, command string) (string, error) {
	return parse.Only(s.Run(ctx, drivers.Text, command))
}
