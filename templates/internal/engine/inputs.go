package engine

import (
	"context"
	"slices"

	"goproxy/internal/redact"
)

// Inputs record what a render's output depends on, besides its source and options.
type Inputs struct {
	// ForSharing is set if other jobs may be given the output.
	ForSharing bool

	secrets     redact.Recording
	particulars int
	absent      []any // the names that were looked for among the variables in vain
	loads       []load
}

// load is what the loader gave for a name.
type load struct {
	name   string
	source Source
}

// Particular records something that another render of the same files need not repeat:
// a variable's value, a function's result, chance, the time, a missing file or a warning.
func (in *Inputs) Particular() { in.particulars++ }

// Particulars returns how often [Inputs.Particular] has been called.
func (in *Inputs) Particulars() int { return in.particulars }

func (in *Inputs) mayBeShared() bool { return in.ForSharing && in.particulars == 0 }

func (in *Inputs) missed(name any) {
	const mostNames = 32 // more than there are globals
	switch {
	case in.particulars > 0 || slices.Contains(in.absent, name):
	case len(in.absent) == mostNames:
		in.Particular()
	default:
		in.absent = append(in.absent, name)
	}
}

func (in *Inputs) loaded(name string, src Source) {
	if in.particulars == 0 {
		in.loads = append(in.loads, load{name, src})
	}
}

// Size returns the bytes of source that the record keeps alive.
func (in *Inputs) Size() (size int) {
	for _, l := range in.loads {
		size += len(l.source.Text) + entrySize
	}
	return size + in.secrets.Size()
}

// Match reports whether a request would give a render the same inputs.
func (in *Inputs) Match(ctx context.Context, r *Request) bool {
	differs := func(l load) bool {
		src, err := r.fetch(ctx, l.name)
		return err != nil || src != l.source
	}
	return in.particulars == 0 && !slices.ContainsFunc(in.absent, r.Vars.Has) && !slices.ContainsFunc(in.loads, differs)
}
