package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
	"goproxy/netconfig/owned"
)

// This file finds what is stale as the device spells it, or by an estimate where it has no sessions.

// askDevice works out the removal, if the merge leaves anything stale. unrendered is why there is no intent, or nil.
func (s *settlement) askDevice(ctx context.Context, unrendered error) (err error) {
	base := ""
	if s.stager != nil { // it comes first, so that no edit from here on goes unnoticed
		if base, err = s.baseDigest(ctx); err != nil {
			return err
		}
	}
	v := verdict{withheld: map[int][]string{}, counts: map[int]int{}}
	merged, err := s.merge(ctx)
	unedited := merged.Proposed
	// A merge cannot give an entry the number of a stale one, so that has to go first.
	if unrendered == nil && (drivers.Rejected(err) || errors.Is(err, errClash)) {
		unedited, merged, err = s.mergeAfterEdits(ctx, &v, err)
	}
	if errors.Is(err, errClash) {
		err = nil // the device has the last word
	}
	if err != nil {
		return err
	}
	tree, sketch := s.syntax.Tree(merged.Proposed), s.sketchLoaded()
	if unrendered == nil {
		sketch = s.intent.sketch
	}
	if !s.isSettled(tree, sketch) {
		if unrendered != nil {
			return s.refuse(merged.Proposed, removedBy(s.scope.Compare(s.syntax, tree.Top, sketch.Tree(tree.Top)).Findings), unrendered)
		}
		if err := s.judge(ctx, &v, tree, merged.Running); err != nil {
			return err
		}
	}
	if s.wait(v.withheld); len(v.rounds) == 0 {
		return nil
	}
	r := &Removal{State: s.claim.State, Items: v.items, edits: v.rounds}
	r.Running, r.Proposed = unedited, owned.Apply(s.syntax, merged.Proposed, v.rounds[v.made:]...)
	if err := cmp.Or(s.checkCanReplace(), s.syntax.CheckSplice(merged.Running), s.checkKind(true, 0)); err != nil {
		return s.refuse(unedited, v.items, err)
	}
	r.NeedsPlan = s.needsPlan(v)
	if s.stager != nil {
		return s.asReplace(ctx, r, v, merged, base)
	}
	l := s.afterEarlier(s.commands)
	l.edits = append(l.edits, r.edits...)
	p, err := s.estimateOn(merged.Running, l)
	r.merges, s.change.Removal = p.merges, r
	return err
}

func (s *settlement) baseDigest(ctx context.Context) (string, error) {
	if s.tx != nil && s.tx.base() != "" {
		return s.tx.base(), nil
	}
	return s.Digest(ctx)
}

func (s *settlement) checkCanReplace() error {
	if !s.takesSets() {
		return nil
	}
	return errors.New(s.lacks("preview, checkpoint or timer for the replace that a removal takes") + "; use eAPI or SSH for this device")
}

// errClash is an estimate's stand-in for the rejection of an owned entry whose number is taken.
var errClash = errors.New("an entry's number is taken")

// merge returns the running config, and what the earlier loads and a merge of the text make of it.
func (s *settlement) merge(ctx context.Context) (drivers.Configs, error) {
	l := s.afterEarlier(s.commands)
	if s.stager != nil {
		preview, err := s.calmPreview(ctx, l, true)
		if rejection, ok := errors.AsType[*drivers.Rejection](err); ok && rejection.Command.Line < 0 && s.tx != nil {
			if earlier := s.tx.Sync(ctx); earlier != nil {
				return drivers.Configs{}, earlier
			}
		}
		return preview.Configs, err
	}
	p, err := s.estimateOn(s.claims.running.text, l)
	owner := s.scope.Owner(s.syntax, s.claims.running.tree.Top)
	for _, entry := range p.Entries {
		if entry.Clashes && entry.Command.Line > 0 {
			if _, isOwned := owner(entry.Line); isOwned {
				err = errClash
			}
		}
	}
	if s.standsForSessions() && err == nil { // its estimator lets the new entry take the number
		for _, line := range owned.Clashing(s.syntax, s.claims.running.tree.Top, s.sketchOf(s.claim)) {
			if _, isOwned := owner(line); isOwned {
				err = errClash
			}
		}
	}
	return p.configs(), err
}

// mergeAfterEdits puts the config from before the merge right, and tries the merge on that. It also returns that config unedited.
func (s *settlement) mergeAfterEdits(ctx context.Context, v *verdict, rejection error) (unedited string, merged drivers.Configs, err error) {
	before := drivers.Configs{Running: s.claims.running.text, Proposed: s.claims.running.text}
	if s.stager != nil {
		before, err = s.spell(ctx, s.afterEarlier())
	} else if len(s.earlier) > 0 {
		var p plan
		p, err = s.estimateOn(before.Running, s.afterEarlier())
		before = p.configs()
	}
	if err != nil {
		return "", merged, err
	}
	// If the text is at fault, the device rejects the intent too.
	v.isRejected = true
	err = s.judge(ctx, v, s.syntax.Tree(before.Proposed), before.Running)
	if v.isRejected, v.made = false, len(v.rounds); s.stager != nil && errors.Is(err, ErrStale) {
		return "", merged, rejection
	} else if err != nil {
		return "", merged, err
	}
	edited := owned.Apply(s.syntax, before.Proposed, v.rounds...)
	if err := s.refuseClash(edited); err != nil {
		return "", merged, err
	}
	if s.stager == nil {
		l := s.afterEarlier(s.commands)
		l.edits = append(l.edits, v.rounds...)
		p, err := s.estimateOn(before.Running, l)
		return before.Proposed, p.configs(), err
	}
	if len(v.rounds) == 0 {
		return "", merged, rejection
	}
	merged, err = s.spellOn(ctx, edited, s.commands)
	return before.Proposed, merged, err
}

