package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/cli/output"
	"goproxy/internal/fleet/planfile"
)

// The kinds of section, in their order on the page.
const (
	rankFailed = iota
	rankLockout
	rankUnplanned
	rankChange
	rankSettled
)

// planSection is one thing that a plan says of some devices.
type planSection struct {
	rank             int    // of its kind, on the page
	singular, plural string // what follows "N devices"
	body             string
	isDiff           bool
}

// sectionsOf returns all that is to be said of a device. Nothing is cut short, since a plan is for review.
func sectionsOf(d planfile.Device) (sections []planSection) {
	switch {
	case d.Error != "":
		return []planSection{{rankFailed, "could not be planned", "could not be planned", gistOfCause(d.Error, d.ID), false}}
	case d.Diff != "" && d.Estimated:
		sections = append(sections, planSection{rankChange, "gets this change, by estimate", "get this change, by estimate", d.Diff, true})
	case d.Diff != "":
		sections = append(sections, planSection{rankChange, "gets this change", "get this change", d.Diff, true})
	case len(d.Unplanned) == 0:
		return []planSection{{rankSettled, "has nothing to change", "have nothing to change", "", false}}
	}
	if d.Lockout != "" {
		const verb = "would cut goproxy off, which only --verify may try"
		sections = append(sections, planSection{rankLockout, verb, verb, "the change takes away " + d.Lockout, false})
	}
	if len(d.Unplanned) > 0 {
		const rest = " states that cannot be planned, and will not be run"
		sections = append(sections, planSection{rankUnplanned, "has" + rest, "have" + rest, strings.Join(d.Unplanned, "\n"), false})
	}
	return sections
}

// printPlan prints each thing once, with all the devices that it holds for. They must be sorted.
func (a *app) printPlan(devices []planfile.Device) error {
	var (
		sections        []planSection
		changed, failed int
	)
	whose, errorOf := map[planSection][]string{}, map[string]string{}
	for _, d := range devices {
		for _, section := range sectionsOf(d) {
			if whose[section] = append(whose[section], d.ID); len(whose[section]) == 1 {
				sections = append(sections, section)
			}
		}
		if errorOf[d.ID] = d.Error; d.Error != "" {
			failed++
		} else if d.Diff != "" {
			changed++
		}
	}
	slices.SortStableFunc(sections, func(a, b planSection) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(len(whose[b]), len(whose[a])))
	})
	title := fmt.Sprintf("Plan for %s: %d to change", counted(len(devices), "device"), changed)
	if failed > 0 {
		title += fmt.Sprintf(", %d failed", failed)
	}

	page := summaryPage{style: a.style()}
	printSection := page.planSection
	if a.format == formatMarkdown {
		title, printSection = "## "+title, page.markdownSection
	}
	page.linef("%s", title)
	for _, section := range sections {
		ids := whose[section]
		if len(ids) == 1 { // a cause is generalised only to be shared
			section.body = cmp.Or(errorOf[ids[0]], section.body)
		}
		printSection(devicesThat(len(ids), section.singular, section.plural), allIDs(ids), section)
	}
	_, err := a.Stdout.Write(page.Bytes())
	return cmp.Or(page.err, err)
}

func (p *summaryPage) planSection(heading, ids string, s planSection) {
	p.linef("\n%s: %s", heading, ids)
	if s.isDiff {
		p.err = cmp.Or(p.err, output.Diff(p, s.body, p.style))
	} else if s.body != "" {
		p.linef("    %s", strings.ReplaceAll(s.body, "\n", "\n    "))
	}
}

// markdownSection puts all of the users' text into code, where it stays text.
func (p *summaryPage) markdownSection(heading, ids string, s planSection) {
	p.linef("\n**%s:** %[2]s %s %[2]s", heading, fenceFor(ids, 1), ids)
	language := "text"
	if s.isDiff {
		language = "diff"
	}
	if s.body != "" {
		p.linef("\n%[1]s%s\n%s\n%[1]s", fenceFor(s.body, 3), language, strings.TrimRight(s.body, "\n"))
	}
}

// fenceFor returns a row of backticks that is longer than any in a text.
func fenceFor(text string, atLeast int) string {
	longest := 0
	for row := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(row))
	}
	return strings.Repeat("`", max(longest+1, atLeast))
}
