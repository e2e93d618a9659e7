package netconfig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/statedir"
)

// heldText is a change that waits for [Handle.CommitHeld]. It waits on our side,
// because a session that waits on the device blocks others, and its commit
// undoes what they did meanwhile. It may hold secrets.
type heldText struct {
	Text         string `json:"text"`
	Replace      bool   `json:"replace,omitempty"`
	Base         string `json:"base,omitempty"`
	AllowLockout bool   `json:"allow_lockout,omitempty"`
}

const (
	heldKind    = "uncommitted"
	heldVersion = 1
	// maxHeld is how many texts may wait on one device.
	maxHeld = 1000
)

func openHeld(shelf statedir.Shelf, address string) statedir.Record[[]heldText] {
	return statedir.On[[]heldText](shelf, heldKind, address, heldVersion)
}

// AddressesWithHeldText lists the devices for which a state folder has text that waits for a commit.
func AddressesWithHeldText(stateDir string) ([]string, error) {
	return statedir.Dir(stateDir).Keys(heldKind)
}

func (t heldText) change() Change {
	return Change{Text: t.Text, Replace: t.Replace, Base: t.Base, AllowLockout: t.AllowLockout}
}

// Hold adds a change to those that wait for a commit, and returns the diff of
// them all. Text that is waiting already is not added twice. If the change is
// refused, all that this job has asked to hold is dropped with it.
func (h *Handle) Hold(ctx context.Context, change Change) (Result, error) {
	if h.writer == nil {
		return Result{}, ErrReadOnly
	}
	held, err := h.readHeld(ctx)
	if err != nil {
		return Result{}, err
	}
	text := heldText{Text: change.Text, Replace: change.Replace, Base: change.Base, AllowLockout: change.AllowLockout}
	isSame := func(other heldText) bool { return other == text }
	if held = slices.DeleteFunc(held, isSame); len(held) >= maxHeld {
		return Result{}, fmt.Errorf("%d texts are waiting for net.commit or net.discard_config, which is the limit", maxHeld)
	}
	result, err := h.previewAfter(ctx, held, change)
	if err == nil {
		err = h.held.Write(append(held, text))
	}
	if err != nil {
		if len(h.ownHeld) > 0 {
			h.noteDropped("a later load failed")
		}
		return result, errors.Join(err, h.dropOwnHeld())
	}
	h.ownHeld = append(slices.DeleteFunc(h.ownHeld, isSame), text)
	return result, nil
}

// HeldText returns all the text that is waiting, or "". It takes no lock, and
// contacts nothing.
func (h *Handle) HeldText() string {
	held, _, _ := h.held.Read()
	var text strings.Builder
	for _, t := range held {
		text.WriteString(t.Text + "\n")
	}
	return text.String()
}

// PreviewHeld returns what CommitHeld would change.
func (h *Handle) PreviewHeld(ctx context.Context) (Result, error) {
	held, err := h.readHeld(ctx)
	if err != nil || len(held) == 0 {
		return Result{}, err
	}
	return h.previewAfter(ctx, held, Change{})
}

func (h *Handle) previewAfter(ctx context.Context, held []heldText, change Change) (Result, error) {
	l, err := h.newLoad(held, change)
	if err != nil {
		return Result{}, err
	}
	return h.preview(ctx, l)
}

// CommitHeld applies all the text that is waiting, as one change. The text goes
// on waiting unless the device is known to have it.
func (h *Handle) CommitHeld(ctx context.Context) (Result, error) {
	if h.writer == nil {
		return Result{}, ErrReadOnly
	}
	held, err := h.readHeld(ctx)
	if err != nil || len(held) == 0 {
		return Result{}, err
	}
	l, err := h.newLoad(held, Change{})
	if err != nil {
		return Result{}, err
	}
	result, err := h.apply(ctx, l)
	if err == nil || result.Committed {
		err = errors.Join(err, h.DiscardHeld(ctx))
	}
	return result, err
}

// DiscardHeld drops all the text that is waiting.
func (h *Handle) DiscardHeld(ctx context.Context) error {
	if h.writer == nil {
		return ErrReadOnly
	}
	if err := h.Lock(ctx); err != nil {
		return err
	}
	h.ownHeld = nil
	return h.held.Delete()
}

func (h *Handle) readHeld(ctx context.Context) ([]heldText, error) {
	if err := h.Lock(ctx); err != nil {
		return nil, err
	}
	held, _, err := h.held.Read()
	if err != nil {
		return nil, fmt.Errorf("the text that was loaded with commit: False: %w; net.discard_config drops it", err)
	}
	return held, nil
}

// noteDropped corrects the results of this job's earlier loads, which showed a change.
func (h *Handle) noteDropped(why string) {
	h.note("what this job had loaded with commit: False was dropped, not committed, since " + why)
}

// dropOwnHeld drops what this job has asked to hold.
func (h *Handle) dropOwnHeld() error {
	own := h.ownHeld
	if h.ownHeld = nil; len(own) == 0 {
		return nil
	}
	held, _, err := h.held.Read()
	if err != nil {
		return err
	}
	if held = slices.DeleteFunc(held, func(t heldText) bool { return slices.Contains(own, t) }); len(held) == 0 {
		return h.held.Delete()
	}
	return h.held.Write(held)
}
