package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/internal/source/filetree"
	"goproxy/internal/source/stack"
	"goproxy/templates"
	"goproxy/value"
)

// ErrExtPillar marks the failure of an entry of ext_pillar that the device's grains would not mend.
var ErrExtPillar = errors.New("the ext_pillar")

// readExternal merges each entry of ext_pillar over pillar, in order. It stops at the first that fails, since the later ones
// would go by a pillar that lacks its data. Before the device has told its grains, it forgives what may only lack those.
func (s *Snapshot) readExternal(ctx context.Context, q PillarQuery, pillar *value.Dict) error {
	query := s.externalQuery(q)
	query.Pillar = pillar
	var faults []error
	for _, entry := range s.views.pillars {
		found, err := entry.read(ctx, query)
		switch {
		case err == nil, !q.HasDeviceGrains && !errors.Is(err, ErrExtPillar):
			data.MergeInto(pillar, found, s.config.PillarMerge)
			faults = append(faults, err)
		case q.Urgent && ctx.Err() == nil:
			q.Stale(err)
		default:
			return errors.Join(append(faults, err)...)
		}
	}
	return errors.Join(faults...)
}

func (s *Snapshot) externalQuery(q PillarQuery) external.Query {
	return external.Query{
		ID: q.ID, Grains: q.Grains, HasDeviceGrains: q.HasDeviceGrains, Unsure: q.Unsure, LoginOnly: q.LoginOnly,
		SaltEnv: cmp.Or(q.SaltEnv, s.config.SaltEnv), PillarEnv: cmp.Or(q.Env, s.config.PillarEnv),
		Renderer: q.Renderer, StateFiles: s.Files(), Folders: s.roots.Folders, Masker: q.Masker, Expected: s.views.expectedIDs, Stale: q.Stale,
		Fleet: s.externals.lastFleet, SuggestLogin: q.suggestLogin,
	}
}

// read gives an error the entry's line, unless it has one of its own.
func (p pillarView) read(ctx context.Context, q external.Query) (_ *value.Dict, err error) {
	defer func() {
		_, inSettings := errors.AsType[*config.Error](err)
		switch _, inFile := errors.AsType[*templates.Error](err); {
		case err == nil, inFile:
		case inSettings:
			err = settingsError{err}
		case errors.Is(err, external.ErrTooEarly):
			err = &templates.Error{Position: p.Position, Err: fmt.Errorf("the ext_pillar '%s': %w", p.Kind, err)}
		default:
			err = &templates.Error{Position: p.Position, Err: fmt.Errorf("%w '%s': %w", ErrExtPillar, p.Kind, err)}
		}
	}()
	defer value.Recover(&err)
	return p.Read(ctx, q)
}

// settingsError is an [ErrExtPillar] that has its own line.
type settingsError struct{ error }

func (e settingsError) Unwrap() error      { return e.error }
func (settingsError) Is(target error) bool { return target == ErrExtPillar }

// serves reports whether the entry has data for a pillarenv by that name.
func (p pillarView) serves(env string) bool {
	if p.HasEnv != nil {
		return p.HasEnv(env)
	}
	return slices.ContainsFunc(p.Trees, func(files *tree.Snapshot) bool { return files.HasEnv(env) })
}

// pillarFolders returns the folders that entries of ext_pillar read. They are loaded with the roots, before any source is opened.
func pillarFolders(cfg *config.Config) (folders []string) {
	for _, entry := range cfg.ExtPillars() {
		switch {
		case cfg.DoesWithout(entry.Name):
		case entry.Kind == "file_tree":
			folders = append(folders, filetree.Folders(cfg, entry.Written)...)
		case entry.Kind == "stack":
			folders = append(folders, stack.Folders(cfg, entry.Written)...)
		}
	}
	return value.Unique(folders)
}
