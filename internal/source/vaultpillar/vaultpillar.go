// Package vaultpillar is the external pillar vault.
package vaultpillar

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/source/external"
	"goproxy/internal/source/fetch"
	"goproxy/value"
)

// optionalWord in conf lets a device do without a secret. Salt ignores the word, so both can read one file.
const optionalWord = "optional"

// entry is one item of ext_pillar.
type entry struct {
	pattern    pattern
	optional   bool
	nestingKey string
	merging    data.Merging
}

// Open opens an entry of vault.
func Open(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	args := f.Arguments("conf", "nesting_key", "merge_strategy", "merge_lists")
	words := strings.Fields(args["conf"].Text())
	e := &entry{optional: slices.Contains(words, optionalWord), nestingKey: args["nesting_key"].Text(), merging: h.Config.PillarMerge}
	e.merging.Lists = args["merge_lists"].Flag() || e.merging.Lists
	var err error
	if name := args["merge_strategy"].Text(); name != "" {
		if e.merging.Strategy, err = data.ParseStrategy(name); err != nil {
			args["merge_strategy"].Failf("is wrong: %w", err)
		}
	}
	written := ""
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "path=") }); i >= 0 {
		written = strings.Trim(strings.TrimPrefix(words[i], "path="), "/")
	}
	if e.pattern, err = parsePattern(written); err != nil {
		args["conf"].Failf("%w", err)
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	source := fetch.NewSource(h, "vault "+written)
	return func() external.PillarView {
		known := &fetch.Cache[*value.Dict]{Source: source}
		return external.PillarView{Read: func(ctx context.Context, q external.Query) (*value.Dict, error) {
			found, err := e.read(ctx, known, q)
			return found, e.explain(err, q)
		}}
	}, nil
}

// read returns the secrets that there are, also beside the error for one that is missing.
func (e *entry) read(ctx context.Context, known *fetch.Cache[*value.Dict], q external.Query) (*value.Dict, error) {
	paths, missing := e.pattern.expand(q.ID, q.Pillar)
	if missing != nil && !errors.Is(missing, errNoKey) {
		return nil, missing
	}
	vault, merged := q.Renderer().Secrets, &value.Dict{}
	for _, path := range paths {
		secret, err := known.Get(ctx, path, func() (*value.Dict, error) {
			secret, err := vault.VaultSecret(ctx, path)
			return secret, e.classify(err)
		})
		if errors.Is(err, secrets.ErrNoSecret) {
			missing = err
		} else if err != nil {
			return nil, err
		}
		data.MergeInto(merged, vault.Take(secret), e.merging)
	}
	if e.nestingKey != "" {
		merged = value.NewDict(e.nestingKey, merged)
	}
	if e.optional {
		return merged, nil
	}
	return merged, missing
}

// explain adds the cure for a missing secret. A path that pillar has given may be another once the device's grains are known.
func (e *entry) explain(err error, q external.Query) error {
	isMissing := errors.Is(err, errNoKey) || errors.Is(err, secrets.ErrNoSecret)
	if isMissing {
		err = fmt.Errorf("%w; if a device may do without it, add the word '%s' to conf", err, optionalWord)
	}
	if (isMissing || secrets.VaultStatus(err) == http.StatusForbidden) && !q.HasDeviceGrains && e.pattern.readsPillar() {
		return fmt.Errorf("%w%.0w", &secrets.LookupError{URI: e.pattern.text, Err: err}, external.ErrTooEarly)
	}
	return err
}

// classify says what a failure means for other devices.
func (e *entry) classify(err error) error {
	_, unanswered := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, secrets.ErrNoSecret) && e.optional:
		return nil
	case errors.Is(err, secrets.ErrNoSecret):
		return fetch.OfOne(err)
	case unanswered, secrets.VaultStatus(err) >= http.StatusBadGateway:
		return fetch.NoAnswer(err)
	}
	return err
}
