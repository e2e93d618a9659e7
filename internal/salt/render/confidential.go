package render

import (
	"context"
	"errors"

	"goproxy/internal/redact"
	"goproxy/internal/salt/secrets"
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
	// The error of a look-up quotes no secret, and its callers go by its type.
	if _, isLookup := errors.AsType[*secrets.LookupError](err); s == nil || !ok || isLookup {
		return err
	}
	cause := located.Err.Error()
	message := redact.HideSource(s.texts[located.File], located.Line, cause)
	if message == cause {
		return err
	}
	return &templates.Error{Position: located.Position, Err: redact.WithMessage(located.Err, message), Chain: located.Chain}
}
