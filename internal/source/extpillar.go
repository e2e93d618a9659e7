package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/source/external"
	"goproxy/templates"
	"goproxy/value"
)

// readExternal merges each entry of ext_pillar over pillar, in order. It stops at the first
// that fails, since the later ones would go by a pillar that lacks its data.
func (s *Snapshot) readExternal(ctx context.Context, q PillarQuery, pillar *value.Dict) error {
	query := s.externalQuery(q)
	query.Pillar = pillar
	for _, entry := range s.views.pillars {
		found, err := entry.read(ctx, query)
		switch {
		case err == nil:
			data.MergeInto(pillar, found, s.config.PillarMerge)
		case q.Urgent && ctx.Err() == nil:
			q.Stale(err)
		default:
			return err
		}
	}
	return nil
}

func (s *Snapshot) externalQuery(q PillarQuery) external.Query {
	return external.Query{
		ID: q.ID, Grains: q.Grains, HasDeviceGrains: q.HasDeviceGrains, LoginOnly: q.LoginOnly,
		SaltEnv: s.config.SaltEnv, PillarEnv: cmp.Or(q.Env, s.config.PillarEnv),
		Renderer: q.Renderer, Masker: q.Masker, Expected: s.views.expectedIDs, Stale: q.Stale,
		Fleet: s.externals.lastFleet, SuggestLogin: q.suggestLogin,
	}
}

// read gives an error the entry's line, unless it has one of its own.
func (p pillarView) read(ctx context.Context, q external.Query) (_ *value.Dict, err error) {
	defer func() {
		_, inSettings := errors.AsType[*config.Error](err)
		if _, inFile := errors.AsType[*templates.Error](err); err != nil && !inSettings && !inFile {
			err = &templates.Error{Position: p.Position, Err: fmt.Errorf("the ext_pillar '%s': %w", p.Kind, err)}
		}
	}()
	defer value.Recover(&err)
	return p.Read(ctx, q)
}
