package external

import (
	"context"
	"errors"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/secrets"
)

// Host is what the sources of one configuration are opened with. Its methods are for opening only.
type Host struct {
	Config *config.Config
	Getenv func(string) string

	secrets *secrets.Store
	feeds   []*Feed
	shared  map[any]any
}

// NewHost returns the host of a configuration that no job has used yet.
func NewHost(cfg *config.Config, store *secrets.Store, getenv func(string) string) *Host {
	return &Host{Config: cfg, Getenv: getenv, secrets: store, shared: map[any]any{}}
}

// Setting returns a key for which [config.IsSourceKey] holds, with its sdb:// values looked up.
// If one cannot be, that is the field's fault.
func (h *Host) Setting(ctx context.Context, key string) fields.Field {
	return h.Field(ctx, h.Config.SourceSetting(key), key)
}

// Field is [Host.Setting] for a value that is written at a path within such a key.
func (h *Host) Field(ctx context.Context, written any, path ...any) fields.Field {
	resolved, err := h.secrets.ResolveSetting(ctx, written, path...)
	f := fields.At(h.Config, resolved, path...)
	if at, ok := errors.AsType[*secrets.PathError](err); ok {
		f = fields.At(h.Config, nil, at.Path...)
		f.Failf("cannot be looked up: %w", at.Err)
	}
	return f
}

// AddSecret has a token or a password masked in the output of every job.
func (h *Host) AddSecret(secret string) { h.secrets.AddInConfig(secret) }

// Feeds returns those that the sources have added, in order.
func (h *Host) Feeds() []*Feed { return h.feeds }

// Shared returns what open has given for a key, so that two sources can use one connection or one copy.
func Shared[K comparable, V any](h *Host, key K, open func() (V, error)) (V, error) {
	if known, ok := h.shared[key].(V); ok {
		return known, nil
	}
	opened, err := open()
	if err == nil {
		h.shared[key] = opened
	}
	return opened, err
}
