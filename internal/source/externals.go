package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/source/external"
	"goproxy/internal/source/git"
	"goproxy/internal/source/pypillar"
	"goproxy/internal/suggest"
	"goproxy/templates"
	"goproxy/value"
)

// The names of two file servers, as [config.Config.FileServers] gives them.
const (
	rootsServer = "rootsfs"
	gitServer   = "gitfs"
)

// gitPillar is the kind of ext_pillar that is fetched along with gitfs.
const gitPillar = "git"

// externals are a configuration's sources outside the roots. The zero value has none.
type externals struct {
	mirror    *git.Mirror
	mirrorErr error

	opened   bool
	opening  Opening
	gitfs    external.FileServer
	pillars  []extPillar
	roster   external.Roster
	feeds    []*external.Feed
	unread   []config.Unread // the kinds of ext_pillar that goproxy lacks
	openErrs []error
	maskKey  []byte

	fleet atomic.Pointer[[]string] // see [external.Query]
}

func (x *externals) lastFleet() []string {
	if ids := x.fleet.Load(); ids != nil {
		return *ids
	}
	return nil
}

func (x *externals) noteFleet(ids []string) { x.fleet.Store(new(slices.Clone(ids))) }

// extPillar is an entry of ext_pillar.
type extPillar struct {
	config.ExtPillar
	view  external.Pillar
	place int // among the entries
}

// Opening says what [Snapshot.Open] is to do.
type Opening struct {
	// ForMaster leaves files and pillar to the master that the snapshot is about to join.
	ForMaster bool
	// ForMinion leaves them to a daemon that has joined a master. A job that runs in this process is refused.
	ForMinion bool
	// Offline makes do with the copies of git repositories that are on disk. No job may run on those.
	Offline bool
}

// Open returns the snapshot with the sources that its configuration names beside the roots, as have those that
// follow from it. It fetches the git repositories. A source that is wrong or down fails only what needs it.
func (s *Snapshot) Open(ctx context.Context, getenv func(string) string, opening Opening) (*Snapshot, error) {
	next, h := *s, external.NewHost(s.config, s.secrets, getenv)
	x := &externals{opened: true, opening: opening, maskKey: []byte(rand.Text())}
	leaves := opening.ForMaster || opening.ForMinion
	if opening.ForMinion {
		x.unread = leftToMaster(h.Config)
	}
	if !leaves {
		x.openFiles(ctx, h)
		x.openPillars(ctx, h, func(kind string) bool { return kind == gitPillar }, nil)
	}
	// A master's file names a roster for salt-sproxy, and its minions know nothing of it.
	if !h.Config.DoesWithout(config.RosterInput) && (!leaves || !h.Config.IsFromMaster("roster")) {
		x.openRoster(ctx, h)
	}
	x.mirror, x.mirrorErr = git.OpenMirror(ctx, h)
	next.externals, x.feeds = x, h.Feeds()
	if !opening.Offline {
		_ = next.Fetch(ctx, func(f *external.Feed) bool { return f.AtStart }) // the views have the errors
	}
	if next.useRoots(nil); !leaves && slices.ContainsFunc(h.Config.ExtPillars(), func(e config.ExtPillar) bool { return e.Kind != gitPillar }) {
		// A module in _pillar wins over a built-in kind, and only now are those in gitfs known.
		modules, err := next.pillarModules(ctx)
		if err != nil {
			return nil, err
		}
		x.openPillars(ctx, h, func(kind string) bool { return kind != gitPillar }, modules)
		x.feeds = h.Feeds()
		next.useRoots(nil)
	}
	return &next, context.Cause(ctx)
}

func (x *externals) openFiles(ctx context.Context, h *external.Host) {
	if !slices.Contains(h.Config.FileServers(), gitServer) || h.Config.DoesWithout(gitServer) {
		return
	}
	var err error
	if x.gitfs, err = git.OpenFiles(ctx, h); err != nil {
		x.openErrs = append(x.openErrs, err)
		x.gitfs = func() external.Checkout { return external.Checkout{Stale: err} }
	}
}

// openPillars opens the entries of some kinds, and keeps all that are open in the configuration's order.
func (x *externals) openPillars(ctx context.Context, h *external.Host, isWanted func(kind string) bool, modules []extmods.Python) {
	kinds := pillarKinds()
	for place, entry := range h.Config.ExtPillars() {
		if !isWanted(entry.Kind) {
			continue
		}
		open, known := kinds[entry.Kind]
		switch own := slices.DeleteFunc(slices.Clone(modules), func(m extmods.Python) bool { return !m.GoesBy(entry.Kind) }); {
		case len(own) > 0 && h.Config.Python.Interpreter != "":
			open, known = pypillar.Opener(entry.Kind, own), true
		case len(own) > 0:
			x.unread, known = append(x.unread, unloadedPillar(entry, own[0], known)), false
		case !known:
			x.unread = append(x.unread, unreadPillar(entry, slices.Sorted(maps.Keys(kinds))))
		}
		if !known || h.Config.DoesWithout(entry.Name) {
			continue
		}
		view, err := openPillar(ctx, h, entry, open)
		if err != nil {
			x.openErrs = append(x.openErrs, err)
			view = func() external.PillarView {
				return external.PillarView{Read: func(context.Context, external.Query) (*value.Dict, error) { return nil, err }}
			}
		}
		x.pillars = append(x.pillars, extPillar{entry, view, place})
	}
	slices.SortFunc(x.pillars, func(a, b extPillar) int { return a.place - b.place })
}

