package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// attemptEdit takes a load to a device on which each line takes effect as it arrives.
func (h *Handle) attemptEdit(ctx context.Context, l load) (Result, error) {
	if h.tangled != nil {
		h.surveyed = false // someone may have put it right by the next try
		return Result{}, h.tangled
	}
	p, err := h.plan(ctx, l)
	if err != nil {
		return p.result(), err
	}
	if p.Settled {
		return Result{}, nil
	}
	e := edit{Handle: h, load: l, plan: p, session: h.newSession()}
	if err := e.prepare(ctx); err != nil {
		return Result{}, err
	}
	return e.run(ctx)
}

// edit is a load on its way into the running config, line by line.
type edit struct {
	*Handle
	load    load
	plan    plan
	session sessionName

	earlier journal // as it was before this edit was entered
	open    *entry
}

// prepare makes the last checks, and takes the checkpoint. The entry tells of
// an edit only once that is taken, since until then its name holds an older config.
func (e *edit) prepare(ctx context.Context) (err error) {
	e.open = &entry{Session: e.session.String(), origin: e.load.origin}
	if e.earlier, e.open.Before, err = e.lastLook(ctx, e.load.Base); err != nil {
		return err
	}
	if open := e.earlier.Open; open != nil && open.Edit != nil { // the lease did not hold when the job began
		e.surveyed = false
		return fmt.Errorf("%w of an earlier change, which has yet to be looked into; nothing was changed", ErrUnknown)
	}
	e.open.Series, e.open.Edit = e.earlier.series(), &editing{Earlier: e.earlier.Open}
	if err := e.enter(); err != nil {
		return err
	}
	name := e.earlier.spareCheckpoint(e.options.Installation)
	lingerCtx, done := lingering(ctx)
	defer done()
	if err := cmp.Or(e.editor.Checkpoint(lingerCtx, name), context.Cause(ctx)); err != nil {
		e.writeJournal(e.earlier)
		return fmt.Errorf("nothing was changed, since no checkpoint could be taken to undo a failure: %w", e.heardLogin(err))
	}
	e.open.Checkpoint, e.open.Edit.Lines = name, e.expectedLines(e.load, e.plan)
	if e.load.RevertAfter > 0 {
		e.open.RevertAt = time.Now().Add(e.load.RevertAfter)
	}
	return e.enter()
}

// enter writes the open entry into the journal, and is the last check before a write.
func (e *edit) enter() error {
	if err := e.checkRecords(e.journal.Write(journal{Open: e.open, Last: e.earlier.Last})); err != nil {
		return fmt.Errorf("nothing was changed, since the change could not be recorded: %w", err)
	}
	err := e.fence()
	if err != nil {
		e.writeJournal(e.earlier)
	}
	return err
}

func (e *edit) run(ctx context.Context) (Result, error) {
	lingerCtx, done := lingering(ctx)
	defer done()
	e.willChange()
	cause := e.editor.Edit(lingerCtx, drivers.LiveEdit{Texts: e.texts(), Replace: e.load.Replace, RevertAfter: e.load.RevertAfter})
	ctx = context.WithoutCancel(ctx) // from here on, the truth matters more than stopping
	switch {
	case cause == nil:
		e.enterAsWhole()
		after, err := e.readBack(ctx)
		if err != nil {
			return e.unread(err)
		}
		return e.keep(ctx, after)
	case errors.Is(cause, drivers.ErrNotSent):
		e.writeJournal(e.earlier)
		return Result{}, e.heardLogin(cause)
	}
	return e.settle(ctx, cause)
}

// texts returns those of the load, without the lines that the estimate has left
// out because the device would then have them twice.
func (e *edit) texts() [][]drivers.Command {
	if e.load.Replace {
		return e.load.texts
	}
	wanted := map[drivers.Command]int{}
	for _, command := range e.plan.Commands {
		wanted[command]++
	}
	texts := make([][]drivers.Command, len(e.load.texts))
	for i, text := range e.load.texts {
		for _, command := range text {
			if wanted[command]--; wanted[command] >= 0 {
				texts[i] = append(texts[i], command)
			}
		}
	}
	return texts
}

