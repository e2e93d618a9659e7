package netconfig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
)

// Preview returns what Apply would change, and changes nothing. It refuses what
// Apply would refuse on account of the text.
func (h *Handle) Preview(ctx context.Context, change Change) (Result, error) {
	if gathered, err := h.HasGathered(ctx); err != nil {
		return Result{}, err
	} else if gathered {
		return h.tx.preview(ctx, change)
	}
	l, cached, err := h.loadUnlessCached(ctx, nil, change)
	if cached || err != nil {
		return Result{}, err
	}
	l.alone, l.partial = true, change.Removal != nil
	return h.preview(ctx, l)
}

func (h *Handle) preview(ctx context.Context, l load) (Result, error) {
	if err := h.recoverOnce(ctx); err != nil {
		return Result{}, err
	}
	if h.stager == nil {
		p, err := h.plan(ctx, l)
		if err == nil && !p.Settled && h.takesSets() {
			if h.notePersistence(p.configs()); l.alone && !h.endsPersistence(l, p.configs()) {
				err = h.foreseePersistence(p.configs())
			}
		}
		return p.result(), err
	}
	// Reading two whole configs is dear, so a merge does it only once its diff calls for it.
	withConfigs := l.Replace && l.guarded()
	preview, err := h.calmPreview(ctx, l, withConfigs)
	if err != nil || !h.needsGuard(l, preview.Diff) {
		return Result{Diff: preview.Diff}, err
	}
	if !withConfigs {
		if preview, err = h.calmPreview(ctx, l, true); err != nil {
			return Result{}, err
		}
	}
	return Result{Diff: preview.Diff}, h.guard(l, preview.Configs)
}

// calmPreview gets a diff during which nobody else changed the config.
func (h *Handle) calmPreview(ctx context.Context, l load, withConfigs bool) (preview drivers.Preview, err error) {
	var moves conflictCount
	err = h.retryTransient(ctx, func() (err error) {
		if preview, err = h.previewIn(ctx, h.newSession(l), l, withConfigs); preview.Disturbed {
			preview = drivers.Preview{}
			return moves.add()
		}
		return err
	})
	return preview, err
}

// previewIn makes one request for a preview. It takes the place of any that was kept.
func (h *Handle) previewIn(ctx context.Context, session sessionName, l load, withConfigs bool) (drivers.Preview, error) {
	if h.kept.session != session {
		h.dropKept()
	}
	h.kept = keptSession{}
	graceCtx, done := withGrace(ctx)
	defer done()
	preview, err := h.stager.Preview(h.hearing(graceCtx, l), l.candidate(session), withConfigs)
	if err != nil {
		return drivers.Preview{}, h.failedLoad(ctx, session.String(), err)
	}
	if preview.Kept {
		h.kept = keptSession{session, preview.Diff, func() { _ = h.abandon(ctx, session.String(), nil) }}
	}
	h.learn(l.key, preview.Diff, preview.Digest)
	return preview, nil
}

// failedLoad clears up after a load that failed, and returns the error to report.
func (h *Handle) failedLoad(ctx context.Context, session string, cause error) error {
	cause = h.abandon(ctx, session, cause)
	rejection, rejected := errors.AsType[*drivers.Rejection](cause)
	if !rejected || !strings.HasSuffix(rejection.Command.Text, session) {
		return cause
	}
	// The session was not opened, as when the device has too many.
	status, err := h.inspector.Status(ctx)
	if err != nil {
		return cause
	}
	var pending []string
	for _, s := range status.Sessions {
		if s.State == drivers.Pending {
			pending = append(pending, s.Name)
		}
	}
	if len(pending) == 0 {
		return cause
	}
	cause = fmt.Errorf("%w (pending: %s)", cause, strings.Join(pending, ", "))
	if slices.ContainsFunc(status.Sessions, h.willPass) {
		h.sweep(ctx, &status, "")
		return transientError{cause}
	}
	return cause
}

// willPass reports whether a session is another goproxy's, which ends by itself or is swept.
func (h *Handle) willPass(s drivers.Session) bool {
	name, byGoproxy := parseSession(s.Name)
	return byGoproxy && s.State == drivers.Pending && !h.supersedes(name)
}

// abandon discards a session that a failure may have left, also when the job has
// been cancelled, and returns the failure.
func (h *Handle) abandon(ctx context.Context, session string, cause error) error {
	err := h.discard(ctx, session, cause)
	if err != nil && !drivers.Rejected(err) {
		h.upToDate = false // whoever reaches the device next sweeps it
		if _, isPassing := errors.AsType[transientError](cause); !isPassing {
			return h.lose(cause)
		}
	}
	return cause
}

func (h *Handle) discard(ctx context.Context, session string, cause error) error {
	if errors.Is(cause, drivers.ErrLogin) {
		return cause // asking again could lock the account
	}
	return h.stager.Discard(context.WithoutCancel(ctx), session)
}

// conflictCount counts how often others have changed the config under one load.
type conflictCount int

// maxConflicts is far more than other goproxies cause, since they make way for each other.
const maxConflicts = 20

func (m *conflictCount) add() error {
	if *m++; *m > maxConflicts {
		return fmt.Errorf("%w during each of %d attempts; nothing was changed", ErrMoved, maxConflicts)
	}
	return transientError{ErrMoved}
}
