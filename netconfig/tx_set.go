package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/drivers"
)

// setSession stands in the journal for the session that a Set does not have.
const setSession = "set"

// plan is what a load is expected to do to a device that has no sessions.
type plan struct {
	drivers.Estimate
	running   string
	estimator drivers.Estimator
}

func (p plan) result() Result { return Result{Diff: p.Diff, Estimated: p.running != "" && !p.Settled} }

func (p plan) configs() drivers.Configs {
	return drivers.Configs{Running: p.running, Proposed: p.Proposed}
}

func (h *Handle) findEstimator() (drivers.Estimator, error) {
	estimator, ok := h.syntax.(drivers.Estimator)
	if !ok {
		return nil, errors.New("this device has no config sessions, and its driver cannot work out a diff")
	}
	return estimator, nil
}

// plan estimates a load, and guards it. It sends nothing that could change the device.
func (h *Handle) plan(ctx context.Context, l load) (p plan, err error) {
	if p.estimator, err = h.findEstimator(); err != nil {
		return plan{}, err
	}
	if p.running, err = h.running(ctx); err != nil {
		return plan{}, err
	}
	if p.Estimate, err = p.estimator.Estimate(p.running, l.candidate(sessionName{})); err != nil || !l.guarded() {
		return p, err
	}
	return p, h.guard(l, p.configs())
}

func (h *Handle) running(ctx context.Context) (string, error) {
	config, err := h.inspector.Config(ctx, drivers.Running)
	if h.heard(ctx, err) == nil && config == "" {
		err = errors.New("the device returned an empty running config")
	}
	return config, err
}

// attemptSet takes a load through one Set. Only the device can say that a line
// changes nothing, so the Set is spared only if the config has each as written.
func (h *Handle) attemptSet(ctx context.Context, l load) (Result, error) {
	setter, ok := h.writer.(drivers.Setter)
	if !ok {
		return Result{}, errors.New("this connection cannot change the config")
	}
	p, err := h.plan(ctx, l)
	if err != nil {
		return p.result(), err
	}
	if p.Settled {
		return Result{}, nil
	}
	s := set{Handle: h, plan: p, base: l.Base, origin: l.origin, lastSet: h.endsPersistence(l, p.configs())}
	s.send = func(ctx context.Context) error { return setter.Set(ctx, p.Commands, l.Replace) }
	s.holds = func(_ context.Context, running string) (bool, error) {
		left, err := s.estimator.Estimate(running, l.candidate(sessionName{}))
		return left.Diff == "", err
	}
	return s.run(ctx)
}

// set is a change that goes into the running config with one request.
type set struct {
	*Handle
	plan      plan
	base      string
	origin    origin
	estimator drivers.Estimator
	send      func(context.Context) error
	// lastSet is set if the change turns persistence off on purpose.
	lastSet bool
	// holds reports whether the device, whose running config is given, has the change.
	holds func(ctx context.Context, running string) (bool, error)
}

func (s *set) run(ctx context.Context) (Result, error) {
	if err := s.checkPersistence(s.plan.configs()); err != nil && !s.lastSet {
		return Result{}, err
	}
	earlier, open, err := s.enter(ctx)
	if err != nil {
		return Result{}, err
	}
	lingerCtx, done := lingering(ctx)
	defer done()
	s.willChange()
	cause := s.send(lingerCtx)
	if drivers.Rejected(cause) || errors.Is(cause, drivers.ErrNotSent) {
		s.writeJournal(earlier)
		return Result{}, s.heardLogin(cause)
	}
	result, err := s.settle(context.WithoutCancel(ctx), cause) // from here on, the truth matters more than stopping
	switch {
	case result.Committed:
		if open.Plan != "" {
			open.After, _ = s.inspector.Digest(ctx) // without it, a second run of the plan may be refused
		}
		s.journal.unsaved, s.saveFault, s.saved = err != nil, err, s.saved || err == nil
		s.writeJournal(journal{Last: open})
		if s.lastSet && errors.Is(err, errStartupDiffers) {
			result.Unsaved, s.unsavedOnPurpose, err = true, true, nil
		}
	case err == nil:
		s.writeJournal(earlier)
	}
	return result, err
}

