package netconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"goproxy/drivers"
)

// ErrNotDraftable reports a change that cannot share a commit with others.
var ErrNotDraftable = errors.New("it cannot share a commit with other changes")

// Draft gathers changes into one candidate, which comes to what applying them
// one by one would. Nothing reaches the running config until it is applied.
type Draft struct {
	reader *Handle
	base   string
	texts  []heldText // without those that were seen to make no difference
	result Result
	stale  bool  // texts have been appended since result was asked for
	last   entry // goproxy's latest change to the device
}

// NewDraft starts a draft on the running config, which must be final: not under
// a timer. A handle that may write first undoes a [Trial] that a dead job left.
func (h *Handle) NewDraft(ctx context.Context) (*Draft, error) {
	if err := h.survey(ctx); err != nil {
		return nil, err
	}
	status, err := h.finalStatus(ctx)
	if err != nil {
		return nil, err
	}
	base, err := h.digestAt(ctx, status)
	if err != nil {
		return nil, err
	}
	notes, err := h.readJournal()
	return &Draft{reader: h.ReadOnly(), base: base, last: *cmp.Or(notes.Last, &entry{})}, err
}

// Follows reports whether the draft is for just the config that the commit of a [Label]'s plan left.
func (d *Draft) Follows(plan string) bool {
	return plan != "" && d.last.Plan == plan && d.last.After == d.base
}

// IsEmpty reports whether applying the draft would send nothing.
func (d *Draft) IsEmpty() bool { return len(d.texts) == 0 }

// Len returns how many texts applying the draft would send.
func (d *Draft) Len() int { return len(d.texts) }

// Base returns the [Handle.Digest] of the config that the draft is for.
func (d *Draft) Base() string { return d.base }

// Add puts a change after those that the draft has, and reports whether it makes
// a difference. The result is that of the whole draft. A refused change is left out.
func (d *Draft) Add(ctx context.Context, change Change) (_ Result, differs bool, _ error) {
	switch {
	case change.RevertAfter != 0:
		return Result{}, false, fmt.Errorf("%w, since it has a timer of its own", ErrNotDraftable)
	case change.Base != "" && change.Base != d.base:
		return Result{}, false, errMovedUnderDraft()
	case change.Base != "" && change.Replace && d.result.Estimated:
		return Result{}, false, fmt.Errorf("%w, since it would replace the config with an edit of an estimate", ErrNotDraftable)
	case d.reader.live && !change.Replace && !d.IsEmpty() && d.texts[0].Replace:
		// Such a device takes a replace as a file, in which a later line does not override an earlier one.
		if has, err := d.Has(ctx, change); has || err != nil {
			return d.result, false, err
		}
		return Result{}, false, fmt.Errorf("%w, since this device cannot merge text into a replace", ErrNotDraftable)
	}
	result, differs, err := d.Preview(ctx, change)
	if err != nil || !result.Estimated && result.Diff == d.result.Diff && (!change.Replace || !d.result.Estimated) {
		return result, false, err
	}
	next := d.Clone()
	if next.result = result; change.Replace {
		next.texts = nil
	}
	next.texts = append(slices.Clip(next.texts), heldText{Text: change.Text, Replace: change.Replace})
	if change.AllowLockout { // for what this change takes away, and not for what the others do
		lostBefore, beforeErr := d.lost(ctx)
		lost, err := next.lost(ctx)
		if err = cmp.Or(beforeErr, err); err != nil {
			return Result{}, false, err
		}
		next.texts[len(next.texts)-1].AllowLockout = lost != "" && (change.Replace || lost != lostBefore)
	}
	*d = *next
	return result, differs, nil
}

// maxResent is how many bytes of text a draft may have, and still be sent again for the diff of each further change.
const maxResent = 4 << 10

// Append puts a change after those that the draft has without asking the device, if asking
// would be dear. It reports false if it leaves the change to [Draft.Add]. A text that the
// device rejects spoils the draft and fails a later request; see [Draft.FindRejected].
func (d *Draft) Append(change Change) (appended bool, _ error) {
	// Without a session, even a text that makes no difference would act on the device.
	if d.reader.stager == nil || change != (Change{Text: change.Text}) || !d.exceeds(maxResent) {
		return false, nil
	}
	text := heldText{Text: change.Text}
	if _, err := d.reader.splitEarlier(text); err != nil {
		return false, err
	}
	d.texts, d.stale = append(slices.Clip(d.texts), text), true
	return true, nil
}

func (d *Draft) exceeds(size int) bool {
	return slices.ContainsFunc(d.texts, func(held heldText) bool {
		size -= len(held.Text)
		return size < 0
	})
}

// refresh asks the device about the texts that were appended, if it has not been asked yet.
func (d *Draft) refresh(ctx context.Context) error {
	if !d.stale {
		return nil
	}
	l, err := d.load(Change{AllowLockout: true})
	if err != nil {
		return err
	}
	result, err := d.reader.preview(ctx, l)
	if err == nil {
		d.result, d.stale = result, false
	}
	return err
}

// FindRejected returns how many texts come before the first that the device rejects, or -1 if it
// rejects none. It halves the draft, since asking about each text in turn would cost their square.
func (d *Draft) FindRejected(ctx context.Context) int {
	rejectsUpTo := func(last int) bool {
		part := d.Clone()
		part.texts = d.texts[:last+1]
		return drivers.Rejected(part.refresh(ctx))
	}
	if last := d.Len() - 1; rejectsUpTo(last) {
		return sort.Search(last, rejectsUpTo)
	}
	return -1
}

