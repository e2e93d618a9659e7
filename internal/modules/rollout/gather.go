package rollout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// change is all that a run would load on one device.
type change struct {
	netconfig.Review
	device *netconfig.Handle
	draft  *netconfig.Draft
	// unplanned are the states that the change leaves out, each as "ID: reason".
	unplanned []string
	// text sums up all the rendered text, also that which makes no difference.
	text []byte
}

// gather runs the states that args name against a draft.
func gather(ctx context.Context, job *proxy.Job, args value.Bound) (*change, error) {
	device, err := job.Device()
	if err != nil {
		return nil, err
	}
	draft, err := device.NewDraft(ctx)
	if err != nil {
		return nil, err
	}
	keywords := &value.Dict{}
	for _, param := range stateParams() {
		if args.Given(param.Name()) {
			keywords.Set(param.Name(), args.Get(param.Name()))
		}
	}
	g := &gatherer{draft: draft, text: sha256.New()}
	results, err := job.Gathering(g).CallStrict(ctx, "state.apply", value.Args{Keywords: keywords})
	if errors.Is(err, proxy.ErrFailed) {
		return nil, fmt.Errorf("nothing was changed, since %s", failureIn(results))
	} else if err != nil {
		return nil, err
	}
	c := &change{device: device, unplanned: append(pendingIn(results), g.dropHeld()...)}
	for _, state := range c.unplanned {
		id, _, _ := strings.Cut(state, ": ") // the reason may have a time in it
		fmt.Fprintf(g.text, "unplanned %q\n", id)
	}
	c.draft, c.text = g.draft, g.text.Sum(nil)
	c.Review, err = c.draft.Review(ctx)
	job.ConcealIn(c.Outline)
	return c, err
}

// gatherer is a [proxy.Gatherer] that adds to a draft.
type gatherer struct {
	draft *netconfig.Draft
	text  hash.Hash
	state string // the ID of the one that is running

	// holders are the states whose text would change something, but waits for a
	// later load to commit it. unheld is the draft without any text that waits.
	holders []string
	unheld  *netconfig.Draft
}

func (g *gatherer) Begin(stateID string) { g.state = stateID }

func (g *gatherer) Config(ctx context.Context) (string, error) {
	if g.unheld != nil {
		return g.unheld.Config(ctx)
	}
	return g.draft.Config(ctx)
}

func (g *gatherer) Load(ctx context.Context, load proxy.Load) (netconfig.Result, error) {
	fmt.Fprintf(g.text, "load %t %t %d\n%s", load.Replace, load.Hold, len(load.Text), load.Text)
	if load.Later || load.RevertAfter != 0 {
		return netconfig.Result{}, g.refuseTimed(ctx, load.Change)
	}
	before := g.draft.Clone()
	result, differs, err := g.draft.Add(ctx, load.Change)
	switch {
	case err != nil:
		return netconfig.Result{}, err
	case !load.Hold:
		differs = differs || len(g.holders) > 0
		g.holders, g.unheld = nil, nil
	case g.unheld == nil:
		g.unheld = before
	}
	if !differs {
		return netconfig.Result{}, nil
	}
	if load.Hold {
		g.holders = append(g.holders, g.state)
	}
	return result, nil
}

// refuseTimed returns why a change with its own time cannot be gathered, unless it changes nothing.
func (g *gatherer) refuseTimed(ctx context.Context, change netconfig.Change) error {
	change.RevertAfter = 0
	if _, differs, err := g.draft.Clone().Add(ctx, change); err != nil || !differs {
		return err
	}
	return fmt.Errorf("%w, since it has its own time to be committed or reverted", netconfig.ErrNotDraftable)
}

// dropHeld takes out of the draft what a real run would leave uncommitted, and names its states.
func (g *gatherer) dropHeld() (unplanned []string) {
	if g.unheld != nil {
		g.draft = g.unheld
	}
	for _, id := range slices.Compact(g.holders) {
		unplanned = append(unplanned, id+": it has commit: False, and no later netconfig state commits")
	}
	return unplanned
}

// pendingIn names the states that a run has left undone.
func pendingIn(results any) (pending []string) {
	for _, state := range statesIn(results) {
		if state.Get("result") == nil {
			reason, _, _ := strings.Cut(strings.TrimSpace(value.Str(state.Get("comment"))), "\n")
			pending = append(pending, value.Str(state.Get("__id__"))+": "+reason)
		}
	}
	return pending
}

// failureIn tells why a run has failed.
func failureIn(results any) string {
	if messages, isList := value.Items(results); isList {
		text := "the states did not compile:"
		for _, message := range messages {
			text += "\n" + value.Str(message)
		}
		return text
	}
	for _, state := range statesIn(results) {
		if state.Get("result") != false {
			continue
		}
		if !state.Has("__id__") {
			return "there is no state to run: " + value.Str(state.Get("comment"))
		}
		return fmt.Sprintf("the state %s failed: %s", value.Str(state.Get("__id__")), value.Str(state.Get("comment")))
	}
	return "there is no state to run"
}

// statesIn returns the results of a run's states, in the order in which they ran.
func statesIn(results any) (states []*value.Dict) {
	all, _ := results.(*value.Dict)
	for _, v := range all.All() {
		state, _ := v.(*value.Dict)
		states = append(states, state)
	}
	slices.SortStableFunc(states, func(a, b *value.Dict) int {
		order, _ := value.Compare(a.Get("__run_num__"), b.Get("__run_num__"))
		return order
	})
	return states
}