// enterAsWhole records that every line is in, so that a later job keeps the change.
func (e *edit) enterAsWhole() {
	e.open.Edit, e.open.Save = nil, e.load.RevertAfter == 0
	e.writeJournal(journal{Open: e.open, Last: e.earlier.Last})
}

// sight is a device as it was seen after an edit.
type sight struct {
	running, digest string
	timerRuns       bool
}

func (h *Handle) readBack(ctx context.Context) (s sight, err error) {
	err = h.inquire(ctx, func(status drivers.Status, digest string) (err error) {
		_, s.timerRuns = timerOf(status)
		s.digest = digest
		s.running, err = h.running(ctx)
		return err
	})
	return s, err
}

// keep sees through an edit that is wholly in.
func (e *edit) keep(ctx context.Context, after sight) (Result, error) {
	diff := e.plan.estimator.Diff(e.plan.running, after.running)
	if diff == "" {
		e.writeJournal(e.earlier)
		if after.timerRuns && e.load.RevertAfter > 0 {
			if err := e.undo(ctx, e.open, e.plan.running); err != nil {
				e.note(fmt.Sprintf("nothing had to change, but the device's timer may still be running: %v", err))
			}
		}
		return Result{}, nil
	}
	e.open.After = after.digest
	return e.committed(diff), e.finish(ctx, journal{Open: e.open}, false)
}

func (e *edit) committed(diff string) Result {
	result := Result{Diff: diff, Committed: true}
	if e.load.RevertAfter > 0 {
		result.CommitID, result.RevertAt = e.session.id, e.open.RevertAt
	}
	return result
}

// unread reports an edit that the device took, before it stopped answering. Its entry stays open.
func (e *edit) unread(cause error) (Result, error) {
	e.surveyed = false
	e.Lose(fmt.Errorf("not tried, since the device stopped answering: %w", cause))
	result := e.committed(e.plan.Diff)
	result.Estimated = true
	if e.load.RevertAfter > 0 {
		return result, fmt.Errorf("the device took the change, and then stopped answering (%w); it undoes the change when its timer ends", cause)
	}
	return result, fmt.Errorf("%w: the device stopped answering (%w); the next run saves it", ErrNotSaved, cause)
}

// settle leaves the config wholly old or wholly new, after an edit that did not end well.
func (e *edit) settle(ctx context.Context, cause error) (Result, error) {
	advice := fmt.Sprintf("Part of the change may be running, unsaved; the next real run first restores the checkpoint '%s'", e.open.Checkpoint)
	after, err := e.readBack(ctx)
	if err != nil {
		return Result{}, e.unknown(cause, err, advice)
	}
	rejection, rejected := errors.AsType[*drivers.Rejection](cause)
	if (!rejected || rejection.Command.Line == 0) && e.isWhole(after) {
		e.note(fmt.Sprintf("a change did not end as it should (%v), but the running config has all of it", cause))
		e.enterAsWhole()
		return e.keep(ctx, after)
	}
	untouched := e.plan.estimator.Diff(e.plan.running, after.running) == ""
	if !untouched || after.timerRuns {
		if err := e.undo(ctx, e.open, e.plan.running); err != nil {
			return Result{}, e.unknown(cause, err, advice)
		}
	}
	switch {
	case rejected:
		e.writeJournal(e.earlier)
		return Result{}, cause
	case untouched: // its entry stays open, in case it arrives late
		e.open.Edit.Unseen, e.surveyed = true, false
		e.writeJournal(journal{Open: e.open, Last: e.earlier.Last})
		return Result{}, fmt.Errorf("the change got no reply and was not sent again; so far nothing has changed: %w", cause)
	}
	e.writeJournal(e.earlier)
	return Result{}, fmt.Errorf("the change was cut short and has been undone, so nothing was changed: %w", cause)
}

func (e *edit) isWhole(after sight) bool {
	left, err := e.plan.estimator.Estimate(after.running, e.load.candidate(sessionName{}))
	return err == nil && left.Settled && after.timerRuns == (e.load.RevertAfter > 0)
}
