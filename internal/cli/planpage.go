package cli

import (
	"cmp"
	"fmt"
	"strings"

	"goproxy/internal/cli/output"
	"goproxy/internal/plan"
)

// printPlan prints each finding once, with its devices. Nothing is cut short, since a plan is for review.
func (a *app) printPlan(made *plan.Plan) error {
	const lockout, unplanned = "would cut goproxy off, which only --verify may try", " states that cannot be planned, and will not be run"
	verbs := [...][2]string{ // after "1 device", and after "2 devices"
		plan.Failed:          {"could not be planned", "could not be planned"},
		plan.Lockout:         {lockout, lockout},
		plan.Unplanned:       {"has" + unplanned, "have" + unplanned},
		plan.NeedsPlan:       {"needs a saved plan for its removals", "need a saved plan for their removals"},
		plan.TakesDown:       {"takes down what is up now", "take down what is up now"},
		plan.Removal:         {"loses this stale config", "lose this stale config"},
		plan.Change:          {"gets this change", "get this change"},
		plan.EstimatedChange: {"gets this change, by estimate", "get this change, by estimate"},
		plan.NoChange:        {"has nothing to change", "have nothing to change"},
		plan.Caveat:          {"has this caveat", "have this caveat"},
	}
	groups := made.Groups()
	count := func(finding plan.Finding) int { return len(plan.DevicesIn(groups.Of(finding))) }
	kind := "Plan"
	if made.Configs != nil {
		kind = "Offline plan"
	}
	title := fmt.Sprintf("%s for %s: %d to change", kind, counted(len(made.Devices), "device"), count(plan.Change)+count(plan.EstimatedChange))
	if removing := count(plan.Removal); removing > 0 {
		title += fmt.Sprintf(", %d with removals", removing)
	}
	if failed := count(plan.Failed); failed > 0 {
		title += fmt.Sprintf(", %d failed", failed)
	}

	page := summaryPage{style: a.style()}
	printSection := page.planSection
	if a.format == formatMarkdown {
		title, printSection = "## "+title, page.markdownSection
	}
	if page.linef("%s", title); made.Revision != "" && a.format == formatMarkdown {
		page.linef("\nRevision: %[1]s%s%[1]s", fenceFor(made.Revision, 1), strings.ReplaceAll(made.Revision, ",", ", "))
	}
	if made.Configs != nil {
		page.offlineHeader(made.Configs, a.format == formatMarkdown)
	}
	for finding := plan.Failed; finding <= plan.Caveat; finding++ {
		for _, g := range groups.Of(finding) {
			heading := devicesThat(len(g.Devices), verbs[finding][0], verbs[finding][1])
			printSection(heading, allIDs(g.Devices), g.Text, finding == plan.Change || finding == plan.EstimatedChange)
		}
	}
	_, err := a.Stdout.Write(page.Bytes())
	return cmp.Or(page.err, err)
}

func (p *summaryPage) planSection(heading, ids, body string, isDiff bool) {
	p.linef("\n%s: %s", heading, ids)
	if isDiff {
		p.err = cmp.Or(p.err, output.Diff(p, body, p.style))
	} else if body != "" {
		p.linef("    %s", strings.ReplaceAll(body, "\n", "\n    "))
	}
}

// markdownSection puts all of the users' text into code, where it stays text.
func (p *summaryPage) markdownSection(heading, ids, body string, isDiff bool) {
	p.linef("\n**%s:** %[2]s %s %[2]s", heading, fenceFor(ids, 1), ids)
	language := "text"
	if isDiff {
		language = "diff"
	}
	if body != "" {
		p.linef("\n%[1]s%s\n%s\n%[1]s", fenceFor(body, 3), language, strings.TrimRight(body, "\n"))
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
