package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/proxy"
)

// gatherer is a [proxy.Gatherer] that adds to a draft.
type gatherer struct {
	draft *netconfig.Draft // replaced, and never changed, so that a state's loads can be taken back
	text  hash.Hash
	state string // the ID of the one that is running
	loads int
	// suspect is the place in the draft, if not negative, whose text the device is asked about even if no one needs its diff.
	suspect int
	// leftOut are the loads that could not be taken, each as "ID: reason".
	leftOut []string
	// taken are the [proxy.Load.State] of the loads that need no commit of their own.
	taken []string

	// holders are the states whose text would change something, but waits for a
	// later load to commit it. unheld is the draft without any text that waits.
	holders []string
	unheld  *netconfig.Draft

	// read is the config that was last handed out, which an edit is made from.
	read string
}

// Run takes all that a state loads, or else nothing, and then leaves the state pending.
func (g *gatherer) Run(stateID string, run func() state.Result) state.Result {
	before := *g
	g.state = stateID
	result := run()
	switch {
	case result.Outcome != state.Succeeded:
	case len(g.leftOut) > len(before.leftOut):
		result = state.Result{Outcome: state.Pending, Comment: strings.TrimPrefix(g.leftOut[len(before.leftOut)], stateID+": ")}
	case result.Changes.Len() > 0 && g.loads == before.loads:
		result = state.Result{Outcome: state.Pending, Comment: "it reports changes, and has loaded no config"}
	}
	if g.state = before.state; result.Outcome == state.Pending {
		*g = before
	}
	return result
}

func (g *gatherer) committed() *netconfig.Draft { return cmp.Or(g.unheld, g.draft) }

func (g *gatherer) Differs() bool { return !g.committed().IsEmpty() }

func (g *gatherer) Config(ctx context.Context) (_ string, err error) {
	g.read, err = g.committed().Config(ctx)
	return g.read, err
}

func (g *gatherer) Preview(ctx context.Context, change netconfig.Change) (netconfig.Result, error) {
	result, differs, err := g.committed().Preview(ctx, change)
	if errors.Is(err, netconfig.ErrNotDraftable) {
		return netconfig.Result{Diff: "(a change that needs a commit of its own)", Estimated: true}, nil
	}
	if !differs {
		return netconfig.Result{}, err
	}
	return asChange(result), nil
}

// asChange gives a diff to the result of a load that changes the draft, also if it leaves nothing of it.
func asChange(result netconfig.Result) netconfig.Result {
	result.Diff = cmp.Or(result.Diff, "(the earlier changes of this run are undone)")
	return result
}

func (g *gatherer) Load(ctx context.Context, load proxy.Load) (netconfig.Result, error) {
	g.loads++
	g.sum(load)
	result, err := g.take(ctx, load)
	if errors.Is(err, netconfig.ErrNotDraftable) {
		g.leftOut = append(g.leftOut, g.loader()+": "+err.Error())
	} else if err == nil && load.State != "" && !load.Hold {
		g.taken = append(g.taken, load.State)
	}
	return result, err
}

func (g *gatherer) loader() string { return cmp.Or(g.state, "a load in a template") }

// sum adds a load to the hash. Of an edit of the config, only what was edited counts,
// since the rest has time stamps and fresh salts in it.
func (g *gatherer) sum(load proxy.Load) {
	text := load.Text
	if load.Base != "" {
		text = editOf(netconfig.Clean(g.read), text)
	}
	fmt.Fprintf(g.text, "load %t %t %t %d\n%s", load.Replace, load.Hold, load.AllowLockout, len(text), text)
}

// editOf describes a text by the lines of a config. It counts them from the end, since a header may grow.
func editOf(config, text string) string {
	old, now := slices.Collect(strings.Lines(config)), slices.Collect(strings.Lines(text))
	var edit strings.Builder
	same := 0
	for same < min(len(old), len(now)) && old[same] == now[same] {
		same++
	}
	if same > 0 {
		fmt.Fprintf(&edit, "up to %d\n", len(old)-same)
	}
	places := map[string]int{}
	for i, line := range old {
		places[line] = len(old) - i
	}
	for _, line := range now[same:] {
		if place, ok := places[line]; ok {
			fmt.Fprintln(&edit, place)
		} else {
			fmt.Fprintf(&edit, "%q\n", line)
		}
	}
	return edit.String()
}

func (g *gatherer) take(ctx context.Context, load proxy.Load) (netconfig.Result, error) {
	if load.Later || load.RevertAfter != 0 {
		if has, err := g.draft.Has(ctx, load.Change); has || err != nil {
			return netconfig.Result{}, err
		}
		return netconfig.Result{}, fmt.Errorf("%w, since it has its own time to be committed or reverted", netconfig.ErrNotDraftable)
	}
	if load.Replace && load.Base != "" && len(g.holders) > 0 { // the edit was made from a config without their text
		return netconfig.Result{}, netconfig.ErrDisplaces
	}
	next := g.draft.Clone()
	if load.Unheeded && next.Len() != g.suspect && !load.Hold && g.unheld == nil {
		if appended, err := next.Append(load.Change); appended || err != nil {
			g.draft = next
			return netconfig.Result{Diff: "(the device has not been asked yet)"}, err
		}
	}
	result, differs, err := next.Add(ctx, load.Change)
	switch {
	case err != nil:
		return netconfig.Result{}, err
	case !load.Hold:
		differs = differs || len(g.holders) > 0
		g.holders, g.unheld = nil, nil
	case g.unheld == nil:
		g.unheld = g.draft
	}
	if g.draft = next; !differs {
		return netconfig.Result{}, nil
	}
	if load.Hold {
		g.holders = append(g.holders, g.loader())
	}
	return asChange(result), nil
}

// dropHeld takes out of the draft what a real run would leave uncommitted, and names its states.
func (g *gatherer) dropHeld() (unplanned []string) {
	g.draft = g.committed()
	for _, id := range slices.Compact(g.holders) {
		unplanned = append(unplanned, id+": it has commit: False, and no later netconfig state commits")
	}
	return unplanned
}
