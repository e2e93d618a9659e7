package source

import (
	"context"

	"goproxy/internal/salt/config"
)

// ForDevice returns the snapshot as one device has it, with the settings of its own files. That is s itself if
// it has none. addSecret is told of what their sdb:// values give. Only that device's calls may use the result.
func (s *Snapshot) ForDevice(ctx context.Context, id string, addSecret func(string)) (*Snapshot, error) {
	shared := s.Shared()
	keys, err := shared.ownConfig.OwnKeys(id)
	if err != nil {
		return nil, err
	} else if keys == nil {
		return shared, nil
	}
	view := *shared
	view.whole, view.secrets = shared, shared.secrets.WithSettings(keys)
	own, err := shared.ownConfig.ForDevice(id, view.secrets.DeviceResolver(ctx, addSecret))
	if err == nil {
		view.config, err = view.complete(own)
	}
	if err != nil {
		return nil, err
	}
	view.secrets.SetDeviceConfig(own)
	return &view, nil
}

// Shared returns the snapshot without any device's own settings.
func (s *Snapshot) Shared() *Snapshot {
	if s.whole != nil {
		return s.whole
	}
	return s
}

// complete adds to a configuration what a master hands down, and the roster's groups.
func (s *Snapshot) complete(cfg *config.Config) (_ *config.Config, err error) {
	if m, joined := s.Backend.(fromMaster); joined {
		if cfg, err = cfg.UnderMaster(m.options); err != nil {
			return nil, err
		}
	}
	return s.roster.withGroups(cfg), nil
}
