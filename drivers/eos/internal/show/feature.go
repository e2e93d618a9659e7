package show

import (
	"context"
	"errors"
	"strings"

	"goproxy/drivers"
)

// featureModels is models for a feature that may be off. A command that the
// switch refuses with those words has an empty model.
func (s Switch) featureModels(ctx context.Context, off string, commands ...string) ([]node, error) {
	models, err := s.acceptedModels(ctx, commands...)
	if !refusedWith(err, off) {
		return models, err
	}
	models = make([]node, len(commands))
	if len(commands) == 1 {
		return models, nil
	}
	// One refusal ends a request, and says nothing of the other commands.
	for i, command := range commands {
		if one, err := s.acceptedModels(ctx, command); err == nil {
			models[i] = one[0]
		} else if !refusedWith(err, off) {
			return nil, err
		}
	}
	return models, nil
}

// acceptedModels also finds a refusal that "| json" has printed as a model.
func (s Switch) acceptedModels(ctx context.Context, commands ...string) ([]node, error) {
	models, err := s.models(ctx, commands...)
	for i, model := range models {
		if err := printedRefusal(commands[i], model); err != nil {
			return nil, err
		}
	}
	return models, err
}

func printedRefusal(command string, model node) error {
	if reasons := model.at("errors").items(); len(reasons) > 0 {
		return &drivers.Rejection{Command: drivers.Command{Text: command}, Reason: reasons[0].text()}
	}
	return nil
}

// refusedWith reports whether err is the switch's refusal, with some words in its reason.
func refusedWith(err error, words string) bool {
	rejection, ok := errors.AsType[*drivers.Rejection](err)
	return ok && strings.Contains(rejection.Reason, words)
}
