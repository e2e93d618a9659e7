package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
	"goproxy/netconfig/owned"
)

// Own turns the merge of a state's text into a change that also brings what the state owns to what the device's
// states render. It adds no line of another state: an item for which one has changes waits for that state's load.
// So Own is also for a claim that owns nothing. It changes nothing, and rehearses only if a line seems stale.
func (h *Handle) Own(ctx context.Context, change Change, claim Claim, rehearse Rehearsal) (Change, error) {
	h.Record(claim)
	if len(claim.Owns)+len(h.claims.owners) == 0 && !claim.AmongOwners {
		return change, nil
	}
	syntax, ok := h.syntax.(drivers.Splicer)
	if !ok && len(claim.Owns) == 0 {
		return change, nil
	} else if !ok {
		return change, errors.New("this device's driver cannot remove stale config, so no state can have owns")
	}
	commands, err := h.split(change)
	if err != nil {
		return change, err
	}
	s := &settlement{Handle: h, syntax: syntax, change: change, claim: claim, commands: commands, rehearse: rehearse, borrowed: map[*conftree.Section]int{}}
	s.findOwners()
	if err := s.borrowOwners(ctx); err != nil || len(s.owners) == 0 && !s.mayDouble(commands) {
		return change, err
	}
	if err := s.settle(ctx); err != nil {
		return change, err
	}
	if len(claim.Owns) > 0 {
		h.claims.owners = append(slices.DeleteFunc(h.claims.owners, func(c Claim) bool { return c.id() == claim.id() }), claim)
	}
	if s.change.Text != change.Text || s.change.Removal != nil {
		s.change.rendered = change.Text
	}
	return s.change, nil
}

// settlement is the work of [Handle.Own] on one load.
type settlement struct {
	*Handle
	syntax   drivers.Splicer
	change   Change
	claim    Claim
	commands []drivers.Command
	rehearse Rehearsal

	// owners has, for each pattern of scope, the claim that owns it.
	owners []Claim
	scope  owned.Scope
	// borrowed has the sections of the running config for which a later state's pattern counts, each with that pattern's place from 1.
	borrowed map[*conftree.Section]int
	intent   *intent
	// earlier are the loads that the transaction has yet to commit.
	earlier []*Load
}

// findOwners collects the load's own patterns, and those of earlier states for which its text matters.
func (s *settlement) findOwners() {
	add := func(owner Claim) {
		s.owners = append(s.owners, slices.Repeat([]Claim{owner}, len(owner.Owns))...)
		s.scope.Owns = append(s.scope.Owns, owner.Owns...)
	}
	add(s.claim)
	var own *conftree.Section
	mayDouble := s.mayDouble(s.commands)
	for _, owner := range s.claims.owners {
		_, waits := s.claims.waiting[owner.id()]
		if !waits && !mayDouble || owner.id() == s.claim.id() || owner.DryRun && !s.claim.DryRun {
			continue
		}
		if own == nil {
			own = s.sketchOf(s.claim)
		}
		for range owner.Lines(s.syntax, own) {
			add(owner)
			break
		}
	}
	for _, claim := range s.claims.loaded {
		s.scope.Keeps = append(s.scope.Keeps, claim.Keeps...)
	}
}

// commandsOf is for a claim that [Handle.Own] has taken, whose text therefore splits.
func (s *settlement) commandsOf(claim Claim) []drivers.Command {
	commands, _ := s.split(Change{Text: claim.Text})
	return commands
}

// sketchOf returns the config that such a claim's text makes by itself.
func (s *settlement) sketchOf(claim Claim) *conftree.Section {
	printed := cmp.Or(s.claims.running.tree, s.syntax.Tree("")).Top
	sketch := s.syntax.Sketch(printed)
	sketch.Add(s.commandsOf(claim))
	if all := s.claims.all; all != nil && all.printed != nil {
		printed = all.printed.Top
	}
	return sketch.Tree(printed)
}

// settle takes the cheapest way to a verdict: an earlier job's, the texts so far, all texts, and last the device's.
func (s *settlement) settle(ctx context.Context) error {
	if err := s.recoverOnce(ctx); err != nil {
		return err
	}
	if known, err := s.isKnownNoop(ctx); known || err != nil {
		s.change.Text = ""
		return err
	}
	running, err := s.readRunning(ctx)
	if err != nil {
		return err
	}
	if err := s.checkVisible(running.tree.Top); err != nil {
		return err
	}
	if s.tx != nil {
		s.earlier = s.tx.unmade()
	}
	isSingle := s.leaveOutRepeats(running.text)
	if len(s.owners) == 0 || isSingle && s.isSettled(running.tree, s.sketchLoaded()) {
		s.remember("")
		return nil
	}
	unrendered := s.gatherIntent(ctx)
	if unrendered == nil {
		s.remember(s.intent.sum)
		if isSingle && s.isSettled(running.tree, s.intent.sketch) {
			return nil
		}
	}
	return s.askDevice(ctx, unrendered)
}

// checkVisible refuses a pattern for lines that the device would not print, as none of them would ever seem stale.
func (s *settlement) checkVisible(running *conftree.Section) error {
	concealer, ok := s.syntax.(drivers.Concealer)
	if !ok {
		return nil
	}
	lines, why := concealer.Concealed(running)
	for _, pattern := range s.claim.Lines(s.syntax, s.syntax.Tree(lines).Top) {
		return fmt.Errorf("'%s' cannot be owned on this device, since %w", s.claim.Owns[pattern], why)
	}
	return nil
}

