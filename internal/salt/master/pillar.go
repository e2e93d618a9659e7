package master

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

// Query asks for an id's pillar. It also tells the master the id's grains.
type Query struct {
	ID     string
	Grains *value.Dict
	// Whole is set if the grains include those that only the device knows.
	Whole              bool
	SaltEnv, PillarEnv string
	Override           *value.Dict // may be nil
}

// Pillar has the master compile pillar. If some files are broken, it returns the
// rest beside the error. The pillar is the caller's own.
func (c *Client) Pillar(ctx context.Context, q Query) (pillar *value.Dict, err error) {
	load := value.NewDict(
		"grains", q.Grains, "saltenv", value.TextOrNone(q.SaltEnv), "pillarenv", value.TextOrNone(q.PillarEnv),
		"pillar_override", q.Override.Copy(), "extra_minion_data", c.settings.ForExtPillars,
	)
	err = c.onAny(ctx, q.ID, func(ctx context.Context, conn *wire.Conn, s *wire.Session) (err error) {
		pillar, err = conn.Pillar(ctx, s, load)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("it cannot be fetched: %w", err)
	}
	listed, _ := pillar.Delete("_errors")
	for _, message := range value.ZeroOrMany(listed) {
		err = errors.Join(err, errors.New(value.Str(message)))
	}
	return pillar, err
}

type pillarCache struct {
	entries   sync.Map // of *pillarEntry, by id
	revisions atomic.Uint64
}

// pillarEntry is one id's cached pillar.
type pillarEntry struct {
	turn    parallel.Slots // full while it is fetched
	expired atomic.Bool
	last    atomic.Pointer[fetched]
}

// fetched is a pillar and its query. They are packed, which is small and cannot be changed.
type fetched struct {
	query          Query // without its grains
	grains, pillar []byte
	broken         bool
	revision       uint64
}

func (c *Client) pillarOf(id string) *pillarEntry {
	entry, _ := c.pillars.entries.LoadOrStore(id, &pillarEntry{turn: make(parallel.Slots, 1)})
	return entry.(*pillarEntry)
}

// CachedPillar is [Client.Pillar], but asks the master only if the last answer has
// expired, was broken, or was for other grains. Whole grains, once they have been
// sent, stand in for any that are not.
func (c *Client) CachedPillar(ctx context.Context, q Query) (*value.Dict, error) {
	entry := c.pillarOf(q.ID)
	if err := entry.turn.Acquire(ctx); err != nil {
		return nil, err
	}
	defer entry.turn.Release()
	last := entry.last.Load()
	if last != nil && last.query.Whole && !q.Whole {
		q.Grains, q.Whole = unpacked(last.grains), true
	}
	if expired := entry.expired.Swap(false); last != nil && !expired && !last.broken && last.answers(q) {
		return unpacked(last.pillar), nil
	}
	pillar, err := c.Pillar(ctx, q)
	next := &fetched{query: q, broken: err != nil, revision: c.pillars.revisions.Add(1)}
	var grainsErr, pillarErr error
	next.query.Grains = nil
	next.grains, grainsErr = wire.Pack(q.Grains)
	next.pillar, pillarErr = wire.Pack(pillar)
	if pillar == nil || grainsErr != nil || pillarErr != nil {
		entry.expired.Store(true)
		return nil, errors.Join(err, grainsErr, pillarErr)
	}
	entry.last.Store(next)
	return pillar, err
}

func (f *fetched) answers(q Query) bool {
	then, now := unpacked(f.grains), q.Grains.Copy()
	if now.Has("uptime") {
		now.Set("uptime", then.Get("uptime"))
	}
	packed, _ := wire.Pack(now) // what cannot be packed differs
	return f.query.Whole == q.Whole && f.query.SaltEnv == q.SaltEnv && f.query.PillarEnv == q.PillarEnv && string(packed) == string(f.grains)
}

func unpacked(packed []byte) *value.Dict {
	v, _ := wire.Unpack(packed) // it was packed here, from a dict
	dict, _ := v.(*value.Dict)
	return dict
}

// Expire has an id's pillar fetched again when it is next needed.
func (c *Client) Expire(id string) { c.pillarOf(id).expired.Store(true) }

// PillarVersion returns a number that changes whenever an id's pillar has been fetched into the cache.
func (c *Client) PillarVersion(id string) uint64 {
	if last := c.pillarOf(id).last.Load(); last != nil {
		return last.revision
	}
	return 0
}

// CachedData is the grains that the master was last sent for an id, and the pillar that it gave.
// The master matches targets against the same data.
type CachedData struct {
	last *fetched
}

// Cached returns an id's cached grains and pillar. It contacts nothing.
func (c *Client) Cached(id string) CachedData { return CachedData{c.pillarOf(id).last.Load()} }

// Grains returns the id's grains, or nil, and whether the device's own are among them.
func (d CachedData) Grains() (grains *value.Dict, whole bool) {
	if d.last == nil {
		return nil, false
	}
	return unpacked(d.last.grains), d.IsWhole()
}

// IsWhole reports whether the device's own grains are among the id's, and unpacks none.
func (d CachedData) IsWhole() bool { return d.last != nil && d.last.query.Whole }

// Pillar returns the id's pillar, or nil if there is none that is sound.
func (d CachedData) Pillar() *value.Dict {
	if d.last == nil || d.last.broken {
		return nil
	}
	return unpacked(d.last.pillar)
}
