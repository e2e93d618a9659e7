package source

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/master"
	"goproxy/internal/salt/tree"
	"goproxy/value"
)

// fromMaster is the back end of a Salt master.
type fromMaster struct {
	client  *master.Client
	options *value.Dict // what the master hands down; nil until it has been asked
	files   *tree.Snapshot
	modules *pythonCache
	read    time.Time
}

// Join returns a snapshot whose pillar and files come from the Salt master that
// the configuration names, as do those of the snapshots that follow from it. It
// contacts nothing. The master's own settings arrive with [Snapshot.Refresh].
func (s *Snapshot) Join(ctx context.Context) (*Snapshot, error) {
	if !s.config.HasMaster() {
		return nil, errors.New("the configuration names no 'master', or has 'file_client: local'")
	}
	client, err := master.New(ctx, s.config)
	if err != nil {
		return nil, err
	}
	return fromMaster{client: client}.attach(*s)
}

// Master returns the client of the Salt master, for what only a master has: its jobs, its mine and its events. It is nil without one.
func (s *Snapshot) Master() *master.Client {
	m, _ := s.Backend.(fromMaster)
	return m.client
}

// attach makes m the back end of a local snapshot.
func (m fromMaster) attach(s Snapshot) (_ *Snapshot, err error) {
	m.files, m.modules = m.client.Files(), &pythonCache{}
	s.Backend = m
	s.config, err = s.complete(s.ownConfig)
	return &s, err
}

func (m fromMaster) refresh(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	next, began := *s, time.Now()
	options, err := m.client.Options(ctx)
	if err != nil {
		return nil, err
	}
	changed := options != m.options
	m.options, m.files, m.read = options, m.client.Files(), began
	next.Backend, next.secrets, next.views = m, s.secrets.Fresh(), s.externals.views()
	if changed {
		next.config, err = next.complete(s.ownConfig)
	}
	return &next, err
}

func (m fromMaster) carryOver(next *Snapshot) (*Snapshot, error) {
	settings, err := next.config.Minion()
	if err != nil {
		return nil, err
	}
	if !next.config.HasMaster() || !reflect.DeepEqual(settings, m.client.Settings()) {
		return nil, errors.New("the keys that say how to join the master have changed, which takes a restart")
	}
	for _, id := range m.client.IDs() {
		m.client.Expire(id)
	}
	return m.attach(*next)
}

func (m fromMaster) Tops(ctx context.Context, id, saltenv string, grains *value.Dict) (*value.Dict, error) {
	return m.client.Tops(ctx, id, saltenv, grains)
}

func (m fromMaster) Files() *tree.Snapshot          { return m.files }
func (m fromMaster) Revision() Revision             { return Revision{Read: m.read} }
func (fromMaster) CachesPillar() bool               { return true }
func (m fromMaster) ExpirePillar(id string)         { m.client.Expire(id) }
func (m fromMaster) PillarVersion(id string) uint64 { return m.client.PillarVersion(id) }
func (m fromMaster) AwaitsGrains(id string) bool    { return !m.client.Cached(id).IsWhole() }
func (m fromMaster) Close()                         { m.client.Close() }

func (m fromMaster) pillar(ctx context.Context, s *Snapshot, q PillarQuery) (*value.Dict, error) {
	if q.GrainsErr != nil { // the master would keep the incomplete grains, and target by them
		return nil, q.GrainsErr
	}
	return q.fetch(ctx, s.config, m.client.CachedPillar)
}

func (m fromMaster) freshPillar(ctx context.Context, s *Snapshot, q PillarQuery) (*value.Dict, error) {
	if cached, whole := m.client.Cached(q.ID).Grains(); whole && !q.HasDeviceGrains {
		q.Grains = cached // the master goes by the last grains that it was sent
	}
	return q.fetch(ctx, s.config, m.client.Pillar)
}

func (q PillarQuery) fetch(ctx context.Context, cfg *config.Config, ask func(context.Context, master.Query) (*value.Dict, error)) (*value.Dict, error) {
	pillar, err := ask(ctx, master.Query{
		ID: q.ID, Grains: q.Grains, Whole: q.HasDeviceGrains, SaltEnv: cfg.SaltEnv, PillarEnv: cmp.Or(q.Env, cfg.PillarEnv), Override: q.Override,
	})
	pillar = cmp.Or(pillar, &value.Dict{})
	q.Roster.overPillar(pillar)
	q.Masker.AddData(pillar)
	return pillar, err
}

// python looks only in the environments that it is given, since each branch of a master's git may be one.
func (m fromMaster) python(envs []string, maxAge MaxAge) ([]extmods.Python, error) {
	if maxAge == NoRequest {
		return nil, nil
	}
	return m.modules.of(m.files, envs, maxAge)
}

func (fromMaster) inventories() []inventory {
	return []inventory{fromConfig, fromRoster, fromDeltaproxy, fromMinionID, fromTopFile, fromOwnSettings}
}

// fleet has only this minion's ids, since the master gives no other's pillar.
func (m fromMaster) fleet(context.Context, *Snapshot, Evaluator) (ids []string, isWhole bool) {
	return m.client.IDs(), false
}

func (fromMaster) mayHaveControls() bool { return false }
