package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/top"
	"goproxy/internal/source/external"
	"goproxy/value"
)

// inventory is one place that may list the fleet's ids.
type inventory func(context.Context, *Snapshot, Evaluator) ([]string, error)

// Inventory returns the ids of the fleet, from the first place that has any: the
// configuration's `devices:`, a salt-sproxy roster, a deltaproxy's `ids`, a minion's
// own id, the ids that the pillar top file spells out, and those with files in proxy.d.
func (s *Snapshot) Inventory(ctx context.Context, e Evaluator) ([]string, error) {
	for _, list := range s.inventories() {
		ids, err := list(ctx, s.Shared(), e)
		if err = cmp.Or(err, CheckIDs(ids)); err != nil {
			return nil, fmt.Errorf("listing the devices: %w", err)
		}
		if len(ids) > 0 {
			s.externals.noteFleet(ids)
			return value.Unique(ids), nil
		}
	}
	return nil, nil
}

// Fleet returns the ids whose pillar can be had, and whether those are the whole fleet. It has
// none if the inventory is broken. The caller must not change them.
func (s *Snapshot) Fleet(ctx context.Context, e Evaluator) (ids []string, isWhole bool) {
	return s.fleet(ctx, s, e)
}

func fromConfig(_ context.Context, s *Snapshot, _ Evaluator) ([]string, error) {
	return s.config.Devices, nil
}

func fromRoster(ctx context.Context, s *Snapshot, e Evaluator) ([]string, error) {
	if s.views.roster != nil {
		return s.views.roster.IDs(ctx, external.Query{Stale: func(error) {}}) // each device's job is told
	}
	r, err := s.Roster(ctx, e)
	if err != nil {
		return nil, err
	} else if r.failed != nil {
		return nil, r.failed
	}
	// Without this refusal, the next inventory would pass for the whole fleet.
	unread := slices.DeleteFunc(slices.Concat(s.config.Unread, r.Unread), func(u config.Unread) bool {
		return u.Name != config.RosterInput || s.config.DoesWithout(u.Name) || u.MasterReads && s.config.HasMaster()
	})
	return r.ids, s.config.Refuse(unread...)
}

func fromOwnSettings(_ context.Context, s *Snapshot, _ Evaluator) ([]string, error) {
	return s.config.IDsWithSettings(), nil
}

// fromDeltaproxy returns the devices of the deltaproxy that the configuration is for.
func fromDeltaproxy(ctx context.Context, s *Snapshot, e Evaluator) ([]string, error) {
	id, _ := s.config.Opts.Get("id").(string)
	if ids, err := configuredIDs(s.config); err != nil || len(ids) > 0 || id == "" {
		return ids, err
	}
	found, err := s.FindControls(ctx, e, []string{id})
	if err == nil && len(found.Controls) > 0 && len(found.Devices) == 0 {
		err = fmt.Errorf("the control proxy '%s' lists no ids", id)
	}
	return found.Devices, cmp.Or(err, found.brokenErr)
}

func fromMinionID(_ context.Context, s *Snapshot, _ Evaluator) ([]string, error) {
	if id, _ := s.config.Opts.Get("id").(string); id != "" && !wantsDeltaproxy(s.config) {
		return []string{id}, nil
	}
	return nil, nil
}

// fromTopFile returns the ids that the pillar top file spells out or, if some of them
// are control proxies, their devices.
func fromTopFile(ctx context.Context, s *Snapshot, e Evaluator) (ids []string, err error) {
	err = e.Render(ctx, s, nil, func(r *render.Renderer) error {
		for _, files := range s.PillarTrees() {
			if env := s.config.PillarEnv; env != "" && !files.HasEnv(env) && (files != s.roots.Pillar || s.servesBeyondRoots(env)) {
				continue
			}
			r.Files, r.Confidential = files, true
			found, err := top.LiteralIDs(ctx, r)
			if ids = value.Unique(append(ids, found...)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	found, err := s.FindControls(ctx, e, ids)
	switch {
	case err != nil:
		return nil, err
	case len(found.Controls) > 0:
		// One whose pillar is broken may be a control proxy too. Its job will say what broke.
		return append(found.Devices, found.broken...), nil
	case wantsDeltaproxy(s.config):
		return ids, found.brokenErr
	}
	return ids, nil
}
