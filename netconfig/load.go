package netconfig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"goproxy/drivers"
)

// Change is config text, and how to load it.
type Change struct {
	Text string
	// Replace makes Text the whole config. Otherwise it is merged in.
	Replace bool
}

// Result tells what a load found and did.
type Result struct {
	// Diff is the device's own. Empty means that nothing needs to change.
	Diff string
	// Committed is set once the change is in the running config, even if an
	// error followed.
	Committed bool
}

// Preview returns what Apply would change, and changes nothing.
func (h *Handle) Preview(ctx context.Context, change Change) (Result, error) {
	candidate, err := h.prepare(ctx, change)
	if err != nil {
		return Result{}, err
	}
	review, err := h.inspector.Preview(ctx, candidate, false)
	if err != nil {
		return Result{}, h.abandon(ctx, candidate.Session, err)
	}
	return Result{Diff: review.Diff}, nil
}

// Apply loads a change and, if it makes a difference, commits and saves it.
func (h *Handle) Apply(ctx context.Context, change Change) (Result, error) {
	if h.committer == nil {
		return Result{}, ErrReadOnly
	}
	candidate, err := h.prepare(ctx, change)
	if err != nil {
		return Result{}, err
	}
	diff, err := h.inspector.Stage(ctx, candidate)
	if err != nil {
		return Result{}, h.abandon(ctx, candidate.Session, err)
	}
	if diff == "" {
		return Result{}, h.discard(ctx, candidate.Session)
	}
	receipt, err := h.committer.Commit(ctx, drivers.Commit{Session: candidate.Session})
	if err != nil && !receipt.Applied {
		err = h.abandon(ctx, candidate.Session, err)
	}
	return Result{Diff: diff, Committed: receipt.Applied}, err
}

// prepare checks the text of a change, and waits for the device.
func (h *Handle) prepare(ctx context.Context, change Change) (drivers.Candidate, error) {
	commands, err := h.syntax.Split(Clean(change.Text))
	if err != nil {
		return drivers.Candidate{}, err
	}
	if change.Replace && len(commands) == 0 {
		return drivers.Candidate{}, errors.New("refusing to replace the config with nothing")
	}
	if err := h.lock(ctx); err != nil {
		return drivers.Candidate{}, err
	}
	session := fmt.Sprintf("goproxy-%s-%d-%s", h.options.Installation, time.Now().Unix(), strings.ToLower(rand.Text()[:8]))
	return drivers.Candidate{Session: session, Commands: commands, Replace: change.Replace}, nil
}

// abandon discards the session that a failure may have left, and returns the failure.
func (h *Handle) abandon(ctx context.Context, session string, cause error) error {
	if !errors.Is(cause, drivers.ErrNotSent) {
		_ = h.discard(ctx, session) // it may never have been opened
	}
	return cause
}

// discard drops a session, also when the job has been cancelled.
func (h *Handle) discard(ctx context.Context, session string) error {
	return h.inspector.Discard(context.WithoutCancel(ctx), session)
}

// Clean returns text as it is sent to a device: without byte order marks, and
// with "\n" for every line ending.
func Clean(text string) string {
	if !strings.ContainsAny(text, "\r\ufeff") {
		return text
	}
	return strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
}