// spell has a device with sessions print the config that a load would make.
func (h *Handle) spell(ctx context.Context, l load) (drivers.Configs, error) {
	l.AllowLockout, l.partial, l.quiet = true, true, true
	preview, err := h.calmPreview(ctx, l, true)
	return preview.Configs, err
}

// spellOn is spell for a whole config, and some texts that are merged into it.
func (h *Handle) spellOn(ctx context.Context, config string, texts ...[]drivers.Command) (drivers.Configs, error) {
	whole, err := h.splitConfig(config)
	if err != nil {
		return drivers.Configs{}, err
	}
	h.showing(config)
	return h.spell(ctx, load{Change: Change{Replace: true}, texts: append([][]drivers.Command{whole}, texts...)})
}

// unowned returns a config without all that any state owns.
func (s *settlement) unowned(config string) string {
	return s.intent.scope().Without(s.syntax, s.syntax.Tree(config))
}

// wanted returns a config whose owned part is what all the states render.
func (s *settlement) wanted(ctx context.Context, running string) (*conftree.Section, error) {
	all := s.intent
	if s.stager == nil {
		return all.sketch.Tree(s.claims.running.tree.Top), nil
	}
	if all.printed == nil || all.printedOn != running {
		configs, err := s.spellOn(ctx, s.unowned(running), all.texts...)
		if rejection, ok := errors.AsType[*drivers.Rejection](err); ok && rejection.Command.Line > 0 {
			return nil, s.refuse(running, nil, all.claims[rejection.Command.Line-1].fault(err))
		} else if drivers.Rejected(err) {
			return nil, s.refuse(running, nil, fmt.Errorf("the rest of the config does not load without what is owned: %w", err))
		} else if err != nil {
			return nil, err
		}
		all.printed, all.printedOn = s.syntax.Tree(configs.Proposed), running
	}
	return all.printed.Top, nil
}

// ownLines returns a test of whether a line of the intent comes from the load's own text.
func (s *settlement) ownLines(ctx context.Context, running string) (func(*conftree.Section) bool, error) {
	if len(s.intent.claims) == 1 {
		return func(*conftree.Section) bool { return true }, nil
	}
	if s.stager != nil {
		configs, err := s.spellOn(ctx, s.unowned(running), s.commandsOf(s.claim))
		if !drivers.Rejected(err) { // the text may need another state's
			return owned.Has(s.syntax, s.syntax.Tree(configs.Proposed).Top), err
		}
	}
	return owned.Has(s.syntax, s.sketchOf(s.claim)), nil
}

// asReplace makes the change a replace by the edited config, once the device has shown that it would take just that.
func (s *settlement) asReplace(ctx context.Context, r *Removal, v verdict, merged drivers.Configs, base string) error {
	taken, err := s.spellOn(ctx, r.Proposed)
	if drivers.Rejected(err) {
		return s.refuse(r.Running, v.items, err)
	} else if err != nil {
		return err
	}
	if err := s.checkGone(taken.Proposed, load{edits: r.edits}); err != nil {
		return err
	}
	top := s.syntax.Tree(taken.Proposed).Top
	lost := owned.Lost(s.syntax.Tree(merged.Proposed).Top, s.syntax.Tree(r.Proposed).Top, top)
	for _, f := range s.scope.Compare(s.syntax, top, s.intent.printed.Top).Findings {
		if v.whole[f.Item] && len(f.Missing) > 0 {
			lost = cmp.Or(lost, f.Item+" > "+f.Missing[0].Line)
		}
	}
	if lost != "" {
		return s.refuse(r.Running, v.items, fmt.Errorf("the device would also lose '%s'", lost))
	}
	if s.syntax.Tree(taken.Running).String() == s.syntax.Tree(taken.Proposed).String() && len(s.earlier) == 0 {
		s.change.Text = "" // all that a merge would do is double an entry
		return nil
	}
	r.Proposed, r.edits = taken.Proposed, append(batchOf(s.earlier).edits, r.edits...)
	s.change.AllowLockout = s.mayLockOut(ctx, taken)
	s.change.Text, s.change.Replace, s.change.Base, s.change.Removal = taken.Proposed, true, base, r
	s.change.isSingle, s.change.claimed = true, textKey{}
	return nil
}

// mayLockOut keeps one state's allow_lockout from covering another, whose load the replace takes in.
func (s *settlement) mayLockOut(ctx context.Context, all drivers.Configs) bool {
	own := s.change.AllowLockout
	guarded := slices.DeleteFunc(slices.Clone(s.earlier), func(l *Load) bool { return l.AllowLockout })
	switch {
	case own && len(guarded) == 0, !own && len(guarded) == len(s.earlier):
		return own
	case len(guarded) > 0:
		if configs, err := s.spell(ctx, batchOf(guarded)); err != nil || s.hazards(configs) != "" {
			return false
		}
	}
	if own {
		return true
	}
	before, err := s.spell(ctx, s.afterEarlier())
	return err == nil && s.hazards(drivers.Configs{Running: before.Proposed, Proposed: all.Proposed}) == ""
}