// isSettled reports whether a merge leaves no owned line of a config other than as a sketch has it.
func (s *settlement) isSettled(config *conftree.Config, sketch drivers.Sketch) bool {
	settled := !s.scope.Compare(s.syntax, config.Top, sketch.Tree(config.Top)).NeedsEdit()
	if settled {
		s.wait(nil)
	}
	return settled
}

func (s *settlement) gatherIntent(ctx context.Context) error {
	all, err := s.wholeIntent(ctx, s.rehearse)
	if err == nil {
		err = all.parse(s.Handle)
	}
	if err == nil {
		s.intent, s.scope.Keeps = all, all.scope().Keeps
	}
	return err
}

// needsAll marks, among the no-ops, a load whose verdict rests on the texts of all states.
const needsAll = "needs all"

// isKnownNoop reports whether an earlier job has found that the load, with its removals, changes nothing.
func (s *settlement) isKnownNoop(ctx context.Context) (bool, error) {
	if s.witness == nil || s.change.RevertAfter != 0 {
		return false, nil
	}
	isKnown := func(more string) bool {
		_, known := s.noops.keys[s.claims.key(s.noops.digest, more)]
		return known
	}
	more := ""
	if isKnown(needsAll) {
		if all, err := s.wholeIntent(ctx, s.rehearse); err == nil { // or the long way reports that
			more = all.sum
		}
	}
	if !isKnown(more) {
		return false, nil
	}
	key := s.claims.key(s.noops.digest, more)
	if changes, err := s.HasGathered(ctx); changes || err != nil {
		return false, err
	}
	known, err := s.isCachedNoop(ctx, key)
	if known {
		s.change.claimed = key
	}
	return known, err
}

// remember has an empty diff of the load stand for the verdict. The key holds the digest from before the config was read.
func (s *settlement) remember(more string) {
	digest := s.claims.running.digest
	if s.witness == nil || digest != s.noops.digest {
		return
	}
	if s.change.claimed = s.claims.key(digest, more); more != "" {
		s.noops.add(s.claims.key(digest, needsAll))
	}
}

// unmade returns the open loads that may change the config, without asking the device about any.
func (t *Transaction) unmade() []*Load {
	loads := toSend(t.open[:t.synced])
	for _, l := range t.open[t.synced:] {
		if !t.split(l) {
			continue
		}
		if l.Replace {
			loads = nil
		}
		loads = append(loads, l)
	}
	return loads
}

// afterEarlier returns a load of the earlier texts, and then of further ones. Only those keep their line numbers.
func (s *settlement) afterEarlier(texts ...[]drivers.Command) load {
	l := batchOf(s.earlier)
	for i, text := range l.texts {
		l.texts[i] = numbered(text, drivers.Unnumbered)
	}
	l.texts, l.source, l.partial = append(l.texts, texts...), nil, true
	return l
}

func (s *settlement) mayDouble(text []drivers.Command) bool {
	doubler, ok := s.syntax.(drivers.Doubler)
	return ok && s.stager != nil && doubler.MayDouble(text)
}

// leaveOutRepeats takes from the text the entries that the device has and would add again.
// It reports whether the transaction surely doubles none.
func (s *settlement) leaveOutRepeats(running string) bool {
	earlierAreSingle := !slices.ContainsFunc(s.earlier, func(l *Load) bool { return !l.isSingle && s.mayDouble(l.commands) })
	if !s.mayDouble(s.commands) {
		return earlierAreSingle
	}
	p, err := s.estimateOn(running, load{Change: Change{Replace: batchOf(s.earlier).Replace}, texts: s.afterEarlier(s.commands).texts})
	if err != nil {
		return false
	}
	kept := map[int]drivers.Command{}
	for _, command := range p.Commands {
		kept[command.Line] = command
	}
	lines := strings.Split(Clean(s.change.Text), "\n")
	var commands []drivers.Command
	for _, command := range s.commands {
		single, isKept := kept[command.Line]
		if single != command {
			lines[command.Line-1] = single.Text
		}
		if isKept {
			commands = append(commands, single)
		}
	}
	s.change.Text, s.change.isSingle, s.commands = strings.Join(lines, "\n"), true, commands
	return earlierAreSingle
}

// wait records which owners have items that wait for another state, by the index of a pattern, with their stale lines.
func (s *settlement) wait(withheld map[int][]string) {
	if s.claims.waiting == nil {
		s.claims.waiting = map[string][]string{}
	}
	for _, owner := range s.owners {
		delete(s.claims.waiting, owner.id())
	}
	for pattern, owner := range s.owners {
		if lines, waits := withheld[pattern]; waits && !s.isBorrowed(pattern) {
			s.claims.waiting[owner.id()], s.change.claimed = append(s.claims.waiting[owner.id()], lines...), textKey{}
		}
	}
}

// refuse words why nothing is removed from a config in which some lines seem stale.
func (s *settlement) refuse(config string, seeming []string, cause error) error {
	s.showing(config)
	if len(seeming) == 0 {
		return fmt.Errorf("%w, since %w", ErrStale, cause)
	}
	return fmt.Errorf("%w (%s), since %w", ErrStale, listQuoted(seeming), cause)
}
