package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"goproxy/internal/cli/output"
	"goproxy/internal/job"
)

// Bounds on a summary. Devices that did not succeed are always all named.
const (
	maxDiffGroups  = 10
	maxDiffLines   = 40 // of one diff; once so many are shown, only shared diffs follow
	maxCauseGroups = 20
)

// summary tells in a few lines how a job went on many devices.
type summary struct {
	devices map[job.Outcome][]string
	groups  map[groupKey]*group
	partial []string // those that failed after changing something
}

// groupKey is what the runs of a group have in common: the gist of a diff or of a cause.
type groupKey struct {
	outcome job.Outcome
	gist    string
}

type group struct {
	groupKey
	devices []string
	text    string // word for word, if that is the same for all; else the gist
}

func newSummary() *summary {
	return &summary{devices: map[job.Outcome][]string{}, groups: map[groupKey]*group{}}
}

func (s *summary) add(run job.DeviceResult) {
	s.devices[run.Outcome] = append(s.devices[run.Outcome], run.Device)
	key, text := groupKey{outcome: run.Outcome}, ""
	switch {
	case run.Outcome.Succeeded():
		text = strings.Join(gistOfDiff(run.Diff), "\n")
		key.gist = text
	case run.Outcome.Ended():
		text = oneLine(run.Cause())
		key.gist = oneLine(gistOfCause(run.Cause(), run.Device))
		if run.Diff != "" && !run.DryRun {
			s.partial = append(s.partial, run.Device)
		}
	}
	g := s.groups[key]
	if g == nil {
		g = &group{groupKey: key, text: text}
		s.groups[key] = g
	}
	if g.devices = append(g.devices, run.Device); g.text != text {
		g.text = key.gist
	}
}

// groupsOf returns the groups of an outcome, the largest first.
func (s *summary) groupsOf(outcome job.Outcome) []*group {
	groups := slices.DeleteFunc(slices.Collect(maps.Values(s.groups)), func(g *group) bool { return g.outcome != outcome })
	for _, g := range groups {
		slices.SortFunc(g.devices, compareIDs)
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(len(b.devices), len(a.devices)), compareIDs(a.devices[0], b.devices[0]))
	})
	return groups
}

// write prints the summary in one Write.
func (s *summary) write(w io.Writer, style output.Style) error {
	p := summaryPage{style: style}
	counts, total := map[job.Outcome]int{}, 0
	for outcome, devices := range s.devices {
		counts[outcome], total = len(devices), total+len(devices)
	}
	p.linef("Summary for %s: %s", counted(total, "device"), countsText(counts))
	for _, outcome := range job.Outcomes() {
		switch devices := s.devices[outcome]; {
		case len(devices) == 0:
		case outcome == job.OK:
			p.linef("\n%s unchanged.", devicesThat(len(devices), "is", "are"))
		case outcome == job.Changed:
			p.diffs(s.groupsOf(outcome), "got", "got")
		case outcome == job.Pending:
			p.diffs(s.groupsOf(outcome), "gets", "get")
		case outcome == job.Failed:
			p.linef("\n%s failed:", counted(len(devices), "device"))
			p.causes(s.groupsOf(outcome))
		case outcome.Ended():
			p.linef("\n%s %s:", devicesThat(len(devices), "was", "were"), outcome)
			p.causes(s.groupsOf(outcome))
		default:
			p.linef("\n%s still %s: %s", devicesThat(len(devices), "is", "are"), outcome, someIDs(devices))
		}
	}
	if len(s.partial) > 0 {
		p.linef("\n%s changed in part, despite the failure: %s", devicesThat(len(s.partial), "was", "were"), allIDs(s.partial))
	}
	_, err := w.Write(p.Bytes())
	return cmp.Or(p.err, err)
}

type summaryPage struct {
	bytes.Buffer
	style output.Style
	err   error
}

func (p *summaryPage) linef(format string, args ...any) {
	p.WriteString(output.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *summaryPage) diffs(groups []*group, singular, plural string) {
	shown, printed := 0, 0
	for _, g := range groups {
		if shown == maxDiffGroups || printed >= maxDiffLines && len(g.devices) == 1 {
			break
		}
		shown, printed = shown+1, printed+1+strings.Count(g.text, "\n")
		who := devicesThat(len(g.devices), singular, plural)
		switch n := changedLines(g.text); {
		case g.text == "" && g.outcome == job.Pending: // a state such as module.run may yet change the config
			p.linef("\n%s changes for which there is no config diff in advance: %s", who, someIDs(g.devices))
			continue
		case g.text == "":
			p.linef("\n%s changes that have no config diff: %s", who, someIDs(g.devices))
			continue
		case n == 0:
			p.linef("\n%s this change: %s", who, someIDs(g.devices))
		case n == 1:
			p.linef("\n%s this line: %s", who, someIDs(g.devices))
		default:
			p.linef("\n%s these %d lines: %s", who, n, someIDs(g.devices))
		}
		lines := strings.Split(g.text, "\n")
		p.err = cmp.Or(p.err, output.Diff(p, strings.Join(lines[:min(len(lines), maxDiffLines)], "\n"), p.style))
		if len(lines) > maxDiffLines {
			p.linef("    (and %s)", counted(len(lines)-maxDiffLines, "more line"))
		}
	}
	if rest := devicesOf(groups[shown:]); len(rest) > 0 {
		p.linef("\n%s %s: %s", devicesThat(len(rest), singular, plural), counted(len(groups)-shown, "other diff"), someIDs(rest))
	}
}

func (p *summaryPage) causes(groups []*group) {
	shown := min(len(groups), maxCauseGroups)
	for _, g := range groups[:shown] {
		p.linef("    %s: %s", allIDs(g.devices), g.text)
	}
	if rest := devicesOf(groups[shown:]); len(rest) > 0 {
		p.linef("    %s: %s", allIDs(rest), counted(len(groups)-shown, "other cause"))
	}
}

func devicesOf(groups []*group) (devices []string) {
	for _, g := range groups {
		devices = append(devices, g.devices...)
	}
	return devices
}