// pillarModules returns the users' modules in _pillar, less those that they do without.
func (s *Snapshot) pillarModules(ctx context.Context) ([]extmods.Python, error) {
	sources, err := extmods.Find(ctx, s.config, s.Files())
	if err != nil {
		return nil, err
	}
	return extmods.ReadPython(slices.DeleteFunc(sources, func(m extmods.Source) bool {
		return m.Kind != extmods.Pillar || s.config.DoesWithout(m.Stem()+m.Ext)
	}))
}

func unloadedPillar(entry config.ExtPillar, module extmods.Python, isBuiltIn bool) config.Unread {
	u := config.Unread{
		Name: entry.Name, Position: entry.Position, MasterReads: true,
		Cause: fmt.Sprintf("the ext_pillar '%s' comes from %s, and that Python is not loaded", entry.Kind, module.Path()),
		Cure:  fmt.Sprintf("set '%s: python3' in the configuration", config.PythonKey),
	}
	if isBuiltIn {
		u.Cure += fmt.Sprintf(", or for the built-in one list '%s' under %s", module.Name(), config.DoWithoutKey)
	}
	return u
}

func openPillar(ctx context.Context, h *external.Host, entry config.ExtPillar, open pillarOpener) (external.Pillar, error) {
	if entry.Path == nil {
		return nil, &config.Error{Position: entry.Position, Err: fmt.Errorf("an entry of ext_pillar must be a mapping, as in '- %s: ...'", entry.Kind)}
	}
	f := h.Field(ctx, entry.Written, entry.Path...)
	if f.Err() != nil {
		return nil, f.Err()
	}
	return open(ctx, h, f)
}

func unreadPillar(entry config.ExtPillar, kinds []string) config.Unread {
	u := config.Unread{
		Name: entry.Name, Position: entry.Position, MasterReads: true,
		Cause: fmt.Sprintf("goproxy cannot read the ext_pillar '%s', so devices would lack its data", entry.Kind),
		Cure:  "put that data in the pillar roots" + config.ThroughMaster,
	}
	if question := suggest.Question(entry.Kind, kinds); question != "" {
		u.Cure = "correct the name" + question + " Otherwise " + u.Cure
	}
	return u
}

// leftToMaster returns the sources that [Opening.ForMinion] leaves closed.
func leftToMaster(cfg *config.Config) (all []config.Unread) {
	add := func(name string, at templates.Position) {
		all = append(all, config.Unread{
			Name: name, Position: at, MasterReads: true,
			Cause: fmt.Sprintf("while a daemon has joined the Salt master, commands leave '%s' to that master", name),
			Cure:  "for a device that the daemon does not manage, give --from-master",
		})
	}
	if slices.Contains(cfg.FileServers(), gitServer) {
		add(gitServer, cfg.PositionOf("gitfs_remotes"))
	}
	for _, entry := range cfg.ExtPillars() {
		add(entry.Name, entry.Position)
	}
	if cfg.IsFromMaster("roster") && cfg.Opts.Get("roster") == "netbox" {
		add(config.RosterInput, cfg.PositionOf("roster"))
	}
	return all
}

func (x *externals) openRoster(ctx context.Context, h *external.Host) {
	var err error
	if x.roster, err = openRoster(ctx, h); err != nil {
		x.openErrs = append(x.openErrs, err)
		x.roster = func() external.RosterView { return brokenRoster{err} }
	}
}

// brokenRoster is one whose settings are wrong.
type brokenRoster struct{ err error }

func (r brokenRoster) IDs(context.Context, external.Query) ([]string, error) { return nil, r.err }

func (r brokenRoster) Entry(context.Context, external.Query) (external.Entry, bool, error) {
	return external.Entry{}, false, r.err
}

// SourcesErr returns what keeps a daemon from starting: a secret of the configuration's login that
// is not at hand, a source whose settings are wrong, or a repository that has never been fetched.
func (s *Snapshot) SourcesErr() error {
	if err := errors.Join(s.secrets.LoginErr(), errors.Join(s.externals.openErrs...)); err != nil {
		return err
	}
	for _, checkout := range s.views.checkouts() {
		if errors.Is(checkout.Stale, external.ErrNoCopy) {
			return checkout.Stale
		}
	}
	return nil
}

// Mirror returns the settings of the backups' git mirror, or nil if there is none.
func (s *Snapshot) Mirror() (*git.Mirror, error) { return s.externals.mirror, s.externals.mirrorErr }