// Preview answers as [Draft.Add] would for a change that can be drafted, and adds nothing.
func (d *Draft) Preview(ctx context.Context, change Change) (_ Result, differs bool, _ error) {
	if err := d.refresh(ctx); err != nil {
		return Result{}, false, err
	}
	l, settled, err := d.reader.loadUnlessSettled(ctx, d.texts, change)
	if settled || err != nil {
		return Result{}, false, err
	}
	l.AllowLockout = true // what counts is the whole, and whether it goes under a timer
	result, err := d.reader.preview(ctx, l)
	if err != nil && d.reader.stager == nil && !d.IsEmpty() && d.reader.lost == nil {
		// A text that is good by itself may be one that the driver cannot put after another.
		switch alone, aloneErr := d.estimateAfter(ctx, change); {
		case aloneErr != nil:
		case alone.Settled:
			return Result{Diff: d.result.Diff}, false, nil
		default:
			err = fmt.Errorf("%w: %w", ErrNotDraftable, err)
		}
	}
	if err != nil {
		return result, false, err
	}
	return result, !d.hasDiff(result.Diff, change), nil
}

// hasDiff reports whether the diff with one more change is the draft's own, but for salts.
func (d *Draft) hasDiff(diff string, change Change) bool {
	if diff == d.result.Diff || strings.Count(diff, "\n") != strings.Count(d.result.Diff, "\n") {
		return diff == d.result.Diff
	}
	texts := []string{change.Text}
	for _, earlier := range d.texts {
		texts = append(texts, earlier.Text)
	}
	written := strings.Join(texts, "\n")
	return d.unsalted(diff, written) == d.unsalted(d.result.Diff, written)
}

// Has reports whether a change would surely do nothing after the draft.
func (d *Draft) Has(ctx context.Context, change Change) (bool, error) {
	change.RevertAfter = 0
	result, differs, err := d.Preview(ctx, change)
	if err != nil || differs || !result.Estimated {
		return err == nil && !differs, err
	}
	left, err := d.estimateAfter(ctx, change)
	return left.Settled, err
}

// estimateAfter estimates a change by itself, on the config that the draft would leave.
func (d *Draft) estimateAfter(ctx context.Context, change Change) (drivers.Estimate, error) {
	config, configErr := d.Config(ctx)
	l, loadErr := d.reader.newLoad(nil, change)
	estimator, err := d.reader.findEstimator()
	if err = cmp.Or(configErr, loadErr, err); err != nil {
		return drivers.Estimate{}, err
	}
	return estimator.Estimate(config, l.candidate(sessionName{}))
}

// unsalted returns a diff without the secrets that are not as they were written,
// since a device salts a cleartext password afresh for each diff.
func (d *Draft) unsalted(diff, written string) string {
	var rest strings.Builder
	for line := range strings.Lines(diff) {
		text, done := line[1:], 0
		rest.WriteByte(line[0])
		for _, secret := range d.reader.syntax.Secrets(strings.TrimSuffix(text, "\n")) {
			if secret.Start >= done && !strings.Contains(written, text[secret.Start:secret.End]) {
				rest.WriteString(text[done:secret.Start])
				done = secret.End
			}
		}
		rest.WriteString(text[done:])
	}
	return rest.String()
}

// lost returns what the draft would take away that we need to reach the device, or "".
func (d *Draft) lost(ctx context.Context) (string, error) {
	if d.IsEmpty() {
		return "", nil
	}
	_, configs, err := d.propose(ctx)
	if err != nil {
		return "", err
	}
	return d.reader.hazards(configs), nil
}

// Clone returns a draft that has the same changes, and from now on its own.
func (d *Draft) Clone() *Draft { return new(*d) }

// Config returns the running config as it would be after the draft.
func (d *Draft) Config(ctx context.Context) (string, error) {
	if d.IsEmpty() {
		return d.reader.Config(ctx, drivers.Running)
	}
	_, configs, err := d.propose(ctx)
	return configs.Proposed, err
}

func errMovedUnderDraft() error {
	return fmt.Errorf("%w while the change was being worked out; nothing was changed", ErrMoved)
}

// load returns the whole draft, to be loaded in the manner of a change without text.
func (d *Draft) load(manner Change) (load, error) {
	manner.Base = d.base
	l, err := d.reader.newLoad(d.texts, manner)
	l.texts = slices.DeleteFunc(l.texts, func(text []drivers.Command) bool { return len(text) == 0 })
	return l, err
}

func (d *Draft) propose(ctx context.Context) (Result, drivers.Configs, error) {
	l, err := d.load(Change{AllowLockout: true})
	if err != nil {
		return Result{}, drivers.Configs{}, err
	}
	if d.reader.stager == nil {
		p, err := d.reader.plan(ctx, l)
		return p.result(), drivers.Configs{Running: p.running, Proposed: p.Proposed}, err
	}
	preview, err := d.reader.calmPreview(ctx, l, true)
	return Result{Diff: preview.Diff}, preview.Configs, err
}

// Label is what a draft's commit is known by later.
type Label struct {
	// Job names it for [Handle.RollbackJob], and Plan for [Draft.Follows].
	Job  string `json:"job,omitempty"`
	Plan string `json:"plan,omitempty"`
}

// ApplyDraft commits and saves a draft as one change, on no other config than its own.
func (h *Handle) ApplyDraft(ctx context.Context, draft *Draft, label Label) (Result, error) {
	return h.applyDraft(ctx, draft, Change{}, origin{Label: label})
}

func (h *Handle) applyDraft(ctx context.Context, draft *Draft, manner Change, from origin) (Result, error) {
	if h.writer == nil {
		return Result{}, ErrReadOnly
	}
	if draft.IsEmpty() {
		return Result{}, nil
	}
	l, err := draft.load(manner)
	if err != nil {
		return Result{}, err
	}
	l.origin = from
	return h.apply(ctx, l)
}
