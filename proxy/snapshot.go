package proxy

import (
	"context"
	"fmt"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
)

// Snapshot is the configuration and the files as they were at one moment.
// Nothing changes it, so any number of jobs may share it.
type Snapshot struct {
	config *config.Config
	files  *tree.Snapshot
	pillar *tree.Snapshot
}

// LoadSnapshot reads the configuration in dir, and the trees that it names.
// Files that have not changed are shared with previous, which may be nil.
func LoadSnapshot(ctx context.Context, dir string, getenv func(string) string, previous *Snapshot) (*Snapshot, error) {
	if previous == nil {
		previous = &Snapshot{}
	}
	cfg, err := config.Load(dir, getenv)
	if err != nil {
		return nil, err
	}
	files, err := tree.Load(ctx, cfg.FileRoots, previous.files)
	if err != nil {
		return nil, fmt.Errorf("file_roots: %w", err)
	}
	pillar, err := tree.Load(ctx, cfg.PillarRoots, previous.pillar)
	if err != nil {
		return nil, fmt.Errorf("pillar_roots: %w", err)
	}
	return &Snapshot{config: cfg, files: files, pillar: pillar}, nil
}

// Config returns the configuration, which the caller must not change.
func (s *Snapshot) Config() *config.Config { return s.config }

// Files returns the file roots.
func (s *Snapshot) Files() *tree.Snapshot { return s.files }

// PillarFiles returns the pillar roots.
func (s *Snapshot) PillarFiles() *tree.Snapshot { return s.pillar }
