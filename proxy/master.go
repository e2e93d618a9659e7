package proxy

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/master"
	"goproxy/internal/salt/tree"
	"goproxy/value"
)

// joined is the part of a snapshot that comes from a Salt master.
type joined struct {
	client  *master.Client
	own     *config.Config // without what the master has handed down
	options *value.Dict    // which is this; nil until it has been asked
	files   *tree.Snapshot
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
	return s.under(joined{client: client, own: s.config})
}

func (s *Snapshot) under(j joined) (_ *Snapshot, err error) {
	next := *s
	j.files, next.joined = j.client.Files(), &j
	if s.joined == nil || s.joined.options != j.options {
		next.config, err = j.own.UnderMaster(j.options)
	}
	return &next, err
}

// rejoin gives a configuration that has been read again the master of the old one.
func (s *Snapshot) rejoin(old *joined) (*Snapshot, error) {
	settings, err := s.config.Minion()
	if err != nil {
		return nil, err
	}
	if !s.config.HasMaster() || !reflect.DeepEqual(settings, old.client.Settings()) {
		return nil, errors.New("the keys that say how to join the master have changed, which takes a restart")
	}
	for _, id := range old.client.IDs() {
		old.client.Expire(id)
	}
	return s.under(joined{client: old.client, own: s.config, options: old.options})
}

func (s *Snapshot) refreshJoined(ctx context.Context) (_ *Snapshot, err error) {
	next, j := *s, *s.joined
	if j.options, err = j.client.Options(ctx); err != nil {
		return nil, err
	}
	next.secrets = s.secrets.Fresh()
	return next.under(j)
}

// Master returns the way to the Salt master, or nil if there is none.
func (s *Snapshot) Master() *master.Client {
	if s.joined == nil {
		return nil
	}
	return s.joined.client
}

// masterLacksGrains reports whether there is a master that has yet to hear a device's own grains.
func (s *Snapshot) masterLacksGrains(id string) bool {
	return s.joined != nil && !s.joined.client.Cached(id).IsWhole()
}

func (s *Snapshot) jobFiles() *tree.Snapshot {
	if s.joined == nil {
		return s.files
	}
	return s.joined.files
}

// Master is [Snapshot.Master].
func (c *Call) Master() *master.Client { return c.snapshot.Master() }

func (c *Call) pillarQuery() master.Query {
	cfg := c.Config()
	return master.Query{ID: c.ID(), Grains: c.grains, Whole: c.wholeGrains, SaltEnv: cfg.SaltEnv, PillarEnv: cfg.PillarEnv}
}

// takePillar gives the job what a master has answered.
func (c *Call) takePillar(pillar *value.Dict, err error) error {
	pillar = cmp.Or(pillar, &value.Dict{})
	c.entry.overPillar(pillar)
	c.masker.AddData(pillar)
	if c.setPillar(pillar); err != nil {
		return &PillarError{Err: err}
	}
	return nil
}

// WithFreshPillar is like [Call.WithPillar], but does not make do with the pillar
// that a minion holds between jobs: as in a state run of Salt's, the master is asked.
func (c *Call) WithFreshPillar(ctx context.Context, env string, override *value.Dict) (*Call, error) {
	if c.Master() == nil {
		return c.WithPillar(ctx, env, override)
	}
	view, query := *c, c.pillarQuery()
	query.PillarEnv, query.Override = cmp.Or(env, query.PillarEnv), override
	if known, whole := c.Master().Cached(c.ID()).Grains(); whole && !query.Whole {
		query.Grains = known // the master goes by the last grains that it was sent
	}
	if err := view.takePillar(c.Master().Pillar(ctx, query)); err != nil {
		return nil, err
	}
	return &view, nil
}

// RefreshPillar has a long-lived proxy get the device's pillar again, and with grains
// its grains too. Later jobs see them; this one keeps what it has.
func (c *Call) RefreshPillar(ctx context.Context, grains bool) error {
	if c.Master() != nil {
		c.Master().Expire(c.ID())
	}
	reach := skipGrains
	if grains {
		c.device.forgetGrains()
		reach = askGrains
	}
	next := c.device.newCall(c.snapshot, max(c.mode, DryRun))
	next.outer = c.handle
	defer next.release()
	return next.maskMessages(Result{Err: next.prepare(ctx, reach)}).Err
}

func (d *Device) forgetGrains() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if k := d.current; k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.grains = nil
	}
}

// doubtPillar has the master asked again if the held pillar has given no login that works.
func (c *Call) doubtPillar(state HealthState) {
	client := c.Master()
	if client != nil && (state == Refused || state == Misconfigured || state == NoLogin && !client.Cached(c.ID()).Pillar().Has("proxy")) {
		client.Expire(c.ID())
	}
}

// recallGrains tells the master the grains of the last contact with a device that
// has been down since we started. A job for those grains then fails on it, and
// does not pass it over in silence.
func (c *Call) recallGrains(ctx context.Context, l *login) {
	if !c.snapshot.masterLacksGrains(c.ID()) {
		return
	}
	if grains, found, _ := c.lastContact().Read(); found {
		_ = c.learn(ctx, l, &grains) // the job has failed already
	}
}
