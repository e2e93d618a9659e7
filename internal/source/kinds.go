package source

import (
	"context"

	"goproxy/internal/salt/fields"
	"goproxy/internal/source/cmdpillar"
	"goproxy/internal/source/external"
	"goproxy/internal/source/filetree"
	"goproxy/internal/source/git"
	"goproxy/internal/source/httppillar"
	"goproxy/internal/source/netbox"
	"goproxy/internal/source/stack"
	"goproxy/internal/source/vaultpillar"
)

// pillarOpener opens an entry of ext_pillar, whose settings are f.
type pillarOpener func(ctx context.Context, h *external.Host, f fields.Field) (external.Pillar, error)

// pillarKinds are those of ext_pillar that goproxy reads.
func pillarKinds() map[string]pillarOpener {
	return map[string]pillarOpener{
		gitPillar:   git.OpenPillar,
		"netbox":    netbox.OpenPillar,
		"http_json": httppillar.OpenJSON,
		"http_yaml": httppillar.OpenYAML,
		"cmd_json":  cmdpillar.OpenJSON,
		"cmd_yaml":  cmdpillar.OpenYAML,
		"file_tree": filetree.Open,
		"stack":     stack.Open,
		"vault":     vaultpillar.Open,
	}
}

// openRoster opens the roster that a server keeps. It returns nil if the roster is of another kind.
func openRoster(ctx context.Context, h *external.Host) (external.Roster, error) {
	if h.Config.Opts.Get("roster") != "netbox" {
		return nil, nil
	}
	return netbox.OpenRoster(ctx, h, CheckIDs)
}
