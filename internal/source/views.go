package source

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/value"
)

// views are the external sources as one snapshot has them.
type views struct {
	gitfs   external.Checkout
	pillars []pillarView
	roster  external.RosterView // nil unless a server keeps it

	mu         sync.Mutex
	expected   []string // in order
	isExpected map[string]bool
}

type pillarView struct {
	config.ExtPillar
	external.PillarView
}

// views returns the sources as they are now. If a fetch ends meanwhile it looks
// again, so that states and pillar from one repository are of one commit.
func (x *externals) views() *views {
	v := x.eachView()
	for earlier := []*tree.Snapshot(nil); len(v.trees()) > 1 && !slices.Equal(earlier, v.trees()); {
		earlier, v = v.trees(), x.eachView()
	}
	return v
}

func (x *externals) eachView() *views {
	v := &views{isExpected: map[string]bool{}}
	if x.gitfs != nil {
		v.gitfs = x.gitfs()
	}
	for _, p := range x.pillars {
		v.pillars = append(v.pillars, pillarView{p.ExtPillar, p.view()})
	}
	if x.roster != nil {
		v.roster = x.roster()
	}
	return v
}

func (v *views) checkouts() []external.Checkout {
	return append([]external.Checkout{v.gitfs}, value.Map(v.pillars, func(p pillarView) external.Checkout { return p.Checkout })...)
}

// trees returns the files of all checkouts, gitfs's first.
func (v *views) trees() (all []*tree.Snapshot) {
	for _, checkout := range v.checkouts() {
		all = append(all, checkout.Trees...)
	}
	return all
}

// refs returns a digest of every ref that the snapshot has from git, or "" if it has none.
func (s *Snapshot) refs() string {
	all := strings.Join(value.Map(s.views.checkouts(), func(c external.Checkout) string { return c.Refs }), "")
	if all == "" {
		return ""
	}
	return config.Digest(all)
}

// Commits returns those of the git repositories that serve a job, separated by commas: the ones
// that hold the roots, then gitfs's, then git_pillar's. An empty environment is the configuration's, or any device's own.
func (s *Snapshot) Commits(saltenv, pillarenv string) string {
	all := slices.DeleteFunc(strings.Split(s.Revision().Commits, ","), func(commit string) bool { return commit == "" })
	configured := s.config.Environments()
	for _, checkout := range s.views.checkouts() {
		for i := 0; checkout.Commits != nil && i < len(configured); i++ {
			e := configured[i]
			if e.Salt = cmp.Or(saltenv, e.Salt); e.PillarFromSalt {
				e.Pillar = cmp.Or(e.Salt, e.Pillar)
			}
			all = append(all, checkout.Commits(e.Salt, cmp.Or(pillarenv, e.Pillar))...)
		}
	}
	return strings.Join(value.Unique(all), ",")
}

// AnyPillarText reports whether a test holds for the text of some template that goes into pillar.
func (s *Snapshot) AnyPillarText(test func(text string) bool) bool {
	return slices.ContainsFunc(s.PillarTrees(), func(files *tree.Snapshot) bool { return files.AnyText(test) }) ||
		s.roots.Folders.AnyText(func(text string) bool { return test(strings.ReplaceAll(text, "__grains__", "grains")) }) ||
		slices.ContainsFunc(s.views.pillars, func(p pillarView) bool { return p.AnyText != nil && p.AnyText(test) })
}

// Stale returns why the snapshot's git repositories may be out of date, if they may.
func (s *Snapshot) Stale() error {
	var causes []error
	for _, checkout := range s.views.checkouts() {
		if cause := checkout.Stale; cause != nil && !slices.ContainsFunc(causes, func(known error) bool { return known.Error() == cause.Error() }) {
			causes = append(causes, cause)
		}
	}
	return errors.Join(causes...)
}

// Expect tells the sources which devices a job is about to ask for, so that they can fetch in bulk.
func (s *Snapshot) Expect(ids []string) {
	v := s.views
	if len(v.pillars) == 0 && v.roster == nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, id := range ids { // a job's parts each add their one device to the snapshot that they share
		if !v.isExpected[id] {
			v.expected, v.isExpected[id] = append(v.expected, id), true
		}
	}
}

func (v *views) expectedIDs() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clip(v.expected)
}
