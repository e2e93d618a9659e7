package state

import (
	"cmp"
	"strings"
)

// need is one target of a requisite, with the steps that it selects.
type need struct {
	*group
	kind   kind
	echoes int
}

type groupKey struct {
	selector
	byTestRun bool // what counts is each step's test run, not its final result
}

// group is the steps that a selector matches, and a summary of their results.
// All the states that name it share it, so that many states can require a
// large SLS at the cost of one.
type group struct {
	groupKey
	steps   []*step
	summed  int // how many of the steps, from the first, the summary covers
	seen    traits
	failed  []string // SLS.ID
	changed []string // MODULE: ID
	gap     *step    // the first that one of them is, or waits for
}

// traits are what was seen among some results.
type traits uint16

const (
	sawFailed traits = 1 << iota
	sawSucceeded
	sawPending
	sawFault   // a failure that is a state's own
	sawNotMade // any other
	sawProvisional
	sawEstimate
	sawRescue
	// These are noted only of results that are not failures.
	sawChanged
	sawUnchanged
	sawRan
)

// has reports whether any of some traits was seen.
func (t traits) has(some traits) bool { return t&some != 0 }

func (rep *report) traits() traits {
	switch {
	case rep.Outcome == Failed && rep.NotMade:
		return sawFailed | sawNotMade
	case rep.Outcome == Failed:
		return sawFailed | sawFault
	}
	seen := sawSucceeded
	if rep.Outcome == Pending {
		seen = sawPending
	}
	if rep.Estimated {
		seen |= sawEstimate
	}
	if rep.rescued && rep.changed() {
		seen |= sawRescue
	}
	if !rep.skipped {
		seen |= sawRan
	}
	if rep.changed() {
		return seen | sawChanged
	}
	return seen | sawUnchanged
}

// unfinished brings a group's summary up to date, and returns the steps from
// the first that has no result.
func (r *runner) unfinished(g *group) []*step {
	for ; g.summed < len(g.steps); g.summed++ {
		s := g.steps[g.summed]
		rep := r.progress[s.index].final
		if g.byTestRun {
			rep = r.progress[s.index].testRun
		}
		if rep == nil {
			break
		}
		if rep.Update != nil && !g.seen.has(sawProvisional) {
			g.seen, r.provisionalGroups = g.seen|sawProvisional, append(r.provisionalGroups, g)
		}
		g.seen |= rep.traits()
		g.gap = cmp.Or(g.gap, r.gapBehind(s))
		if rep.Outcome == Failed {
			g.failed = append(g.failed, s.sls+"."+s.id)
		} else if rep.changed() {
			g.changed = append(g.changed, s.module+": "+s.id)
		}
	}
	return g.steps[g.summed:]
}

func (r *runner) group(key groupKey) *group {
	g := r.groups[key]
	if g == nil {
		g = &group{groupKey: key, steps: r.index.match(key.selector)}
		r.groups[key] = g
	}
	return g
}

// needsOf returns what a step waits for, in the order in which it runs, or else
// the comment that lists the requisites that match nothing.
func (r *runner) needsOf(s *step, byTestRun bool) (needs []need, missing string) {
	if len(s.clauses) == 0 {
		return nil, ""
	}
	var lost strings.Builder
	for _, k := range []kind{require, requireAny, watch, watchAny, prereq, onfail, onfailAny, onfailAll, onchanges, onchangesAny, prerequired} {
		if k == prerequired && byTestRun {
			continue
		}
		heading := "                   " + string(k) + ":\n"
		for _, t := range r.targetsOf(s, k) {
			g := r.group(groupKey{t.selector, k == prereq})
			if len(g.steps) == 0 && (t.module != wholeSLS || !matchesAny(t.name, r.program.emptyFiles)) {
				lost.WriteString(heading + strings.Repeat("                       "+t.module+": "+t.name+"\n", 1+t.echoes))
				heading = ""
			}
			needs = append(needs, need{group: g, kind: k, echoes: t.echoes})
		}
	}
	if lost.Len() > 0 {
		return nil, "The following requisites were not found:\n" + lost.String()
	}
	return needs, ""
}

// targetsOf returns a step's targets of one kind. In a module that has no
// mod_watch, to watch is to require.
func (r *runner) targetsOf(s *step, k kind) []target {
	own := s.targets(k)
	var watched []target
	switch k {
	case watch, watchAny:
		if len(own) > 0 && !r.performer.canWatch(s.module) {
			return nil
		}
	case require:
		watched = s.targets(watch)
	case requireAny:
		watched = s.targets(watchAny)
	default:
	}
	if len(watched) == 0 || r.performer.canWatch(s.module) {
		return own
	}
	return append(own[:len(own):len(own)], watched...)
}

// decision is what a step's requisites say about it.
type decision int

const (
	undecided      decision = iota // some have no result yet
	proceed                        // run
	react                          // run, and something watched has changed
	blocked                        // one failed
	unneeded                       // no target of its prereq would change
	nothingFailed                  // onfail does not fire
	nothingChanged                 // onchanges does not fire
)

func (r *runner) decide(needs []need) decision {
	if len(needs) == 0 {
		return proceed
	}
	seen := map[kind]traits{}
	for _, n := range needs {
		if len(r.unfinished(n.group)) > 0 {
			return undecided
		}
		seen[n.kind] |= n.seen
	}
	// In a dry run a pending change is no success, and so fires onfail.
	const well, unwell = sawSucceeded | sawNotMade, sawFault | sawPending
	allWell := seen[onfailAll].has(well) || seen[onfail].only(well, unwell) || seen[onfailAny].only(well, unwell)
	changes := seen[onchanges] | seen[onchangesAny]
	switch {
	case isBlocked(seen):
		return blocked
	case seen[prereq].only(sawSucceeded, sawPending):
		return unneeded
	case seen[prereq].has(sawSucceeded):
		return proceed // one of several targets would change, and Salt looks no further
	case allWell && !changes.has(sawChanged):
		return nothingFailed
	case changes.only(sawUnchanged, sawChanged):
		return nothingChanged
	case (seen[watch] | seen[watchAny]).has(sawChanged):
		return react
	case allWell:
		return nothingFailed
	default:
		return proceed
	}
}

// only reports whether a trait was seen and none of its opposites.
func (t traits) only(trait, opposites traits) bool { return t.has(trait) && !t.has(opposites) }

func isBlocked(seen map[kind]traits) bool {
	return (seen[require] | seen[watch] | seen[prereq] | seen[onchanges] | seen[prerequired]).has(sawFailed) ||
		seen[requireAny].only(sawFailed, sawRan) ||
		seen[watchAny].only(sawFailed, sawRan) ||
		seen[onchangesAny].only(sawFailed, sawChanged)
}

// failures names, once each, the needed states that failed.
func failures(needs []need) (names []string) {
	listed := map[string]bool{}
	for _, n := range needs {
		for _, name := range n.failed {
			if !listed[name] {
				listed[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}
