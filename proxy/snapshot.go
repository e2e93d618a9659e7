package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/salt/tree"
)

// Snapshot is the configuration and the files as they were at one moment.
// Nothing changes it, so any number of jobs may share it. A secret is looked up
// when a job first needs it, and is then the same for all of them.
type Snapshot struct {
	config   *config.Config
	files    *tree.Snapshot
	pillar   *tree.Snapshot
	roster   *rosterFile
	secrets  *secrets.Store
	revision *tree.Revision // of files, pillar and roster
	python   *pythonCache
	joined   *joined // nil unless pillar and files come from a Salt master
}

// configReadings is how often LoadSnapshot reads a configuration that a deployment may be changing.
const configReadings = 3

// LoadSnapshot reads the configuration in dir, and one whole revision of the trees
// that it names. Files that have not changed are shared with previous, which may be
// nil. Only a first snapshot may be of trees that are [Snapshot.Changing].
func LoadSnapshot(ctx context.Context, dir string, getenv func(string) string, previous *Snapshot) (*Snapshot, error) {
	var revision *tree.Revision
	if previous != nil {
		revision = previous.revision
	}
	snapshot, err := loadWithConfig(ctx, dir, getenv, revision)
	switch {
	case err != nil || previous == nil:
		return snapshot, err
	case previous.joined != nil:
		return snapshot.rejoin(previous.joined)
	}
	return snapshot.ifWhole()
}

// loadWithConfig reads the configuration again if the files have changed since, as one checkout may hold both.
func loadWithConfig(ctx context.Context, dir string, getenv func(string) string, revision *tree.Revision) (*Snapshot, error) {
	for reading := 1; ; reading++ {
		began := time.Now()
		cfg, store, err := secrets.Load(ctx, dir, getenv)
		if err != nil {
			return nil, err
		}
		layout := cfg.Layout(true)
		snapshot, err := loadTrees(ctx, cfg, store, layout, revision)
		if err != nil {
			return nil, err
		}
		if snapshot.python, err = newPythonCache(ctx, cfg); err != nil {
			return nil, err
		}
		revision = snapshot.revision
		if gaveUp := errors.Is(revision.Err, tree.ErrChanging); gaveUp || !revision.Changed.After(began.Add(-layout.Quiet)) {
			return snapshot, nil
		}
		if reading == configReadings {
			revision.Err = fmt.Errorf("%w again and again; try again when the writer has finished", tree.ErrChanging)
			return snapshot, nil
		}
	}
}

// Refresh returns a snapshot with the same configuration, the files as they are
// now, and no memory of sdb look-ups. It keeps what is costly to get again: gpg
// keys, what they have decrypted, and the login to Vault.
func (s *Snapshot) Refresh(ctx context.Context) (*Snapshot, error) {
	if s.joined != nil {
		return s.refreshJoined(ctx)
	}
	next, err := loadTrees(ctx, s.config, s.secrets.Fresh(), s.config.Layout(false), s.revision)
	if err != nil {
		return nil, err
	}
	next.python = s.python
	return next.ifWhole()
}

func loadTrees(ctx context.Context, cfg *config.Config, store *secrets.Store, layout tree.Layout, previous *tree.Revision) (_ *Snapshot, err error) {
	s := &Snapshot{config: cfg, secrets: store}
	layout.ReadOthers = func() { s.roster = readRoster(cfg) }
	if s.revision, err = tree.LoadRevision(ctx, layout, previous); err != nil {
		return nil, err
	}
	s.files, s.pillar = s.revision.Files, s.revision.Pillar
	return s, nil
}

func (s *Snapshot) ifWhole() (*Snapshot, error) {
	if err := s.Changing(); err != nil {
		return nil, err
	}
	return s, nil
}

// Changing tells why the snapshot may be a mix of revisions, if it may be. No job renders from it then.
func (s *Snapshot) Changing() error {
	if s.joined != nil {
		return nil
	}
	return s.revision.Err
}

// Revision returns the git commits that the roots were at when they were read,
// separated by commas. It is empty outside a repository, and under a master.
func (s *Snapshot) Revision() string {
	if s.joined != nil {
		return ""
	}
	return s.revision.Commits
}

// Config returns the configuration, which the caller must not change.
func (s *Snapshot) Config() *config.Config { return s.config }

// Files returns the file roots of this host, which a master's jobs do not use.
func (s *Snapshot) Files() *tree.Snapshot { return s.files }

// PillarFiles returns the pillar roots.
func (s *Snapshot) PillarFiles() *tree.Snapshot { return s.pillar }
