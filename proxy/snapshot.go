package proxy

import (
	"context"
	"crypto/sha256"
	"fmt"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/salt/tree"
)

// Snapshot is the configuration and the files as they were at one moment.
// Nothing changes it, so any number of jobs may share it. A secret is looked up
// when a job first needs it, and is then the same for all of them.
type Snapshot struct {
	config  *config.Config
	files   *tree.Snapshot
	pillar  *tree.Snapshot
	roster  *rosterFile
	secrets *secrets.Store
	joined  *joined // nil unless pillar and files come from a Salt master
}

// LoadSnapshot reads the configuration in dir, and the trees that it names.
// Files that have not changed are shared with previous, which may be nil.
func LoadSnapshot(ctx context.Context, dir string, getenv func(string) string, previous *Snapshot) (*Snapshot, error) {
	if previous == nil {
		previous = &Snapshot{}
	}
	cfg, store, err := secrets.Load(ctx, dir, getenv)
	if err != nil {
		return nil, err
	}
	snapshot, err := loadTrees(ctx, cfg, store, previous)
	if err != nil || previous.joined == nil {
		return snapshot, err
	}
	return snapshot.rejoin(previous.joined)
}

// Refresh returns a snapshot with the same configuration, the files as they are
// now, and no memory of sdb look-ups. It keeps what is costly to get again: gpg
// keys, what they have decrypted, and the login to Vault.
func (s *Snapshot) Refresh(ctx context.Context) (*Snapshot, error) {
	if s.joined != nil {
		return s.refreshJoined(ctx)
	}
	return loadTrees(ctx, s.config, s.secrets.Fresh(), s)
}

func loadTrees(ctx context.Context, cfg *config.Config, store *secrets.Store, previous *Snapshot) (*Snapshot, error) {
	files, err := tree.Load(ctx, cfg.FileRoots, previous.files)
	if err != nil {
		return nil, fmt.Errorf("file_roots: %w", err)
	}
	pillar, err := tree.Load(ctx, cfg.PillarRoots, previous.pillar)
	if err != nil {
		return nil, fmt.Errorf("pillar_roots: %w", err)
	}
	return &Snapshot{config: cfg, files: files, pillar: pillar, roster: readRoster(cfg), secrets: store}, nil
}

// Config returns the configuration, which the caller must not change.
func (s *Snapshot) Config() *config.Config { return s.config }

// Files returns the file roots of this host, which a master's jobs do not use.
func (s *Snapshot) Files() *tree.Snapshot { return s.files }

// PillarFiles returns the pillar roots.
func (s *Snapshot) PillarFiles() *tree.Snapshot { return s.pillar }

// TreeDigest returns a hash of this host's file roots and pillar roots, which is the
// same for two copies of a tree: see [tree.Snapshot.Digest]. A file is hashed once,
// however many snapshots share it.
func (s *Snapshot) TreeDigest() string {
	outputs := append([]string{s.config.StateDir}, s.config.LocalDirs...)
	files, pillar := s.files.Digest(outputs), s.pillar.Digest(outputs)
	return fmt.Sprintf("%x", sha256.Sum256(append(files[:], pillar[:]...)))
}
