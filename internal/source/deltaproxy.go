package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/config"
	"goproxy/value"
)

// ControlScan sorts some ids into deltaproxies' control proxies and others.
type ControlScan struct {
	Controls, Others []string
	// Devices are those that the control proxies list.
	Devices []string

	broken    []string // the others whose pillar is too broken to tell
	brokenErr error    // of the first of those
}

// FindControls looks for control proxies among some ids.
func (s *Snapshot) FindControls(ctx context.Context, e Evaluator, ids []string) (ControlScan, error) {
	cfg := s.config
	// Most trees have no deltaproxy, and should not pay a pillar for each id to learn that.
	if len(ids) == 0 || !wantsDeltaproxy(cfg) && !s.mayHaveControls() {
		return ControlScan{Others: ids}, nil
	}
	configured, err := configuredIDs(cfg)
	if err != nil {
		return ControlScan{}, err
	}
	if s.externals.lastFleet() == nil { // the inventory is being listed
		s.externals.noteFleet(ids)
	}
	type answer struct {
		devices   []string
		isControl bool
		err       error
	}
	answers := parallel.Map(ids, parallel.CPUs(), func(id string) (a answer) {
		if len(configured) > 0 && cfg.Opts.Get("id") == id {
			return answer{devices: configured, isControl: true}
		}
		a.devices, a.isControl, a.err = e.Controls(ctx, s, id)
		return a
	})
	var c ControlScan
	for i, a := range answers {
		switch id := ids[i]; {
		case a.isControl && a.err != nil:
			return ControlScan{}, fmt.Errorf("the control proxy '%s': %w", id, a.err)
		case a.isControl:
			c.Controls, c.Devices = append(c.Controls, id), append(c.Devices, a.devices...)
		case a.err != nil:
			c.broken, c.brokenErr = append(c.broken, id), cmp.Or(c.brokenErr, fmt.Errorf("'%s' may be the control proxy: %w", id, a.err))
			fallthrough
		default:
			c.Others = append(c.Others, id)
		}
	}
	c.Devices = value.Unique(slices.DeleteFunc(c.Devices, func(id string) bool { return slices.Contains(c.Controls, id) }))
	return c, context.Cause(ctx)
}

// configuredIDs returns the ids in the configuration's own `proxy:` map.
func configuredIDs(cfg *config.Config) ([]string, error) {
	if !config.IsDeltaproxy(cfg.Opts.Get("proxy")) {
		return nil, nil
	}
	ids, err := config.DeltaproxyIDs(cfg.Opts.Get("proxy"))
	if err != nil {
		position, _ := cfg.Position("proxy")
		return nil, &config.Error{Position: position, Err: err}
	}
	return ids, nil
}

func wantsDeltaproxy(cfg *config.Config) bool {
	return cfg.Opts.Get("metaproxy") == "deltaproxy" || config.IsDeltaproxy(cfg.Opts.Get("proxy"))
}

// ControlsAmong returns the ids that a minion which was started for some ids answers for beside
// its devices: those very ids, or else the configuration's, if it is a deltaproxy.
func (s *Snapshot) ControlsAmong(ids []string) []string {
	switch id, _ := s.config.Opts.Get("id").(string); {
	case !wantsDeltaproxy(s.config):
		return nil
	case len(ids) == 0 && id != "":
		return []string{id}
	}
	return value.Unique(ids)
}
