package secrets

import (
	"context"
	"errors"

	"goproxy/internal/redact"
	"goproxy/internal/salt/config"
	"goproxy/value"
)

// WithSettings returns the store of a device whose own keys, as written, replace those of the configuration.
// It shares the look-ups of s.
func (s *Store) WithSettings(own *value.Dict) *Store {
	return &Store{caches: s.caches, fetched: s.fetched, command: s.command, own: own}
}

// DeviceResolver looks up the sdb:// values in one of those keys.
func (s *Store) DeviceResolver(ctx context.Context, addSecret func(string)) func(key any) (any, error) {
	return func(key any) (any, error) {
		resolved, err := s.Access(nil, addSecret).Resolve(ctx, s.own.Get(key), key)
		if _, isLookup := errors.AsType[*LookupError](err); key == "proxy" && isLookup && ctx.Err() == nil {
			return s.own.Get(key), nil // a job that needs the login tries again, with pillar's profiles
		}
		return resolved, err
	}
}

// SetDeviceConfig is [Store.SetConfig] for such a store.
func (s *Store) SetDeviceConfig(cfg *config.Config) {
	own := &value.Dict{}
	for key := range s.own.All() {
		own.Set(key, cfg.Opts.Get(key))
	}
	s.ownNamed = redact.FindSecrets(own)
}
