// Package source gives a job its inputs at one revision: the configuration, secrets, files, pillar and inventory.
//
// A [Snapshot] holds them, and its [Backend] decides where files, pillar and inventory come from: this
// host's roots with the sources of package external, or a Salt master. Other code does not ask which. What only a master has, such as the
// mine and the event bus, is reached through [Snapshot.Master].
//
// An input that cannot be fetched is an error, and never empty.
package source

import (
	"cmp"
	"context"
	"time"

	"goproxy/internal/redact"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// Backend is where a snapshot's files, pillar and inventory come from.
type Backend interface {
	// Files returns the states and templates.
	Files() *tree.Snapshot
	// Revision tells which files and pillar these are.
	Revision() Revision
	// Tops returns the SLS names that a device gets beside those of the top file, by environment. It may be nil.
	Tops(ctx context.Context, id, saltenv string, grains *value.Dict) (*value.Dict, error)

	// CachesPillar reports whether each device's grains and pillar are kept between jobs, as on a Salt minion.
	CachesPillar() bool
	// ExpirePillar has a device's cached pillar fetched again when it is next needed.
	ExpirePillar(id string)
	// PillarVersion changes whenever a device's cached pillar does.
	PillarVersion(id string) uint64
	// AwaitsGrains reports whether the cache lacks the grains that only the device knows.
	AwaitsGrains(id string) bool

	// Close ends the connections, which all snapshots that follow from one another share.
	Close()

	pillar(context.Context, *Snapshot, PillarQuery) (*value.Dict, error)
	freshPillar(context.Context, *Snapshot, PillarQuery) (*value.Dict, error)
	python(envs []string, maxAge MaxAge) ([]extmods.Python, error)

	// inventories are tried in order, until one lists any ids.
	inventories() []inventory
	fleet(context.Context, *Snapshot, Evaluator) (ids []string, isWhole bool)
	// mayHaveControls reports whether pillar must be searched for a deltaproxy that the configuration does not name.
	mayHaveControls() bool

	// refresh returns the snapshot that follows s under the same configuration.
	refresh(ctx context.Context, s *Snapshot) (*Snapshot, error)
	// carryOver gives this back end to a local snapshot whose configuration has just been read again.
	carryOver(next *Snapshot) (*Snapshot, error)
}

// Revision identifies the files and pillar of a snapshot.
type Revision struct {
	// ID stays the same, within a process, until the configuration is reloaded or a file
	// changes. It is empty if the back end cannot tell when that happens.
	ID string
	// Commits are those of the git repositories that hold the roots, separated by commas.
	Commits string
	// Read is a moment at which the snapshot was current.
	Read time.Time
	// Err wraps [tree.ErrChanging] if the files may be a mix of revisions. No job renders from them then.
	Err error
}

// Evaluator runs templates for a source, which has no functions for them to call. It contacts no device.
type Evaluator interface {
	// Render hands use a renderer that has no device and an empty pillar. The trace may be nil.
	Render(ctx context.Context, s *Snapshot, trace *templates.Trace, use func(*render.Renderer) error) error
	// Controls reports whether an id's pillar makes it a deltaproxy's control proxy, and returns the devices that it lists.
	Controls(ctx context.Context, s *Snapshot, id string) (ids []string, isControl bool, err error)
}

// PillarQuery asks for one device's pillar.
type PillarQuery struct {
	ID     string
	Grains *value.Dict
	// HasDeviceGrains is set if the grains include those that only the device knows.
	HasDeviceGrains bool
	// Unsure is as in an [external.Query].
	Unsure func(grain string) error
	// GrainsErr is why some grains are missing, if a grains function has failed.
	GrainsErr error
	// Roster is merged over the pillar.
	Roster RosterEntry
	// Masker is told of the pillar's secrets.
	Masker *redact.Masker
	// LoginOnly and Stale are as in an [external.Query].
	LoginOnly bool
	Stale     func(cause error)
	// Urgent has the failure of an ext_pillar passed to Stale, so that the job can go on if the rest gives a login.
	Urgent bool
	// Renderer returns one for the pillar files, whose functions can only read.
	Renderer func() *render.Renderer

	// The rest is for [Snapshot.FreshPillar]. Current is the pillar that the job has so far, and Earlier what has chosen that.
	PillarChoice
	Current *value.Dict
	Earlier PillarChoice

	suggestLogin func(*value.Dict) // see [external.Query]
}

// PillarChoice is what a job's arguments say about its pillar. With the zero value, the configuration decides.
type PillarChoice struct {
	SaltEnv, Env string      // saltenv and pillarenv
	Override     *value.Dict // inline pillar
}

// Within returns the choice of a job that is nested in another. One that names no pillarenv keeps the outer one's pillar.
func (c PillarChoice) Within(outer PillarChoice, how data.Merging) PillarChoice {
	if c.SaltEnv = cmp.Or(c.SaltEnv, outer.SaltEnv); c.Env != "" {
		return c
	}
	if c.Env = outer.Env; outer.Override.Len() > 0 {
		c.Override = data.Merge(outer.Override, c.Override, how)
	}
	return c
}
