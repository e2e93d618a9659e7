package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"goproxy/internal/fleet/planfile"
	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/value"
)

// rolloutFlags make apply's change one commit a device.
type rolloutFlags struct {
	plan                  string
	verify, skipUnplanned bool
	settle, revertAfter   *time.Duration
}

func (f *rolloutFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(once{&f.plan}, "plan", "make exactly the change in this `file`, which 'plan --save' wrote")
	flags.BoolVar(&f.verify, "verify", false, "commit under the device's timer, and keep the change only if the device stays healthy")
	flags.Func("settle", fmt.Sprintf("with --verify, the `time` between the commit and the checks (default %s)", rollout.DefaultSettle), durationInto(&f.settle))
	flags.Func("revert-after", "with --verify, the `time` after which the device undoes an unconfirmed change (default --settle and 2 to 3 minutes)", durationInto(&f.revertAfter))
	flags.BoolVar(&f.skipUnplanned, "skip-unplanned", false, "in a roll-out, go ahead without the states that cannot share one commit")
}

func durationInto(place **time.Duration) func(string) error {
	return func(text string) error {
		duration, err := parseDuration(text)
		*place = &duration
		return err
	}
}

func (f rolloutFlags) isSet() bool { return f != rolloutFlags{} }

// keywords returns the arguments of [rollout.ApplyFunction] that the flags stand for.
func (f rolloutFlags) keywords() (*value.Dict, error) {
	keywords, settle := &value.Dict{}, rollout.DefaultSettle
	switch {
	case f.verify:
		keywords.Set("verify", true)
	case f.settle != nil || f.revertAfter != nil:
		return nil, errors.New("--settle and --revert-after need --verify")
	}
	if f.skipUnplanned {
		keywords.Set("skip_unplanned", true)
	}
	if f.settle != nil {
		settle = *f.settle
		keywords.Set("settle", settle.String())
	}
	if f.revertAfter == nil {
		return keywords, nil
	}
	keywords.Set("revert_after", f.revertAfter.String())
	return keywords, rollout.CheckTimes(settle, *f.revertAfter)
}

// rollOut is apply as one commit a device.
func (a *app) rollOut(ctx context.Context, spec job.Spec, words []string, flags rolloutFlags) error {
	keywords, err := flags.keywords()
	if err != nil {
		return err
	}
	var unplanned []string
	if flags.plan != "" {
		file, err := planfile.Read(flags.plan)
		if err != nil {
			return fmt.Errorf("--plan: %w", err)
		}
		if words, err = plannedWords(file, words); err != nil {
			return err
		}
		keywords.Set("plan", rollout.NotPlanned)
		if unplanned = follow(&spec, file); spec.IsEmpty() {
			return fmt.Errorf("%s has a plan for no device, since planning had failed; plan again", flags.plan)
		}
	}
	if spec.Args, err = stateArgs(words); err != nil {
		return err
	}
	spec.Function, spec.Args.Keywords = rollout.ApplyFunction, spec.Args.Keywords.Copy()
	spec.Args.Keywords.Update(keywords)
	err = a.runOrder(ctx, spec)
	if len(unplanned) > 0 && (err == nil || errors.Is(err, errReported)) {
		a.warn("goproxy: %s left out, since planning had failed there: %s", devicesThat(len(unplanned), "was", "were"), allIDs(unplanned))
		return errReported
	}
	return err
}

// plannedWords returns the arguments of a plan, with the pillar that it does not keep.
func plannedWords(file planfile.File, given []string) ([]string, error) {
	switch hasPillar := slices.ContainsFunc(given, isPillarWord); {
	case len(given) > 1 || len(given) == 1 && !hasPillar:
		return nil, errors.New("a plan names its own states and arguments; beside --plan, only pillar= may be given, and --test for a dry run")
	case file.NeedsPillar && !hasPillar:
		return nil, errors.New("the plan was made with pillar=, which may be secret and is not in it; give the same again")
	}
	return slices.Concat(file.Args, given), nil
}

// follow gives each device of an order its fingerprint. An order that names no
// device gets those of the plan, apart from the ones returned, which have none.
func follow(spec *job.Spec, file planfile.File) (unplanned []string) {
	var changing, settled []string
	spec.Each = map[string]*value.Dict{}
	for _, device := range file.Devices {
		switch {
		case device.Fingerprint == "":
			unplanned = append(unplanned, device.ID)
			continue
		case device.Diff != "":
			changing = append(changing, device.ID)
		default:
			settled = append(settled, device.ID)
		}
		spec.Each[device.ID] = value.NewDict("plan", device.Fingerprint)
	}
	if !spec.IsEmpty() {
		return nil
	}
	spec.IDs = slices.Concat(changing, settled) // only one that changes can be a canary
	return unplanned
}
