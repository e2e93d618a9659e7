package netconfig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/drivers"
	"goproxy/netconfig/owned"
)

// ErrStale reports owned config that could not be brought to what the states render.
var ErrStale = errors.New("stale config was not removed")

// Removal is what a change does to owned config beyond a merge. A device with sessions gets it as a replace
// by its own config, edited. Any other first gets the merge, so that what is new is there before the old goes.
type Removal struct {
	// State is the ID of the state whose load it is.
	State string
	// Items names what goes. It is empty if only an order or a value is put right.
	Items []string
	// NeedsPlan has the reasons why only a saved plan may make it. The caller enforces that.
	NeedsPlan []string
	// TakesDown is for the caller, to name what is up and goes down with it.
	TakesDown []string
	// Configs are the config without the removal, and with it.
	drivers.Configs

	edits  [][]owned.Edit // each round is for the config that the one before leaves
	merges bool
}

// removalsOf returns those of some synced loads.
func removalsOf(loads []*Load) (removals []*Removal) {
	for _, l := range loads {
		if l.Removal != nil && l.sent {
			removals = append(removals, l.Removal)
		}
	}
	return removals
}

// splicer may be called once a load has edits.
func (h *Handle) splicer() drivers.Splicer {
	splicer, _ := h.syntax.(drivers.Splicer)
	return splicer
}

// withEdits adds a load's edits to the plan for its texts. The entries of a list that an edit writes
// anew are not typed, since the device would reject one whose number is still taken.
func (h *Handle) withEdits(p plan, l load) (_ plan, err error) {
	isRewritten, omitted := owned.Rewritten(h.splicer(), slices.Concat(l.edits...)), map[drivers.Command]bool{}
	for _, entry := range p.Entries {
		if isRewritten(entry.Line) {
			omitted[entry.Command] = true
		}
	}
	if len(omitted) > 0 {
		rest := drivers.Candidate{Replace: l.Replace}
		for _, text := range l.texts {
			rest.Texts = append(rest.Texts, slices.DeleteFunc(slices.Clone(text), func(c drivers.Command) bool { return omitted[c] }))
		}
		if p.Estimate, err = p.estimator.Estimate(p.running, rest); err != nil {
			return p, err
		}
	}
	if p.merges, p.merged = !p.Settled, p.Proposed; p.Settled {
		p.merged = p.running
	}
	p.Proposed = owned.Apply(h.splicer(), p.merged, l.edits...)
	p.Diff = p.estimator.Diff(p.running, p.Proposed)
	p.Settled = p.Settled && p.Diff == ""
	return p, nil
}

// removeStale follows a merge. It edits what the device then prints, so that no other line rests on an estimate.
func (e *edit) removeStale(ctx context.Context) error {
	merged, err := e.running(ctx)
	if err != nil {
		return err
	}
	e.showing(merged)
	tree := e.splicer().Tree
	merge := owned.Merge{Before: tree(e.plan.running).Top, After: tree(merged).Top, Expected: tree(e.plan.merged).Top}
	if printed, typed, found := merge.Respelt(slices.Concat(e.load.edits...)); found {
		return fmt.Errorf("%w: the device does not print the line %q, so %q may be its spelling of that; write the line as the device prints it, or leave it out if it is a default",
			ErrStale, typed, printed)
	}
	edited := owned.Apply(e.splicer(), merged, e.load.edits...)
	if e.plan.estimator.Diff(merged, edited) == "" {
		return nil
	}
	if err := e.fence(); err != nil {
		return err
	}
	if err = e.replaceBy(ctx, edited, 0); drivers.Rejected(err) && e.load.RevertAfter > 0 { // the merge has started the timer
		return fmt.Errorf("%w, since the replace failed under the commit timer (%v); %s", ErrStale, err, inTwoRuns) //nolint:errorlint // no line of the text is at fault
	}
	return err
}

// inTwoRuns is the way round a device that cannot have a merge and a replace under one timer.
const inTwoRuns = "add the new lines in one run, and remove the old ones in the next"

func (e *edit) replaceBy(ctx context.Context, config string, revertAfter time.Duration) error {
	commands, err := e.splitConfig(config)
	if err != nil {
		return drivers.NotSent(err)
	}
	return e.editor.Edit(ctx, drivers.LiveEdit{Texts: [][]drivers.Command{commands}, Replace: true, RevertAfter: revertAfter, UnderTimer: revertAfter == 0 && e.load.RevertAfter > 0})
}

// splitConfig is for an edit of what the device has printed.
func (h *Handle) splitConfig(config string) ([]drivers.Command, error) {
	commands, err := h.syntax.Split(Clean(config))
	if err != nil {
		h.showing(config)
		return nil, fmt.Errorf("%w, since the running config cannot be loaded again: %v", ErrStale, err) //nolint:errorlint // its line is of no template
	}
	return numbered(commands, drivers.Unnumbered), nil
}

// readBackRemoval follows the commit of a session.
func (a *attempt) readBackRemoval(ctx context.Context) error {
	if len(a.load.edits) == 0 || a.stager == nil {
		return nil
	}
	ctx, done := withGrace(ctx)
	defer done()
	running, err := a.running(ctx)
	switch {
	case err == nil:
		return a.checkGone(running, a.load)
	case a.load.AllowLockout:
		a.note(fmt.Sprintf("the config could not be read back after the removal: %v", err))
		return nil
	}
	return fmt.Errorf("the change was committed, but the config could not be read back to see that the stale lines are gone: %w", err)
}

// checkGone returns an [ErrStale] if a config has a line that a load takes away.
func (h *Handle) checkGone(config string, l load) error {
	if len(l.edits) == 0 {
		return nil
	}
	var left []string
	top := h.splicer().Tree(config).Top
	for _, e := range slices.Concat(l.edits...) {
		left = append(left, e.Left(top)...)
	}
	if len(left) == 0 {
		return nil
	}
	h.showing(config)
	return fmt.Errorf("%w: the device still has %s; if it cannot do without that, name it in keeps", ErrStale, listQuoted(left))
}

func listQuoted(lines []string) string {
	quoted := make([]string, len(lines))
	for i, line := range lines {
		quoted[i] = "'" + line + "'"
	}
	return listSome(quoted)
}
