package render

import (
	"context"
	"errors"
	"fmt"

	"goproxy/internal/redact"
	"goproxy/templates"
)

// sources remembers, by their paths, the texts that a pass has read, so that an error in one can be kept from quoting its secrets.
type sources struct {
	templates.Loader
	texts map[string]string
}

func (s *sources) Load(ctx context.Context, name string) (templates.Source, error) {
	src, err := s.Loader.Load(ctx, name)
	if err == nil {
		s.texts[src.File()] = src.Text
	}
	return src, err
}

// hideSecrets returns an error without what it quotes of the secrets in its file.
func (s *sources) hideSecrets(err error) error {
	located, ok := errors.AsType[*templates.Error](err)
	if s == nil || !ok {
		return err
	}
	cause := located.Err.Error()
	message := redact.HideSource(s.texts[located.File], located.Line, cause)
	if message == cause {
		return err
	}
	// %.0w prints nothing, and keeps the cause, since callers go by the type of that.
	return &templates.Error{Position: located.Position, Err: fmt.Errorf("%s%.0w", message, located.Err), Chain: located.Chain}
}
