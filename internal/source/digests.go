package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
)

// Digests stand for what a command would run its job on. A daemon takes the job only if it agrees.
type Digests struct {
	// Settings has the keys of the configuration. If it has any, both must have the same.
	Settings map[string]string `json:"settings,omitempty"`
	// Parts has other inputs by name, such as [FileRootsPart]. One that it lacks is not compared.
	Parts map[string]string `json:"parts,omitempty"`
	// Environment is compared variable by variable, when the job reads one.
	Environment secrets.Environment `json:"environment,omitempty"`
}

// IsZero reports whether there is nothing to compare.
func (d Digests) IsZero() bool { return len(d.Settings)+len(d.Parts)+len(d.Environment) == 0 }

// AnySetting stands in [Digests] for a key that may differ.
const AnySetting = "any"

// The parts of [Digests] that are files.
const (
	FileRootsPart   = "the files in file_roots"
	PillarRootsPart = "the files in pillar_roots"
	FoldersPart     = "the files of file_tree and stack"
	RosterPart      = "the roster"
	FunctionsPart   = "the Starlark or Python modules"
	RefsPart        = "the commits of gitfs and git_pillar"
	// FetchedPart is like RefsPart, but is never compared. A daemon that has other commits fetches, and so has these or newer ones.
	FetchedPart = "the last fetch"
)

// treeParts are those of [Snapshot.TreeDigests].
func treeParts() []string {
	return []string{FileRootsPart, PillarRootsPart, FoldersPart, RosterPart, RefsPart}
}

// ErrDiffers refuses a command's job that would not run on what the command has.
var ErrDiffers = errors.New("the daemon and this command differ")

// ConfigDigests returns the digests of the configuration and its secret files.
func (s *Snapshot) ConfigDigests() Digests {
	settings, secretFiles := s.ownConfig.Digests()
	return Digests{Settings: settings, Parts: secretFiles}
}

// TreeDigests returns the digests of the roots and the roster, which are the same for
// two copies of a tree. It leaves out one that has no file, and all if the back end names no revision.
func (s *Snapshot) TreeDigests() map[string]string {
	digests := map[string]string{}
	if s.Revision().ID == "" {
		return digests
	}
	outputs := append([]string{s.config.StateDir}, s.config.LocalDirs...)
	for part, roots := range map[string]*tree.Snapshot{
		FileRootsPart: s.Files(), PillarRootsPart: tree.Layered(s.PillarTrees()...), FoldersPart: s.PillarFolders(),
	} {
		if digest := roots.Digest(outputs); digest != sha256.Sum256(nil) {
			digests[part] = fmt.Sprintf("%.12x", digest)
		}
	}
	if refs := s.refs(); refs != "" {
		digests[RefsPart] = refs
	}
	if digest := s.roster.digest(); digest != "" {
		digests[RosterPart] = digest
	}
	return digests
}

// FetchedDigests returns the [FetchedPart], unless the snapshot has nothing from git or its last fetch has failed.
func (s *Snapshot) FetchedDigests() map[string]string {
	if refs := s.refs(); refs != "" && s.Stale() == nil {
		return map[string]string{FetchedPart: refs}
	}
	return nil
}

// MayLag reports whether a fetch from git might bring the snapshot to what a command has.
func (s *Snapshot) MayLag(command Digests) bool {
	if !slices.ContainsFunc(s.Feeds(), func(f *external.Feed) bool { return f.AtStart }) {
		return false
	}
	if fetched := command.Parts[FetchedPart]; fetched != "" && (fetched != s.refs() || s.Stale() != nil) {
		return true
	}
	own := sync.OnceValue(s.TreeDigests)
	return slices.ContainsFunc(treeParts(), func(part string) bool { return command.Parts[part] != "" && command.Parts[part] != own()[part] })
}

// LoadTreeDigests is [Snapshot.TreeDigests] for a tree that is only compared, and so needs no secrets.
func LoadTreeDigests(ctx context.Context, cfg *config.Config) (map[string]string, error) {
	s := &Snapshot{config: cfg, ownConfig: cfg, externals: &externals{}}
	if err := s.readRoots(ctx, cfg.Layout(false), nil, nil); err != nil {
		return nil, err
	}
	return s.TreeDigests(), s.Revision().Err
}

// For returns the snapshot for a command's job, or [ErrDiffers]. functions is the
// digest of the modules that this process was started with.
func (s *Snapshot) For(command Digests, functions string) (*Snapshot, error) {
	if command.IsZero() {
		return s, nil
	}
	own := s.ConfigDigests()
	own.Parts[FunctionsPart] = functions
	if slices.ContainsFunc(treeParts(), func(part string) bool { return command.Parts[part] != "" }) {
		maps.Copy(own.Parts, s.TreeDigests())
	}
	if err := command.compare(own); err != nil {
		return nil, err
	}
	if len(command.Environment) == 0 {
		return s, nil
	}
	view := *s
	if view.secrets = s.secrets.For(command.Environment); s.roster.exists() && s.roster.ansible == nil {
		view.roster = &rosterFile{rosterText: s.roster.rosterText} // it may read a variable too
	}
	return &view, nil
}

func (d Digests) compare(daemon Digests) error {
	var differences, cures []string
	if len(d.Settings) > 0 {
		keys := maps.Clone(d.Settings)
		maps.Copy(keys, daemon.Settings)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if d.Settings[key] != daemon.Settings[key] && d.Settings[key] != AnySetting {
				differences, cures = append(differences, "the setting '"+key+"'"), append(cures, reloadCure)
			}
		}
	}
	for _, part := range slices.Sorted(maps.Keys(d.Parts)) {
		if d.Parts[part] != daemon.Parts[part] && part != FetchedPart {
			differences, cures = append(differences, part), append(cures, cureFor(part))
		}
	}
	if len(differences) == 0 {
		return nil
	}
	slices.Sort(cures)
	return fmt.Errorf("%w in %s. %s", ErrDiffers, strings.Join(differences, ", "), strings.Join(slices.Compact(cures), " "))
}

const reloadCure = "After an edit to the configuration, reload the daemon with SIGHUP; otherwise give both the same GOPROXY_ variables."

func cureFor(part string) string {
	switch part {
	case FunctionsPart:
		return "Restart the daemon, which loads modules only as it starts."
	case RefsPart:
		return "If there has just been a push, try again; otherwise 'goproxy status' shows why the daemon cannot fetch."
	case FileRootsPart, PillarRootsPart, FoldersPart, RosterPart:
		return "Bring the daemon's tree and this one to the same revision or, to run the daemon's as it is, use --server from a folder outside any tree."
	}
	return reloadCure
}

// IsOfFilesAlone reports whether nothing but the tree is to be compared.
func (d Digests) IsOfFilesAlone() bool {
	for part := range d.Parts {
		if !slices.Contains(treeParts(), part) && part != FunctionsPart && part != FetchedPart {
			return false
		}
	}
	return len(d.Settings)+len(d.Environment) == 0
}

// DescribeTree says in words which tree the snapshot has, and at which revision.
func (s *Snapshot) DescribeTree() string {
	switch commits := s.Commits("", ""); {
	case s.Revision().ID == "":
		return "the tree of its Salt master, which names no revision"
	case commits != "":
		return "its own tree, at commit " + commits
	default:
		return fmt.Sprintf("its own tree, which is in no git repository and has the digest %.12s", config.Digest(fmt.Sprint(s.TreeDigests())))
	}
}