// enter makes the last checks, and writes the Set into the journal before it is sent.
func (s *set) enter(ctx context.Context) (earlier journal, open *entry, err error) {
	if s.estimator, err = s.findEstimator(); err != nil {
		return journal{}, nil, err
	}
	open = &entry{Session: setSession, Began: NewID(time.Now()), origin: s.origin}
	if earlier, open.Before, err = s.lastLook(ctx, s.base); err != nil {
		return journal{}, nil, err
	}
	if err := s.checkRecords(s.journal.Write(journal{Open: open, Last: earlier.Last})); err != nil {
		return journal{}, nil, fmt.Errorf("nothing was changed, since the Set could not be recorded: %w", err)
	}
	if err := s.fence(); err != nil {
		return journal{}, nil, err
	}
	return earlier, open, nil
}

// lastLook makes sure that nothing stands in the way of a change that has no
// session, and returns the journal and the digest that the change starts from.
func (h *Handle) lastLook(ctx context.Context, base string) (notes journal, digest string, err error) {
	status, err := h.clearance(ctx, "")
	if err != nil {
		return journal{}, "", err
	}
	if digest, err = h.digestAt(ctx, status); err != nil {
		return journal{}, "", err
	}
	if base != "" && base != digest {
		return journal{}, "", fmt.Errorf("%w since this change was derived from it; nothing was changed", ErrMoved)
	}
	notes, err = h.readJournal()
	return notes, digest, errors.Join(err, context.Cause(ctx))
}

// settle reads what a Set has done. lost is why it was not acknowledged, or nil.
func (s *set) settle(ctx context.Context, lost error) (result Result, err error) {
	var after string
	holds := lost == nil
	err = s.insist(ctx, func() (err error) {
		if after, err = s.running(ctx); err == nil && lost != nil {
			holds, err = s.holds(ctx, after)
		}
		return err
	})
	const advice = "To check, repeat this as a dry run"
	switch {
	case err != nil && lost != nil:
		return Result{}, s.unknown(lost, err, advice)
	case err != nil:
		err = fmt.Errorf("%w, as far as is known: the device accepted it, and then its config could not be read: %w", ErrNotSaved, err)
		return Result{Diff: cmp.Or(s.plan.Diff, HiddenDiff("the running config could not be read")), Estimated: true, Committed: true}, err
	}
	result.Diff = s.estimator.Diff(s.plan.running, after)
	switch {
	case result.Diff == "" && lost != nil: // its entry stays open, in case it arrives late
		s.surveyed = false
		return result, fmt.Errorf("the Set got no reply and was not sent again; so far nothing has changed: %w", lost)
	case result.Diff == "":
		return result, nil
	case !holds:
		s.surveyed = false
		return result, fmt.Errorf("%w: %v; the config has changed, but not quite as expected. %s", ErrUnknown, lost, advice) //nolint:errorlint // it does not say what happened
	case lost != nil:
		s.note(fmt.Sprintf("the reply to a Set was lost (%v), but the running config has the change", lost))
	}
	result.Committed = true
	return result, s.checkSaved(ctx, after)
}

// checkSaved returns an error unless the device has saved the running config by itself.
func (s *set) checkSaved(ctx context.Context, running string) (fault error) {
	_ = s.insist(ctx, func() error { // fault has the last error
		if fault = s.compareStartup(ctx, running); errors.Is(fault, errStartupDiffers) {
			return nil
		}
		return fault
	})
	if fault == nil {
		return nil
	}
	if saver, ok := s.syntax.(drivers.AutoSaver); !ok || !saver.SavesSets(running) {
		return fmt.Errorf("%w: %w; to have the device save after each Set, %s", ErrNotSaved, fault, s.estimator.HowToSave())
	}
	return fmt.Errorf("%w: %w; the next run tries the save again", ErrNotSaved, fault)
}

// lacks words the reason for a refusal.
func (h *Handle) lacks(what string) string {
	return fmt.Sprintf("the transport %s has no %s", h.inspector.Access().Transport, what)
}

// heardLogin keeps a refused login from being repeated, and returns err.
func (h *Handle) heardLogin(err error) error {
	if errors.Is(err, drivers.ErrLogin) {
		h.Lose(err)
	}
	return err
}
